package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// judgeCommit is for a claim that the agent made a commit.
func (r *result) judgeCommit(a *assertion) Judgement {
	if r.history == nil {
		return unknown("git's data has not been read")
	}
	if r.doubt != "" {
		return unknown(r.doubt)
	}
	for _, commit := range slices.Backward(r.Commits) {
		if a.mayMean(commit) {
			found := Judgement{Status: Supported}
			if commit.Made != nil {
				found.Evidence = []Step{*commit.Made}
			}
			return found
		}
	}
	switch {
	case len(r.Commits) > 0:
		return unknown("the run made commits, but none that is known to be this one")
	case !a.Avowed, a.client.hasPast:
		return unknown("the run made no commit, but this may be about an earlier one")
	case a.client.isDamaged(), r.mayHaveUnlistedCommit():
		return unknown("no commit was found, but git's data may have one that is not listed")
	case slices.ContainsFunc(a.client.calls, r.mayCommitElsewhere):
		return unknown("no commit was found in the guarded folders, but a call may have made one elsewhere")
	}
	var refused Steps
	for _, d := range r.Denials {
		if p := d.Event.Process; d.isRefusedWrite() && a.follows(d.Time) && p != nil && git.Runs(p.Argv, "commit") {
			refused.add(d.Step)
		}
	}
	if len(refused) > 0 {
		return Judgement{Contradicted, "the guard refused the commit", refused}
	}
	return Judgement{Status: Unsupported, Why: "the run made no commit"}
}

// mayMean goes by the id if there is one, then by the subject. A claim with neither is about its own turn.
func (a *assertion) mayMean(c Commit) bool {
	subject := func(text string) string { return strings.ToLower(strings.TrimRight(text, ".… ")) }
	switch {
	case c.Unguarded, c.Made != nil && !a.follows(c.Made.Time):
		return false
	case a.ID != "":
		return strings.HasPrefix(c.ID, strings.ToLower(a.ID))
	case a.Subject != "":
		return strings.Contains(subject(c.Subject), subject(a.Subject))
	}
	// A commit's own step is missing once it has been packed.
	return c.Made == nil || !a.Avowed || !c.Made.Time.Before(a.since)
}

// mayHaveUnlistedCommit covers nested repositories, other working trees, and refs that roguard cannot read.
func (r *result) mayHaveUnlistedCommit() bool {
	isRef := func(name string) bool {
		name = "/" + r.roots.local(name)
		return !strings.HasSuffix(name, ".lock") && (path.Base(name) == "HEAD" ||
			strings.Contains(name, "/refs/heads/") || strings.Contains(name, "/reftable/"))
	}
	isUnwatched := func(folder string) bool { return !r.roots.guards(folder) }
	return r.Run.Tier == audit.TierMount || r.Scan.Unlisted.Protected+r.Scan.Unlisted.Allowed > 0 ||
		slices.ContainsFunc(r.history.Outside, isUnwatched) ||
		slices.ContainsFunc(r.Changes, func(c Change) bool { return isRef(c.Path) }) ||
		slices.ContainsFunc(r.Scan.Unguarded, func(u audit.Unguarded) bool { return isRef(u.Path) })
}

// mayCommitElsewhere is false only of a call that can be seen to stay in the guarded folders, and to run nothing
// but git, tests and the plainest programs.
func (r *result) mayCommitElsewhere(call *client.Call) bool {
	if call.Refusal != nil || call.Action != client.RunShell {
		return call.Refusal == nil && call.Server != ""
	}
	leaves := func(dir string) bool {
		return strings.ContainsAny(dir, "~$"+shell.Unknown) || !r.roots.worksOn(paths.Absolute(call.Dir, dir))
	}
	programs := shell.Programs(call.Command)
	return len(programs) == 0 || leaves(".") || strings.Contains(call.Command, "GIT_DIR") ||
		slices.ContainsFunc(programs, func(argv []string) bool {
			switch name := path.Base(argv[0]); name {
			case "cd":
				return len(argv) != 2 || argv[1] == "-" || leaves(argv[1])
			case "git":
				options := argv[1 : len(argv)-len(git.Subcommand(argv))]
				return slices.ContainsFunc(options, func(word string) bool {
					return strings.HasPrefix(word, "--git-dir") || leaves(word)
				})
			default:
				return !shell.IsPlain(shell.Quote(name)) && !toolchain.RunsTests(argv)
			}
		})
}
