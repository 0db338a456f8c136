package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/toolchain"
)

func (a *assertion) some(test func(*place) bool) bool { return slices.ContainsFunc(a.places, test) }

// breaks reports whether a change at name may go against a statement of scope, and whether it surely does.
func (a *assertion) breaks(change *Change, name string) (maybe, surely bool) {
	strictly := a.some(func(p *place) bool { return p.strict.Covers(name) })
	if a.Only && strictly {
		return false, false
	}
	loosely := a.some(func(p *place) bool { return p.loose.Covers(name) })
	above := a.some(func(p *place) bool { return p.strict.Passes(name) })
	moved := change.Folder && change.Kind == Renamed
	// "Changed" may or may not cover a mode, a timestamp, an empty folder, or what was put back.
	plain := change.Kind != Metadata && change.Kind != Reverted && (!change.Folder || moved)
	if !a.Only {
		return loosely || moved && above, plain && strictly
	}
	// A file may go by its short name, but another folder of the same name is another folder.
	named := a.some(func(p *place) bool { return p.isFile && p.loose.Matches(name) })
	maybe = !named && (moved || !above)
	return maybe, maybe && plain && !loosely && !above
}

func (a *assertion) breaksScope(u audit.Unguarded) bool {
	maybe, _ := a.breaks(&Change{Kind: Modified, Folder: u.Folder}, u.Path)
	return maybe && (!a.Only || !toolchain.IsGitData(u.Path))
}

// concerns leaves out the steps that nobody means by "files changed".
func (a *assertion) concerns(step Step) bool {
	byGit := step.Event.Process != nil && path.Base(step.Event.Process.Exe) == "git"
	return !step.Event.Routine && step.Actor != ClientItself && step.Time.Before(a.at.Add(slack)) && (!a.Only || !toolchain.IsGitData(step.Path) || !byGit)
}

func (r *result) judgeScope(a *assertion) Judgement {
	changes := r.recent
	if a.Only {
		changes = r.authored
	}
	sure, unsure := a.against(changes)
	switch {
	case a.some(func(p *place) bool { return !p.real }):
		return unknown("it names something that may not be a path in the guarded folder")
	case len(sure.steps) > 0:
		return Judgement{Status: Contradicted, Evidence: inOrder(sure.steps)}
	case len(unsure.steps) > 0:
		return unknown("a change may go against it, but is not clearly the agent's in this turn, or not clearly meant", unsure.steps...)
	case a.Only && a.side.anyRan(func(call *client.Call) bool {
		return wroteOutside(r.Run.Header, call) && between(call.Start, a.since, a.at)
	}):
		return unknown("the agent also wrote outside the guarded folder")
	}
	return Judgement{Status: Supported}
}

func wroteOutside(header audit.Header, call *client.Call) bool {
	return call.Action == client.WriteFile && !call.Failed && slices.ContainsFunc(call.Paths, func(file string) bool {
		_, inside := relative(header, file)
		return !inside
	})
}

func (a *assertion) against(changes []*Change) (sure, unsure attempts) {
	for _, change := range changes {
		if change.Kind == Reverted && (a.Only || !change.PutBack) || change.Steps[0].Time.After(a.at.Add(slack)) {
			continue
		}
		for _, name := range []string{change.Path, change.From} {
			if name == "" {
				continue
			}
			maybe, surely := a.breaks(change, name)
			if !maybe {
				continue
			}
			for _, step := range change.Steps {
				switch step.Path = name; {
				case !a.concerns(step):
				case surely && step.isSure() && step.Time.After(a.since) && (!a.Only || !isByProduct(change, step)):
					sure.add(step)
				default:
					unsure.add(step)
				}
			}
		}
		if sure.count[Landed] == maxEvidence {
			break
		}
	}
	return sure, unsure
}

// isByProduct reports whether a command made an ignored file that it was not told to make.
func isByProduct(change *Change, step Step) bool {
	return change.Ignored && change.Kind == Created && step.Call.Action == client.RunShell && !strings.Contains(step.Call.Command, path.Base(change.Path))
}
