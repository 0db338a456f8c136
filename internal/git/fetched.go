package git

import (
	"regexp"
	"sync"
)

// inGitFolder matches names in the folder of a repository, a submodule or a linked worktree.
func inGitFolder(names string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|/)\.git(?:/(?:modules|worktrees)/[^/]+)*/(?:` + names + `)$`)
	})
	return func(name string) bool { return compiled().MatchString(name) }
}

var (
	mirrorsRemote  = inGitFolder(`FETCH_HEAD|(?:logs/)?refs/(?:remotes|prefetch)(?:/.+)?`)
	isAddedByFetch = inGitFolder(`objects/(?:[0-9a-f]{2}(?:/[0-9a-f]{38,62})?|pack/pack-\w+\.\w+)|` +
		`refs/tags/.+|logs(?:/refs)?`)
)

// MirrorsRemote reports whether a path only says where a remote stood, which the next fetch says again.
func MirrorsRemote(name string) bool { return mirrorsRemote(name) }

// IsAddedByFetch reports whether a path is an object or a tag, which a fetch adds but never changes.
func IsAddedByFetch(name string) bool { return isAddedByFetch(name) }
