package toolchain

import (
	"path"
	"slices"
	"strings"
)

// dryRunFlags keep a test runner from running any test.
var dryRunFlags = []string{
	"--help", "-h", "--version", "--collect-only", "--co", "--list", "-list", "--listTests", "--no-run", "--dry-run",
	"-DskipTests",
}

// RunsTests reports whether argv is a test runner at work.
func RunsTests(argv []string) bool {
	if len(argv) == 0 || slices.ContainsFunc(argv, func(arg string) bool { return slices.Contains(dryRunFlags, arg) }) {
		return false
	}
	const maxWords = 12
	words := append([]string{path.Base(argv[0])}, argv[1:min(len(argv), maxWords)]...)
	return known.testCommand().MatchString(strings.Join(words, " "))
}

// SelectsTests reports whether a test runner has arguments that may narrow down which tests it runs.
func SelectsTests(argv []string) bool {
	for end := 1; end < len(argv); end++ {
		if RunsTests(argv[:end]) {
			return slices.ContainsFunc(argv[end:], maySelect)
		}
	}
	return false
}

func maySelect(arg string) bool {
	meansAll := slices.Contains([]string{".", "./...", "discover", "run"}, arg)
	return strings.Contains(arg, "=") || !strings.HasPrefix(arg, "-") && !meansAll
}

var (
	testWord   = lazyRegexp(`(?i)test|spec|check|verify|\bci\b`)
	neverTests = strings.Fields(`[ test cat cd cp diff echo find git grep head ls mkdir mv rg rm sed tail touch wc`)
)

// MayRunTests reports whether a command that is no known test runner could still be one.
func MayRunTests(argv []string) bool {
	name := path.Base(argv[0])
	return !slices.Contains(neverTests, name) &&
		(slices.Contains(known.taskRunners, name) || slices.ContainsFunc(argv, testWord().MatchString))
}
