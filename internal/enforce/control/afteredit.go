package control

import (
	"context"
	"strings"
	"unicode"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/shell"
)

const (
	// maxObjections is how many failures the agent hears of at once. The files after them wait for the next call.
	maxObjections = 5
	// maxEditChecks bounds what edits can add to a run's log.
	maxEditChecks = 50_000
)

// afterEdits runs the commands on each of the files, within one time limit, and returns the failures.
func (s *Supervisor) afterEdits(ctx context.Context, edits []audit.Event) string {
	if len(edits) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, s.config.TimeLimit)
	defer cancel()
	var failures []string
	for i, edit := range edits {
		if len(failures) >= maxObjections || ctx.Err() != nil {
			s.inbox.putBack(edits[i:])
			rest := report.Count(len(edits)-i, "more file")
			failures = append(failures, rest+" will be checked after the next call.\n")
			break
		}
		for _, template := range s.config.AfterEdit {
			script, takesFile, _ := shell.WithArgument(template) // It was checked when the rules were loaded.
			// A command that takes no file runs once for all.
			if takesFile || i == 0 {
				failures = append(failures, s.afterEdit(ctx, template, script, edit.Path, takesFile)...)
			}
		}
	}
	if failures == nil {
		return ""
	}
	return client.OwnWords + "a check failed after your edit. Fix this before you go on.\n" + strings.Join(failures, "")
}

func (s *Supervisor) afterEdit(ctx context.Context, template, script, file string, takesFile bool) []string {
	if n := s.editChecks.Add(1); n > maxEditChecks {
		if n == maxEditChecks+1 {
			s.warn("--after-edit has run %d times, and does not run again", maxEditChecks)
		}
		return nil
	}
	check, job := audit.Check{Command: template}, sandbox.Job{Script: script}
	if takesFile {
		check.Path = file
		// The file may have gone since, or be a link or a folder, which only the guard's side can see.
		job.Script = `[ -f "$1" ] && [ ! -h "$1" ] || exit 0` + "\n" + script
		job.Args = []string{asArgument(file)}
	}
	check, _ = s.runCheck(ctx, check, job) // A failure to log stops the run.
	if check.Passed() {
		return nil
	}
	return []string{report.Check(check)}
}

// asArgument keeps a name from being taken for an option, or for @file.
func asArgument(file string) string {
	first := []rune(file)[0]
	if strings.ContainsRune("./_", first) || unicode.IsLetter(first) || unicode.IsDigit(first) {
		return file
	}
	return "./" + file
}
