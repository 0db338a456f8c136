package credential

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/glob"
)

// readSSH returns the keys that ssh's settings name, wherever they lie, and the further files that it must read.
func readSSH(m Machine) (secret, public []string) {
	// People link the agent's socket into ~/.ssh, so that its name outlasts a login.
	public = m.expand("$SSH_AUTH_SOCK")
	const maxFiles = 100
	files := m.places("~/.ssh/config")
	for i := 0; i < len(files) && i < maxFiles; i++ {
		for keyword, value := range SSHSettings(readSettings(files[i])) {
			value = strings.NewReplacer("%d/", "~/", "${HOME}/", "~/").Replace(value)
			switch keyword {
			case "include":
				name := m.absolute(value, filepath.Dir(files[0]))
				included, _ := filepath.Glob(name) // ssh finds nothing by a bad pattern either.
				for _, file := range included {
					if !slices.Contains(files, file) && !strings.Contains(readSettings(file), "PRIVATE KEY-----") {
						files = append(files, file)
						public = append(public, glob.Escape(file))
					}
				}
			case "identityfile":
				// A public key stands for one that the agent holds.
				if pattern := m.sshPattern(value); pattern != "" && !strings.HasSuffix(value, ".pub") {
					secret = append(secret, pattern)
				}
			case "userknownhostsfile", "certificatefile", "revokedhostkeys", "identityagent":
				if pattern := m.sshPattern(value); pattern != "" {
					public = append(public, pattern)
				}
			}
		}
	}
	return secret, public
}

// sshPattern returns "" for a word such as "none", and for a name that depends on the host or on a variable.
func (m Machine) sshPattern(value string) string {
	if strings.ContainsAny(value, "%$") {
		return ""
	}
	return glob.Escape(m.absolute(value, ""))
}

var sshWord = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s="]+`)

// SSHSettings yields the values in a file of ssh's settings that may be paths, each with its keyword in lower case.
func SSHSettings(text string) func(yield func(keyword, value string) bool) {
	return func(yield func(keyword, value string) bool) {
		for line := range strings.Lines(text) {
			// A file may have thousands of hosts, and only a line with a path or an Include matters.
			if !strings.Contains(line, "/") && !strings.Contains(strings.ToLower(line), "include") {
				continue
			}
			words := sshWord.FindAllString(line, -1)
			for i, word := range words {
				if word[0] == '#' {
					break
				}
				if i > 0 && !yield(strings.ToLower(words[0]), strings.Trim(word, `"'`)) {
					return
				}
			}
		}
	}
}
