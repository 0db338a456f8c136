package git

import (
	"path"
	"slices"
	"strings"
)

// inertKeys has, by section, the keys that name no program, no hook and no further config.
var inertKeys = map[string][]string{
	"advice":     {"detachedhead", "defaultbranchname"},
	"author":     {"name", "email"},
	"branch":     {"remote", "merge", "rebase", "description", "pushremote", "autosetupmerge"},
	"color":      {"ui"},
	"commit":     {"gpgsign"},
	"committer":  {"name", "email"},
	"diff":       {"renames", "algorithm"},
	"extensions": {"objectformat", "refstorage", "partialclone", "worktreeconfig", "relativeworktrees"},
	"fetch":      {"prune"},
	"gc":         {"auto", "autodetach"},
	"http":       {"postbuffer"},
	"index":      {"sparse", "version"},
	"init":       {"defaultbranch"},
	"lfs":        {"repositoryformatversion"},
	"log":        {"showsignature", "date", "decorate"},
	"merge":      {"ff", "conflictstyle"},
	"pull":       {"rebase", "ff"},
	"push":       {"default", "autosetupremote"},
	"receive":    {"denycurrentbranch", "denynonfastforwards"},
	"remote":     {"url", "pushurl", "fetch", "push", "mirror", "tagopt", "promisor", "partialclonefilter"},
	"rerere":     {"enabled"},
	"safe":       {"directory"},
	"status":     {"showuntrackedfiles"},
	"submodule":  {"url", "active", "branch"},
	"tag":        {"gpgsign"},
	"uploadpack": {"allowfilter"},
	"user":       {"name", "email", "signingkey", "useconfigonly"},

	"maintenance": {"auto", "autodetach"},
	"core": {
		"repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "precomposeunicode",
		"symlinks", "autocrlf", "eol", "safecrlf", "quotepath", "sparsecheckout", "sparsecheckoutcone",
		"sharedrepository", "longpaths",
	},
}

// IsInertConfig reports whether a config with this content makes git run nothing. It goes by a list of
// harmless keys, because git keeps gaining harmful ones. mayWorkIn judges a working tree that it names.
func IsInertConfig(config []byte, mayWorkIn func(folder string) bool) bool {
	entries, err := parseConfig(config)
	return err == nil && !slices.ContainsFunc(entries, func(e configEntry) bool {
		switch {
		case e.section == "core" && e.key == "worktree":
			return !mayWorkIn(e.value)
		case e.section == "core" && e.key == "hookspath":
			return path.Clean(e.value) != "/dev/null"
		case e.section == "core" && e.key == "fsmonitor":
			return e.value != "false"
		case e.section == "remote" || e.section == "branch" || e.section == "submodule":
			if strings.HasPrefix(e.value, "ext::") {
				return true // this kind of address is a command
			}
		}
		return !slices.Contains(inertKeys[e.section], e.key)
	})
}
