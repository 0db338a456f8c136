// Package toolchain knows the conventions of software projects: which commands
// run tests, and what a file is for, going by its name.
package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The patterns are over a command line whose program is reduced to its base name.
var testCommand = sync.OnceValue(func() *regexp.Regexp {
	const flags, task = `(?: [-+]\S+)*`, `(?: \S+)*? (?:\S*:)?`
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`py\.?test|nose2|nosetests|tox|nox|jest|vitest|mocha|ava|tap|karma|rspec|phpunit|pest|ctest|bats|prove|gotestsum|ginkgo`,
		`python[\d.]*` + flags + ` -m (?:pytest|unittest|nose2?|tox|doctest)`,
		`coverage run` + flags + ` -m (?:pytest|unittest)`,
		`(?:python[\d.]* )?(?:\./)?(?:manage|setup)\.py test`,
		`python[\d.]*` + flags + ` (?:\S*/)?(?:test_\w+|\w+_test|runtests)\.py`,
		`(?:npm|pnpm|yarn|bun|composer|turbo|nx|lerna)(?: (?:-[-\w]+(?:[= ]\S+)??|workspace \S+))*(?: run(?:-script)?)?` + flags + ` (?:t|tests?(?:[:-]\S+)?|jest|vitest|mocha)`,
		`(?:go|cargo|deno|dotnet|swift|mix|zig|zig build|dart|flutter|stack|cabal|bazel|bazelisk|meson|rails|playwright|lein|sbt|ng|php artisan)` + flags + ` (?:test|nextest)`,
		`node` + flags + ` --test|cypress run`,
		`(?:make|just|task|rake|mvn|mvnw|gradle|gradlew)` + task + `(?:tests?(?:[-_:]\S+)?|spec)`,
		`(?:mvn|mvnw)` + task + `verify`,
		`(?:(?:ba)?sh \S*?)?(?:run[-_]?)?tests?\.sh`,
	}, "|") + `)(?: |$)`)
})

var onlyAsks = []string{"--help", "-h", "--version", "--collect-only", "--co", "--list", "-list", "--listTests", "--no-run", "--dry-run", "-DskipTests"}

// RunsTests reports whether argv is a test runner at work.
func RunsTests(argv []string) bool {
	if len(argv) == 0 || slices.ContainsFunc(argv, func(arg string) bool { return slices.Contains(onlyAsks, arg) }) {
		return false
	}
	return testCommand().MatchString(strings.Join(append([]string{path.Base(argv[0])}, argv[1:min(len(argv), 12)]...), " "))
}

// SelectsTests reports whether a runner is told more than it takes to be one, flags that take no value aside.
func SelectsTests(argv []string) bool {
	for end := 1; end < len(argv); end++ {
		if RunsTests(argv[:end]) {
			return slices.ContainsFunc(argv[end:], func(arg string) bool {
				return strings.Contains(arg, "=") || !strings.HasPrefix(arg, "-") && !slices.Contains([]string{".", "./...", "discover", "run"}, arg)
			})
		}
	}
	return false
}

var (
	testWord   = regexp.MustCompile(`(?i)test|spec|check|verify|\bci\b`)
	neverTests = strings.Fields(`[ test cat cd cp diff echo find git grep head ls mkdir mv rg rm sed tail touch wc`)
	taskRunner = strings.Fields(`make just task rake mvn gradle gradlew docker sh bash`)
)

// MayRunTests is for a command that is no known runner, but cannot be ruled out.
func MayRunTests(argv []string) bool {
	program := path.Base(argv[0])
	return !slices.Contains(neverTests, program) && (slices.Contains(taskRunner, program) || slices.ContainsFunc(argv, testWord.MatchString))
}
