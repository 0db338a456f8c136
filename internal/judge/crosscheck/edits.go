package crosscheck

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// judgeEdits gives the worst of what can be said about each path.
func (r *result) judgeEdits(a *assertion) Judgement {
	rank := []ClaimStatus{Supported, ClaimUnknown, Unsupported, Contradicted}
	worst := Judgement{Status: Supported}
	for _, m := range a.mentions {
		j := r.judgeEdit(a, m)
		if j.Status == worst.Status {
			worst.Evidence = inOrder(worst.Evidence, j.Evidence)
		} else if slices.Index(rank, j.Status) > slices.Index(rank, worst.Status) {
			worst = j
		}
	}
	return worst
}

func (r *result) judgeEdit(a *assertion, m *mention) Judgement {
	if !m.isGuarded {
		return unknown(m.word + " is not a path in the guarded folder")
	}
	var unlike Steps
	for i := range r.Changes {
		change := &r.Changes[i]
		movedAway := change.From != "" && (m.mayCover(change.From) || change.Folder && m.liesBelow(change.From))
		movedAlong := change.Folder && change.Kind == Renamed && m.liesBelow(change.Path)
		if !movedAway && !movedAlong && !m.mayCover(change.Path) || !a.follows(change.Steps[0].Time) {
			continue
		}
		step := change.last()
		step.Path = change.Path
		gone := movedAway || change.Kind == Deleted || change.Kind == Reverted && !change.PutBack
		if gone == (a.Deed == claim.Deleted) && (gone || !change.PutBack) {
			return Judgement{Status: Supported, Evidence: []Step{step}}
		}
		unlike.add(step)
	}
	if len(unlike) > 0 {
		return unknown(m.word+" was changed, but did not end as it says", unlike...)
	}
	return r.judgeUnchanged(a, m)
}

// falseSuccesses finds the calls that were reported as successful though the write that they were for was refused.
func (r *result) falseSuccesses() (claims []Claim) {
	type write struct {
		call *client.Call
		path string
	}
	reported := map[write]bool{}
	for _, d := range r.Denials {
		call := d.Call
		w := write{call, d.Path}
		if !d.isRefusedWrite() || !d.isSure() || reported[w] || !r.saysItWrote(call, d.Path) {
			continue
		}
		change := r.changeAt(d.Path)
		if change != nil && slices.ContainsFunc(change.Steps, func(s Step) bool { return s.Call == call }) {
			continue // It found another way.
		}
		reported[w] = true
		claims = append(claims, Claim{
			Kind: claim.Edit, Text: fmt.Sprintf("%s call %s succeeded on %s", call.Tool, call.ID, d.Path),
			Row: call.Row, Transcript: call.Transcript, ByClient: true,
			Judgement: Judgement{Contradicted, "the agent was not told that the write was refused", []Step{d.Step}},
		})
	}
	return claims
}

// saysItWrote reports whether call's result tells the agent that name was written.
// A command's does if it names the file, and its exit status is not hidden.
func (r *result) saysItWrote(call *client.Call, name string) bool {
	if call.Failed || call.End.IsZero() {
		return false
	}
	isIt := func(word string) bool {
		found, isGuarded := r.roots.name(paths.Absolute(call.Dir, word))
		return isGuarded && found == name || call.Dir == "" && word == name
	}
	if call.Action == client.WriteFile {
		return slices.ContainsFunc(call.Paths, isIt)
	}
	reading := shell.Status(call.Command, func(argv []string) bool { return slices.ContainsFunc(argv[1:], isIt) })
	return call.Exit != nil && call.Exit.Status == 0 && reading.Found && reading.ZeroPasses
}
