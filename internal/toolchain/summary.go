package toolchain

import (
	"regexp"
	"strings"
)

// A Summary is the lines in which a tool says how one job went. Each is a regular expression for a line's start.
type Summary struct {
	Job            Job
	Failed, Passed string
	// PartPassed is about one package of several.
	PartPassed string
}

// Said is what the summaries in some output come to.
type Said struct {
	// Failed and Passed go by the last that is about a whole run, since a test may print another's.
	Failed, Passed bool
	// PartPassed says that a part passed, and nothing was said of the rest.
	PartPassed bool
	// Mixed says that there are both failures and passes.
	Mixed bool
}

type compiledSummary struct {
	job                        Job
	failed, passed, partPassed func() *regexp.Regexp
}

func compiledSummaries(all []Summary) (ready []compiledSummary) {
	// Task runners put the task's name before each line.
	start := func(pattern string) func() *regexp.Regexp {
		if pattern == "" {
			return lazyRegexp(`^\n`)
		}
		return lazyRegexp(`^(?:\[[-\w:]+\] |\S+:\S+: )?(?:` + pattern + `)`)
	}
	for _, s := range all {
		ready = append(ready, compiledSummary{s.Job, start(s.Failed), start(s.Passed), start(s.PartPassed)})
	}
	return ready
}

var colours = lazyRegexp(`\x1b\[[\d;]*[A-Za-z]|\r`)

// ReadSummaries returns what tools say of a job in a command's output.
func ReadSummaries(output string, job Job) (said Said) {
	var anyFailed, anyPassed bool
	for line := range strings.SplitSeq(colours().ReplaceAllString(output, ""), "\n") {
		for _, s := range known.summaries {
			switch {
			case !s.job.Has(job):
			case s.failed().MatchString(line):
				said, anyFailed = Said{Failed: true}, true
			case s.passed().MatchString(line):
				said, anyPassed = Said{Passed: true}, true
			case s.partPassed().MatchString(line):
				said.PartPassed, anyPassed = !said.Failed && !said.Passed, true
			}
		}
	}
	said.Mixed = anyFailed && anyPassed
	return said
}
