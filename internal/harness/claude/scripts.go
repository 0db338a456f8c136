package claude

import (
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/paths"
	"github.com/roguard/roguard/internal/shell"
)

// A launcher is a word that comes before the script that it runs.
var launcher = regexp.MustCompile(`^((ba|da|z)?sh|python[\d.]*|node|bun|deno|tsx|ruby|perl|source|\.|env|exec|uvx?|poetry|npx|run|-.*|\w+=.*)$`)

// scriptsOf returns the files that a hook's command runs, but not those that it only works on.
func scriptsOf(command, dir string) (scripts []string) {
	for _, c := range shell.Commands(command, "CLAUDE_PROJECT_DIR="+dir) {
		if len(c.Argv) == 2 && c.Argv[0] == "cd" {
			dir = paths.Absolute(dir, c.Argv[1])
			continue
		}
		for i, word := range c.Argv {
			if launcher.MatchString(path.Base(word)) {
				continue
			}
			// A bare first word is found on PATH. One after a launcher may be a module's name, or code.
			info, err := os.Stat(paths.Absolute(dir, word))
			if i > 0 && err == nil && !info.IsDir() || i == 0 && strings.Contains(word, "/") {
				scripts = append(scripts, paths.Absolute(dir, word))
			}
			break
		}
	}
	return scripts
}
