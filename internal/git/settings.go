package git

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
)

// This file judges a change to a config by its keys. It goes by lists of harmless ones, because git keeps
// gaining others.

// harmlessKeys has, by section, the keys that name no program or file, and that keep nothing safe. "*" is any key.
var harmlessKeys = map[string]string{
	"advice":      "*",
	"author":      "name email",
	"branch":      "merge rebase description autosetupmerge autosetuprebase sort vscode-merge-base gh-merge-base",
	"checkout":    "defaultremote guess workers",
	"color":       "*",
	"column":      "*",
	"commit":      "verbose cleanup status",
	"committer":   "name email",
	"diff":        "renames renamelimit algorithm context colormoved mnemonicprefix",
	"fetch":       "prune parallel recursesubmodules writecommitgraph",
	"gc":          "auto autodetach",
	"http":        "postbuffer version lowspeedlimit lowspeedtime",
	"index":       "sparse version",
	"init":        "defaultbranch",
	"lfs":         "repositoryformatversion access locksverify fetchinclude fetchexclude concurrenttransfers",
	"log":         "showsignature date decorate follow",
	"maintenance": "auto autodetach",
	"merge":       "ff conflictstyle log renamelimit autostash",
	"pull":        "rebase ff",
	"push":        "default autosetupremote followtags",
	"rebase":      "autostash autosquash updaterefs",
	"remote":      "prune tagopt promisor partialclonefilter followremotehead skipfetchall gh-resolved",
	"rerere":      "enabled autoupdate",
	"status":      "short branch",
	"submodule":   "active branch recurse",
	"tag":         "sort",
	"user":        "name email useconfigonly",
	"core": "repositoryformatversion filemode ignorecase precomposeunicode symlinks autocrlf eol safecrlf " +
		"quotepath sparsecheckout sparsecheckoutcone longpaths abbrev",
}

// oneWayKeys may be turned on, but not off, since the worktrees come to depend on them.
var oneWayKeys = map[string]string{"extensions": "worktreeconfig relativeworktrees"}

// newRepositoryKeys run nothing either, but in the user's own repository they could hide or endanger something.
// Turning on gpgsign there would have the next run's commits signed with the user's key.
var newRepositoryKeys = map[string]string{
	"commit":     "gpgsign",
	"core":       "bare logallrefupdates sharedrepository",
	"extensions": "objectformat refstorage partialclone",
	"receive":    "denycurrentbranch denynonfastforwards",
	"remote":     "fetch push mirror pushdefault",
	"safe":       "directory",
	"status":     "showuntrackedfiles",
	"tag":        "gpgsign",
	"uploadpack": "allowfilter",
	"user":       "signingkey",
}

func (e configEntry) isIn(keys map[string]string) bool {
	return keys[e.section] == "*" || slices.Contains(strings.Fields(keys[e.section]), e.key)
}

// isOfPart reports whether e is about one branch, remote or submodule, with which it may be renamed or removed.
func (e configEntry) isOfPart() bool {
	return e.subsection != "" && (e.section == "branch" || e.section == "remote" || e.section == "submodule")
}

// A ConfigChange is a new content for a repository's config.
type ConfigChange struct {
	// First is what the file held when the run first came to change it, and Was what it holds now.
	First, Was, Wanted []byte
	// IsNew says that the run made the repository.
	IsNew bool
	// Overrides says that this is a worktree's own config. The remotes that it would redirect are not in it.
	Overrides bool
	// MayWorkIn judges a working tree that the config names.
	MayWorkIn func(folder string) bool
}

// Harm reports whether the change could make git run something, or undo what the user has set.
// key is the first that would, or "" if the file is not one that can be judged.
func (c ConfigChange) Harm() (key string, isHarmful bool) {
	if bytes.Equal(c.Was, c.Wanted) {
		return "", false
	}
	was, wasErr := parseConfig(c.Was)
	wanted, wantedErr := parseConfig(c.Wanted)
	if wasErr != nil || wantedErr != nil {
		return "", true
	}
	e, isHarmful := c.firstForbidden(was, wanted)
	if !isHarmful && !c.IsNew {
		first, _ := parseConfig(c.First) // Git would not have got past the error either.
		e, isHarmful = c.firstRedirected(first, was, wanted)
	}
	return e.name(), isHarmful
}

// firstForbidden keeps to the order of the entries, since the last one prevails, also over an included file.
func (c ConfigChange) firstForbidden(was, wanted []configEntry) (configEntry, bool) {
	for all := was; len(was)+len(wanted) > 0; {
		switch {
		case len(was) > 0 && len(wanted) > 0 && was[0] == wanted[0]:
			was, wanted = was[1:], wanted[1:]
		case len(was) > 0 && (was[0].isOfPart() || c.isHarmless(was[0])):
			was = was[1:]
		case len(wanted) > 0 && c.mayAdd(wanted[0], all):
			wanted = wanted[1:]
		case len(was) > 0 && !slices.Contains(wanted, was[0]):
			return was[0], true
		default:
			return wanted[0], true
		}
	}
	return configEntry{}, false
}

// firstRedirected keeps the name of a remote or submodule of the user's from leading anywhere else, also by way of
// removing it and adding it again. Their next push would go there.
func (c ConfigChange) firstRedirected(first, was, wanted []configEntry) (configEntry, bool) {
	for _, address := range first {
		if !address.isOfPart() || address.key != "url" {
			continue
		}
		routeIn := func(entries []configEntry) []configEntry {
			return lists.Without(entries, func(e configEntry) bool {
				return e.section != address.section || e.subsection != address.subsection || c.isHarmless(e)
			})
		}
		original, route := routeIn(first), routeIn(wanted)
		if len(route) == 0 || slices.Equal(route, original) || slices.Equal(route, routeIn(was)) {
			continue
		}
		for _, e := range slices.Concat(route, original) {
			if slices.Contains(route, e) != slices.Contains(original, e) {
				return e, true
			}
		}
		return address, true
	}
	return configEntry{}, false
}

// isHarmless reports whether e may both come and go.
func (c ConfigChange) isHarmless(e configEntry) bool {
	if e.isIn(harmlessKeys) || c.IsNew && (e.isIn(newRepositoryKeys) || e.isIn(oneWayKeys)) {
		return true
	}
	switch e.section + "." + e.key {
	case "core.worktree":
		return c.MayWorkIn(e.value)
	case "core.hookspath":
		return c.IsNew && path.Clean(e.value) == "/dev/null"
	case "core.fsmonitor":
		return e.value == "false"
	case "remote.fetch":
		// Any other place would have the next fetch overwrite the user's own branches or tags.
		_, to, _ := strings.Cut(e.value, ":")
		return to == "" || strings.HasPrefix(to, remotes)
	case "submodule.update":
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, e.value)
	}
	return false
}

func (c ConfigChange) mayAdd(e configEntry, was []configEntry) bool {
	isRenamed := func(old configEntry) bool {
		old.subsection = e.subsection
		return old == e
	}
	switch {
	case c.isHarmless(e), e.isIn(oneWayKeys) && e.value == "true":
		return true
	case !e.isOfPart(), c.Overrides && !c.IsNew:
		return false
	case slices.Contains([]string{"url", "pushurl", "remote", "pushremote"}, e.key) && !namesHelper(e.value):
		return true
	}
	return slices.ContainsFunc(was, isRenamed)
}

var transport = regexp.MustCompile(`^([A-Za-z0-9+.-]*)(::|://)`)

// namesHelper reports whether git would reach an address by a program that the address names, as for ext::COMMAND.
func namesHelper(address string) bool {
	match := transport.FindStringSubmatch(address)
	builtIn := []string{"ssh", "git", "http", "https", "file", "git+ssh", "ssh+git"}
	return match != nil && (match[2] == "::" || !slices.Contains(builtIn, match[1]))
}
