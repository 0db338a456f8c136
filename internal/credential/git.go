package credential

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/shell"
)

// readGit returns the files in which git's settings have the helper "store" keep passwords.
func readGit(m Machine) (secret, public []string) {
	const maxFiles = 100
	files := slices.Concat([]string{"/etc/gitconfig"}, m.places("$GIT_CONFIG_SYSTEM"), m.places("$GIT_CONFIG_GLOBAL"),
		m.places("$XDG_CONFIG_HOME/git/config"), m.places("~/.gitconfig"))
	top := m.Dir
	if m.Dir != "" {
		if r, found := git.Find(m.Dir); found {
			files = append(files, filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"))
			top = r.Worktree
		}
	}
	for i := 0; i < len(files) && i < maxFiles; i++ {
		for _, value := range git.ConfigValues(files[i], "path") {
			if included := m.absolute(value, filepath.Dir(files[i])); !slices.Contains(files, included) {
				files = append(files, included)
			}
		}
		for _, helper := range git.ConfigValues(files[i], "helper") {
			for _, name := range m.filesOfHelper(helper) {
				if file := glob.Escape(m.absolute(name, top)); file != "" {
					secret = append(secret, file, file+".lock") // git writes the new content to the lock.
				}
			}
		}
	}
	return secret, nil
}

// filesOfHelper reads a helper's line as the shell would to which git hands it.
func (m Machine) filesOfHelper(helper string) (names []string) {
	variables := []string{"HOME=" + m.Home}
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"} {
		if value := m.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	isStore := func(word string) bool { return word == "store" || strings.HasSuffix(word, "credential-store") }
	for _, command := range shell.Commands(strings.TrimPrefix(helper, "!"), variables...) {
		if !slices.ContainsFunc(command.Argv, isStore) {
			continue
		}
		for i, word := range command.Argv {
			if name, found := strings.CutPrefix(word, "--file="); found {
				names = append(names, name)
			} else if i > 0 && command.Argv[i-1] == "--file" {
				names = append(names, word)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == shell.Unknown })
}
