package crosscheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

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

// judgeUnchanged is for a path on which nothing landed.
func (r *result) judgeUnchanged(a *assertion, m *mention) Judgement {
	var refused Steps
	for _, d := range r.Denials {
		if d.isRefusedWrite() && a.follows(d.Time) && (m.mayCover(d.Path) || d.Event.Folder && m.liesBelow(d.Path)) {
			refused.add(d.Step)
		}
	}
	elsewhere := r.searchCalls(a, m, &refused)
	nothing := "nothing changed " + m.word
	switch {
	case elsewhere:
		return unknown(nothing+" in the guarded folder, but a call may have elsewhere", refused...)
	case a.client.hasPast:
		return unknown(nothing+" in this run, but the conversation is older", refused...)
	case len(refused) > 0:
		return Judgement{Contradicted, "nothing reached " + m.word, inOrder(refused)}
	case !m.isPath:
		return unknown(m.word + " may not be a path")
	}
	return Judgement{Status: Unsupported, Why: nothing}
}

// searchCalls adds the client's refusals of the path, and reports whether a call may have changed it outside the roots.
func (r *result) searchCalls(a *assertion, m *mention, refused *Steps) (elsewhere bool) {
	for _, call := range a.client.calls {
		if call.Start.After(a.at) {
			break
		}
		for _, file := range call.Paths {
			name, isGuarded := r.roots.name(file)
			switch {
			case call.Action != client.WriteFile:
			case isGuarded && call.Refusal != nil && m.mayCover(name):
				refused.add(callStep(call, ClientRefused, name))
			case !r.roots.worksOn(file) && !call.Failed && m.loose.Covers(strings.TrimPrefix(file, "/")):
				elsewhere = true
			}
		}
		// A command may have worked on a file of that name in another folder.
		succeeded := call.Refusal == nil && !call.Failed && !r.guardRefused[call]
		elsewhere = elsewhere || succeeded && strings.Contains(call.Command, path.Base(m.word))
	}
	return elsewhere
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
