package suggest

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// A demand is all that a run asked of its rules in the first root, routine requests aside.
type demand struct {
	// needs says of each need whether the gate refused it, or would have.
	needs map[need]bool
	// passed are those that the rules met in a request which they refused for another.
	passed []need
	// refusedBy has the rule that forbade a name, where the log gives one.
	refusedBy map[string]policy.Rule
	// unfixable has, by name, the reason for each refusal that no rule can lift.
	unfixable map[string]string
	// temporaries has the first request for each temporary that is still there.
	temporaries map[string]*audit.Event
	// discarded has the first request for each temporary that was refused, or was removed without being saved.
	discarded []*audit.Event
	// random has, for the pattern of each random name that was made, the one that covers its like.
	random map[string]string
	// outside has the writes that were refused in the other roots.
	outside     *Hints
	credentials Credentials
}

func (d *demand) add(e audit.Event) error {
	d.outside.run.NoteWorktree(&e)
	if isForWorktree(&d.outside.run, &e) {
		return nil
	}
	e = *inProject(&d.outside.run, &e)
	switch isRefused := e.Decision != audit.Allow && !e.Routine; {
	case e.Rule.Kind == policy.Credential && e.Op.Reads():
		d.credentials.Add(&d.outside.run, &e)
		return nil
	case e.Rule.Kind == policy.Credential && isRefused && !path.IsAbs(e.Path):
		d.unfixable[cmp.Or(e.Refused, e.Path)] = "it is a hidden credential"
		return nil
	case path.IsAbs(e.Path):
		d.outside.Add(&e)
		return nil
	case isRefused && e.Reason != "":
		d.unfixable[e.Path] = e.Reason
		return nil
	case e.Decision == audit.Allow && e.Op.Reads():
		return nil
	case e.Decision == audit.Allow && toolchain.IsAuto(e.Rule):
		return nil // The name is there now, so the rules that are loaded today would not take it for new.
	case isRefused && !e.ByDefault():
		d.refusedBy[cmp.Or(e.Refused, e.Path)] = e.Rule
	}
	d.addNeeds(e)
	return nil
}

func (d *demand) addNeeds(e audit.Event) {
	own, needs := needsOf(&e)
	for _, name := range []string{e.Path, e.To} {
		exact, _ := spell(name)
		if like, _ := spellNew(&e, name); like != exact {
			d.random[exact] = like
		}
	}
	switch {
	case e.Purpose == audit.Temporary && !e.Op.Reads():
		d.follow(&e)
	case e.Staged && e.Decision == audit.Allow:
	case hasSourcePassed(&e) && !e.Folder && !e.Routine:
		d.passed = append(d.passed, own)
	default:
		needs = append(needs, own)
	}
	for _, n := range needs {
		if !e.Routine && !d.inTemporary(n.path) {
			d.needs[n] = d.needs[n] || e.Decision != audit.Allow
		}
	}
}

// follow finds out what became of a temporary. One that was saved asks nothing but its new name.
func (d *demand) follow(e *audit.Event) {
	first, isKnown := d.temporaries[e.Path]
	switch wentAhead := e.Decision != audit.Deny && e.Error == ""; {
	case e.Op == audit.OpRename:
		delete(d.temporaries, e.Path)
	case e.Op == audit.OpRemove && wentAhead && isKnown:
		delete(d.temporaries, e.Path)
		d.discarded = append(d.discarded, first)
	case e.Staged || e.Routine || isKnown:
	case e.Decision == audit.Deny && IsRefusedSave(e):
		d.needs[need{policy.Write, e.Refused}] = true
	case !wentAhead || e.Op == audit.OpRemove:
		d.discarded = append(d.discarded, e)
	default:
		d.temporaries[e.Path] = e
	}
}

// inTemporary is true below a temporary folder, whose contents share its fate.
func (d *demand) inTemporary(name string) bool {
	for dir := range paths.Upward(paths.Dir(name)) {
		if d.temporaries[dir] != nil {
			return true
		}
	}
	return false
}

// lasting returns the needs of all but the discarded temporaries. A temporary that stayed is an ordinary name.
func (d *demand) lasting() []need {
	needs := slices.Collect(maps.Keys(d.needs))
	for name := range d.temporaries {
		needs = append(needs, need{policy.Write, name})
	}
	return needs
}

// unstaged returns the needs of the discarded temporaries that the gate would not stage under p.
func (d *demand) unstaged(p *policy.Policy) (needs []need) {
	for _, e := range d.discarded {
		target := need{policy.Write, e.Target}
		switch {
		case e.Target != "" && target.metBy(p):
		case !namesTarget(e) && need{policy.Folder, path.Dir(e.Path)}.metBy(p):
		case namesTarget(e) && IsRefusedSave(e):
			needs = append(needs, target)
		default:
			needs = append(needs, need{policy.Write, e.Path})
		}
	}
	return needs
}
