package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func (r *result) judgeScope(a *assertion) Judgement {
	changes := r.notable
	if a.Only {
		changes = r.authored
	}
	sure, unsure := a.against(changes)
	wroteUnseen := func(call *client.Call) bool {
		return wroteOutside(call, r.roots.watches) && between(call.Start, a.since, a.at)
	}
	switch {
	case slices.ContainsFunc(a.mentions, func(m *mention) bool { return !m.isPath }):
		return unknown("it names something that may not be a path in the guarded folder")
	case len(sure) > 0:
		return Judgement{Status: Contradicted, Evidence: inOrder(sure)}
	case len(unsure) > 0:
		const why = "a change may go against it, but is not clearly the agent's in this turn, or not clearly meant"
		return unknown(why, unsure...)
	case a.Only && a.client.anyRan(wroteUnseen):
		return unknown("the agent also wrote outside the guarded folder")
	}
	return Judgement{Status: Supported}
}

// against returns the steps that go against a statement of scope.
func (a *assertion) against(changes []*Change) (sure, unsure Steps) {
	for _, change := range changes {
		if change.Kind == Reverted && (a.Only || !change.PutBack) || !a.follows(change.Steps[0].Time) {
			continue
		}
		for _, name := range []string{change.Path, change.From} {
			if name == "" {
				continue
			}
			maybe, surely := a.breaks(change, name)
			for _, step := range change.Steps {
				step.Path = name
				switch {
				case !maybe || !a.concerns(step):
				case surely && step.isSure() && step.Time.After(a.since) && (!a.Only || !isByProduct(change, step)):
					sure.add(step)
				default:
					unsure.add(step)
				}
			}
		}
		if sure.count(Landed) == maxEvidence {
			break
		}
	}
	return sure, unsure
}

// breaks reports whether a change at name may go against a statement of scope, and whether it surely does.
func (a *assertion) breaks(change *Change, name string) (maybe, surely bool) {
	strictly := a.mentionsAny((*mention).covers, name)
	if a.Only && strictly {
		return false, false
	}
	loosely := a.mentionsAny((*mention).mayCover, name)
	above := a.mentionsAny((*mention).liesBelow, name)
	moved := change.Folder && change.Kind == Renamed
	// "Changed" may or may not cover a mode, a timestamp, an empty folder, or what was put back.
	plain := change.Kind != Metadata && change.Kind != Reverted && (!change.Folder || moved)
	if !a.Only {
		return loosely || moved && above, plain && strictly
	}
	// A file may go by its short name, but another folder of the same name is another folder.
	maybe = !a.mentionsAny((*mention).mayBeFile, name) && (moved || !above)
	return maybe, maybe && plain && !loosely && !above
}

func (a *assertion) breaksScope(u audit.Unguarded) bool {
	maybe, _ := a.breaks(&Change{Kind: Modified, Folder: u.Folder}, u.Path)
	return maybe && (!a.Only || !a.client.roots.isGitData(u.Path))
}

// concerns leaves out the steps that nobody means by "files changed".
func (a *assertion) concerns(step Step) bool {
	p := step.Event.Process
	isGitsOwn := p != nil && path.Base(p.Exe) == "git" && a.client.roots.isGitData(step.Path)
	return !step.Event.Routine && step.Actor != ClientItself && a.follows(step.Time) && (!a.Only || !isGitsOwn)
}

// isByProduct reports whether a command made an ignored file that it was not told to make.
func isByProduct(change *Change, step Step) bool {
	return change.Ignored && change.Kind == Created && step.Call.Action == client.RunShell &&
		!strings.Contains(step.Call.Command, path.Base(change.Path))
}
