package toolchain

import (
	"regexp"

	"github.com/roguard/roguard/audit"
)

var (
	gitObject = regexp.MustCompile(gitFolder + `/(objects/([0-9a-f]{2}|pack)/[^/]+|sharedindex\.\w+)$`)
	// Vim's, Kate's and Emacs's swap and lock files, the Finder's notes, and NFS's name for a removed file that is open.
	litter = regexp.MustCompile(`(^|/)(\.[^/]+\.(sw[a-p]|kate-swp)|\.#[^/]+|#[^/]+#|\.DS_Store|\.nfs[0-9a-f]{8,})$`)
)

// IsRoutineUnguarded reports whether a change that went round the gate is routine. Its
// program is unknown, so only its path can tell.
func IsRoutineUnguarded(u audit.Unguarded) bool {
	switch {
	case pycache.MatchString(u.Path), pytestCache.MatchString(u.Path):
		return true
	case u.Folder:
		return false
	}
	// A local clone makes hard links to the objects.
	return gitIndex.MatchString(u.Path) || litter.MatchString(u.Path) || u.Kind == audit.Touched && gitObject.MatchString(u.Path)
}
