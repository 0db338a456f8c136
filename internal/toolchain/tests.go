package toolchain

import (
	"path"
	"slices"
	"strings"
)

// RunsTests reports whether argv is a test runner at work, or a task that is named for that.
func RunsTests(argv []string) bool { return WorkOf(argv).Jobs.Has(Testing) }

var (
	testWord   = lazyRegexp(`(?i)test|spec|check|verify|\bci\b`)
	neverTests = strings.Fields(`[ test cat cd cp diff echo find git grep head ls mkdir mv rg rm sed tail touch wc`)
)

// MayRun reports whether a command that is no known runner of a job could still be one. Checks have too many names
// to go by.
func MayRun(job Job, argv []string) bool {
	name := path.Base(argv[0])
	return !slices.Contains(neverTests, name) &&
		(job != Testing || slices.Contains(known.taskRunners, name) || slices.ContainsFunc(argv, SoundsLikeCheck))
}

// SoundsLikeCheck reports whether a name, such as a task's, suggests that it runs tests or other checks.
func SoundsLikeCheck(name string) bool { return testWord().MatchString(name) }

// RunsElsewhere reports whether a command has a job done in a container or on another machine.
func RunsElsewhere(job Job, argv []string) bool {
	if !slices.Contains([]string{"docker", "docker-compose", "podman", "kubectl", "ssh"}, path.Base(argv[0])) {
		return false
	}
	words := strings.Fields(strings.Join(argv, " "))
	for i := range words {
		if WorkOf(words[i:]).Jobs.Has(job) || jobsOfTask(words[i]).Has(job&^Building) {
			return true
		}
	}
	return false
}
