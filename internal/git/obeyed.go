package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// hookNames are those of githooks(5).
var hookNames = strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
	prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update
	proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite
	sendemail-validate fsmonitor-watchman post-index-change`)

// IncludesAndHooks returns the absolute paths, which need not exist, that the repository's, the user's and the
// machine's config send git to: included files and folders of hooks. Conditions and overridden values
// count too, since a switch of branch can change them.
func (r Repository) IncludesAndHooks() (obeyed []string) {
	r.eachSetting(func(file string, e configEntry) {
		switch {
		case e.value == "" || e.value == os.DevNull:
		case e.section == "core" && e.key == "hookspath":
			obeyed = append(obeyed, r.hooksIn(expand(r.Worktree, e.value))...)
		case e.isInclude():
			obeyed = append(obeyed, expand(filepath.Dir(file), e.value))
		}
	})
	return obeyed
}

func (e configEntry) isInclude() bool {
	return (e.section == "include" || e.section == "includeif") && e.key == "path" && e.value != ""
}

// eachSetting visits the machine's config, the user's and the repository's, and then all that they may include.
func (r Repository) eachSetting(visit func(file string, e configEntry)) {
	const maxFiles = 256
	files := slices.Concat(
		[]string{cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")},
		userConfigs(),
		[]string{os.Getenv("GIT_CONFIG_GLOBAL"), r.configFile(), filepath.Join(r.GitDir, "config.worktree")},
	)
	for i := 0; i < min(len(files), maxFiles); i++ {
		entries, _ := parseConfig(readOrEmpty(files[i])) // git would not get past the error either
		for _, e := range entries {
			visit(files[i], e)
			if file := expand(filepath.Dir(files[i]), e.value); e.isInclude() && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
}

// hooksIn returns folder, or only the hooks in it if it holds the whole working tree.
func (r Repository) hooksIn(folder string) (hooks []string) {
	if !paths.Within(r.Worktree, folder) {
		return []string{folder}
	}
	for _, name := range hookNames {
		hooks = append(hooks, filepath.Join(folder, name))
	}
	return hooks
}
