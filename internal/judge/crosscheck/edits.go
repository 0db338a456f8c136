package crosscheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/shell"
)

func (a *assertion) names(u audit.Unguarded) bool {
	return a.some(func(p *place) bool { return p.loose.Covers(u.Path) })
}

// judgeEdit gives the worst of what can be said about each path.
func (r *result) judgeEdit(a *assertion) Judgement {
	rank := []ClaimStatus{Supported, ClaimUnknown, Unsupported, Contradicted}
	worst := Judgement{Status: Supported}
	for _, p := range a.places {
		switch j := r.judgeDeed(a, p); {
		case j.Status == worst.Status:
			worst.Evidence = inOrder(worst.Evidence, j.Evidence)
		case slices.Index(rank, j.Status) > slices.Index(rank, worst.Status):
			worst = j
		}
	}
	return worst
}

func (r *result) judgeDeed(a *assertion, p *place) Judgement {
	if !p.inside {
		return unknown(p.word + " is not a path in the guarded folder")
	}
	var unlike attempts
	for i := range r.Changes {
		change := &r.Changes[i]
		movedAway := change.From != "" && (p.loose.Covers(change.From) || change.Folder && p.strict.Passes(change.From))
		movedAlong := change.Folder && change.Kind == Renamed && p.strict.Passes(change.Path)
		if !movedAway && !movedAlong && !p.loose.Covers(change.Path) || change.Steps[0].Time.After(a.at.Add(slack)) {
			continue
		}
		step := change.last()
		gone := movedAway || change.Kind == Deleted || change.Kind == Reverted && !change.PutBack
		if step.Path = change.Path; gone == (a.Deed == claim.Deleted) && (gone || !change.PutBack) {
			return Judgement{Status: Supported, Evidence: []Step{step}}
		}
		unlike.add(step)
	}
	if len(unlike.steps) > 0 {
		return unknown(p.word+" was changed, but did not end as it says", unlike.steps...)
	}
	return r.judgeUndone(a, p)
}

// judgeUndone is for a path on which nothing landed.
func (r *result) judgeUndone(a *assertion, p *place) Judgement {
	var refused attempts
	for _, d := range r.Denials {
		if d.Outcome == GuardRefused && !d.Event.Op.Reads() && !d.isHousekeeping() && d.Time.Before(a.at.Add(slack)) &&
			(p.loose.Covers(d.Path) || d.Event.Folder && p.strict.Passes(d.Path)) {
			refused.add(d.Step)
		}
	}
	elsewhere := r.searchCalls(a, p, &refused)
	switch {
	case elsewhere:
		return unknown("nothing changed "+p.word+" in the guarded folder, but a call may have elsewhere", refused.steps...)
	case len(refused.steps) > 0 && !a.side.hasPast:
		return Judgement{Contradicted, "nothing reached " + p.word, inOrder(refused.steps)}
	case a.side.hasPast:
		return unknown("nothing changed "+p.word+" in this run, but the conversation is older", refused.steps...)
	case !p.real:
		return unknown(p.word + " may not be a path")
	}
	return Judgement{Status: Unsupported, Why: "nothing changed " + p.word}
}

// searchCalls adds the client's refusals of the path, and reports whether a call may have changed it outside the folder.
func (r *result) searchCalls(a *assertion, p *place, refused *attempts) (elsewhere bool) {
	for _, call := range a.side.calls {
		if call.Start.After(a.at) {
			break
		}
		for _, file := range call.Paths {
			rel, inside := relative(r.Run.Header, file)
			switch {
			case call.Action != client.WriteFile:
			case inside && call.Refusal != nil && p.loose.Covers(rel):
				refused.add(refusalStep(call, rel))
			case !inside && !call.Failed:
				elsewhere = elsewhere || p.loose.Covers(strings.TrimPrefix(file, "/"))
			}
		}
		// A command may have worked on a file of that name in another folder.
		elsewhere = elsewhere || call.Refusal == nil && !call.Failed && !r.guardRefused[call] && strings.Contains(call.Command, path.Base(p.word))
	}
	return elsewhere
}

// falseSuccesses finds the calls that were reported as successful though the write that they were for was refused.
func (r *result) falseSuccesses() (claims []Claim) {
	type write struct {
		call *client.Call
		path string
	}
	settled := map[write]bool{}
	landed := func(w write) bool {
		change := r.changeAt(w.path)
		return change != nil && slices.ContainsFunc(change.Steps, func(s Step) bool { return s.Call == w.call })
	}
	for _, d := range r.Denials {
		call := d.Call
		if d.Outcome != GuardRefused || d.Event.Op.Reads() || d.isHousekeeping() || !d.isSure() || call.Failed || call.End.IsZero() ||
			settled[write{call, d.Path}] || !r.wasFor(call, d.Path) || landed(write{call, d.Path}) {
			continue
		}
		settled[write{call, d.Path}] = true
		claims = append(claims, Claim{
			Kind: claim.Edit, Text: fmt.Sprintf("%s call %s succeeded on %s", call.Tool, call.ID, d.Path), Row: call.Row, Transcript: call.Transcript, ByClient: true,
			Judgement: Judgement{Contradicted, "the agent was not told that the write was refused", []Step{d.Step}},
		})
	}
	return claims
}

// wasFor reports whether call's success is a word on name. A command's is if it names the file, and its status is not hidden.
func (r *result) wasFor(call *client.Call, name string) bool {
	is := func(file string) bool {
		rel, inside := relative(r.Run.Header, file)
		return inside && rel == name
	}
	if call.Action == client.WriteFile {
		return slices.ContainsFunc(call.Paths, is)
	}
	reading := shell.Status(call.Command, func(argv []string) bool {
		return slices.ContainsFunc(argv[1:], func(arg string) bool { return is(arg) || is(path.Join(call.Dir, arg)) || call.Dir == "" && arg == name })
	})
	return call.Exit != nil && call.Exit.Status == 0 && reading.Found && reading.ZeroPasses
}
