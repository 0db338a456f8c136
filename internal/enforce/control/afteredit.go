package control

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/mount"
)

const (
	// maxObjections is how many failures the agent hears of at once. The files after them wait for the next call.
	maxObjections = 5
	// maxEditChecks bounds what edits can add to a run's log.
	maxEditChecks = 50_000
)

// afterEdits runs the commands on each of the files, within one time limit, and returns the failures.
func (k *Keeper) afterEdits(ctx context.Context, edits []audit.Event) string {
	if len(edits) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, k.config.TimeLimit)
	defer cancel()
	var failures []string
	for i, edit := range edits {
		if len(failures) >= maxObjections || ctx.Err() != nil {
			k.inbox.putBack(edits[i:])
			failures = append(failures, fmt.Sprintf("%s will be checked after the next call.\n", report.Count(len(edits)-i, "more file")))
			break
		}
		for _, template := range k.config.AfterEdit {
			// A command that takes no file runs once for all.
			if script, takesFile, _ := shell.WithArgument(template); takesFile || i == 0 { // the policy has checked it
				failures = append(failures, k.afterEdit(ctx, template, script, edit.Path, takesFile)...)
			}
		}
	}
	if failures == nil {
		return ""
	}
	return client.OwnWords + "a check failed after your edit. Fix this before you go on.\n" + strings.Join(failures, "")
}

func (k *Keeper) afterEdit(ctx context.Context, template, script, file string, takesFile bool) (failures []string) {
	if n := k.editChecks.Add(1); n > maxEditChecks {
		if n == maxEditChecks+1 {
			k.warn("--after-edit has run %d times, and does not run again", maxEditChecks)
		}
		return nil
	}
	check, job := audit.Check{Command: template}, mount.Job{Script: script}
	if takesFile {
		check.Path = file
		// The file may have gone since, or be a link or a folder, which only the guard's side can see.
		job = mount.Job{Script: `[ -f "$1" ] && [ ! -h "$1" ] || exit 0` + "\n" + script, Args: []string{asArgument(file)}}
	}
	if check, _ = k.checks.run(ctx, check, job); check.Passed() { // a failure to log stops the run
		return nil
	}
	return []string{report.Check(check)}
}

// asArgument keeps a name from being taken for an option, or for @file.
func asArgument(file string) string {
	if first := []rune(file)[0]; first == '.' || first == '_' || unicode.IsLetter(first) || unicode.IsDigit(first) {
		return file
	}
	return "./" + file
}
