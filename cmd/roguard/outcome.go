package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/record/runstore"
)

// status returns the exit status for a verdict.
func (l level) status(verdict crosscheck.Verdict) int {
	switch {
	case l == failNever:
		return 0
	case verdict == crosscheck.Incomplete:
		return exitIncomplete
	case verdict == crosscheck.Failed,
		verdict == crosscheck.Review && l != failOnFailed,
		verdict == crosscheck.Blocked && l == failOnBlocked:
		return exitFailed
	}
	return 0
}

// summarise ends a run's output with its verdict and its seal. seal is the one
// that this process wrote, or "" to take the log's word for it.
func summarise(folder, seal string, judge func() (*crosscheck.Findings, error)) crosscheck.Verdict {
	progress := beginProgress("cross-checking")
	stamp := runstore.StampOf(folder)
	findings, err := judge()
	progress.End()
	verdict := crosscheck.Incomplete
	switch {
	case err != nil:
		say("INCOMPLETE: %v", err)
	case seal != "" && findings.Run.Damage == nil && findings.Run.Seal != seal:
		say("INCOMPLETE: the log in %s is not the one that was written", folder)
	default:
		verdict = findings.Verdict
		keepSummary(findings, stamp)
		seal = cmp.Or(seal, findings.Run.Seal)
		warn(findings.Run.LaterWarnings)
		say := say
		if verdict == crosscheck.Clean {
			say = inform
		}
		details := report.Requirements(findings) + report.Hints(findings) + report.Risks(findings)
		for line := range strings.Lines(details) {
			say("%s", strings.TrimSuffix(line, "\n"))
		}
		say("%s", report.Headline(findings))
		say("%s; see `roguard report %s`", report.Totals(findings), nameOf(findings.Run))
	}
	if seal != "" {
		fmt.Fprintln(os.Stderr, "seal:", seal)
	}
	return verdict
}

func judge(folder string, options evidence.Options) (*crosscheck.Findings, error) {
	defer beginProgress("cross-checking").End()
	return evidence.Judge(folder, options)
}

// nameOf returns the shorter way to name a run.
func nameOf(run audit.Run) string {
	if folder, err := audit.Find(run.ID); err == nil && folder == run.Folder && len(run.ID) < len(folder) {
		return run.ID
	}
	return run.Folder
}

// findRun resolves an optional RUN argument.
func findRun(args []string) (string, error) {
	switch {
	case len(args) == 0:
		return audit.Find("")
	case args[0] == "":
		// An unset variable in a script must not come to mean some other run.
		return "", errors.New("RUN is empty; name a run's folder or id, or leave it out for the newest")
	}
	return audit.Find(args[0])
}
