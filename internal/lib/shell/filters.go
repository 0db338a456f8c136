package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// Filters is what a script may do to the output of its commands.
type Filters struct {
	// CutsAt is the least number of lines after which a reader stops, so that the writer fails. It is 0 if none does.
	CutsAt int
	// Drops says that lines about a failure may be left out while later ones are kept, or the other way round.
	Drops bool
}

// FiltersOf errs towards finding one.
func FiltersOf(script string) (f Filters) {
	cutAt := func(lines int) {
		if f.CutsAt == 0 || lines < f.CutsAt {
			f.CutsAt = max(lines, 1)
		}
	}
	for _, argv := range Programs(script) {
		has := func(letter string) bool {
			return slices.ContainsFunc(argv[1:], func(arg string) bool {
				return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
			})
		}
		switch path.Base(argv[0]) {
		case "head":
			cutAt(linesOfHead(argv[1:]))
		case "grep", "egrep", "rg":
			if has("q") || has("m") || has("l") {
				cutAt(1)
			}
			f.Drops = f.Drops || has("v") == strings.Contains(strings.Join(argv, " "), "FAIL")
		case "sed", "awk":
			if text := strings.Join(argv[1:], " "); strings.HasSuffix(text, "q") || strings.Contains(text, "exit") {
				cutAt(1)
			}
			f.Drops = f.Drops || !has("i")
		case "sort":
			f.Drops = true
		}
	}
	return f
}

func linesOfHead(args []string) int {
	if len(args) == 0 {
		return 10
	}
	lines, _ := strconv.Atoi(strings.TrimLeft(strings.Join(args, ""), "-n"))
	return lines
}
