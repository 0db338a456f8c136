package git

import (
	"path"
	"slices"
	"strings"
)

// Subcommand returns what follows git's own options in a process's arguments, such as ["stash", "pop"].
// It is empty for another program.
func Subcommand(argv []string) []string {
	if len(argv) == 0 || path.Base(argv[0]) != "git" {
		return nil
	}
	for argv = argv[1:]; len(argv) > 0 && strings.HasPrefix(argv[0], "-"); argv = argv[1:] {
		if slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace"}, argv[0]) && len(argv) > 1 {
			argv = argv[1:]
		}
	}
	return argv
}

// Runs reports whether the arguments are git's, with one of these subcommands.
func Runs(argv []string, subcommands ...string) bool {
	words := Subcommand(argv)
	return len(words) > 0 && slices.Contains(subcommands, words[0])
}
