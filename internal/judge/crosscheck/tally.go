package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A tally is what changed and what was refused, in a run or in its last part.
type tally struct {
	roots    roots
	tree     *replay
	denials  []Denial
	denialAt map[denialKey]int
	// aside counts the denials that lie aside, by their key without its path.
	aside map[denialKey]int
}

// Requests with the same denialKey are counted together.
type denialKey struct {
	path, exe string
	op        audit.Op
	cause     Cause
	rule      audit.Rule
	routine   bool
}

// maxAsideDenials bounds the paths that are listed for one program's tries at one thing, as under `rm -rf ~`.
const maxAsideDenials = 100

func newTally(r roots) *tally {
	return &tally{roots: r, tree: newReplay(), denialAt: map[denialKey]int{}, aside: map[denialKey]int{}}
}

func (t *tally) add(step Step, isChange bool) {
	e := step.Event
	if isChange {
		t.tree.apply(step)
	}
	// A write that is only observed has been counted at its open.
	if e.Decision == audit.Allow || e.Open != 0 && step.Outcome != GuardRefused {
		return
	}
	key := denialKey{path: step.Path, op: e.Op, cause: step.Cause, rule: e.Rule, routine: e.Routine}
	if e.Process != nil {
		key.exe = e.Process.Exe
	}
	if _, seen := t.denialAt[key]; !seen && t.roots.isAside(step.Path) {
		alike := key
		alike.path = ""
		if t.aside[alike]++; t.aside[alike] > maxAsideDenials {
			key = alike
		}
	}
	if _, seen := t.denialAt[key]; !seen {
		t.denialAt[key] = len(t.denials)
		t.denials = append(t.denials, Denial{Step: step})
	}
	denial := &t.denials[t.denialAt[key]]
	denial.Count += 1 + e.Repeats
	if !paths.Within(step.Path, denial.Path) {
		denial.widenTo(commonFolder(denial.Path, step.Path))
	}
}

// widenTo makes a denial stand for all that are alike within a folder.
func (d *Denial) widenTo(folder string) {
	e := *d.Event
	e.Path, e.Folder = folder, true
	e.To, e.Refused, e.Target = "", "", ""
	d.Path, d.Event = folder, &e
}

// changes leaves out the temporaries that came and went for a file which the report has anyway.
func (t *tally) changes() []Change {
	changes := t.tree.changes()
	reported := map[string]bool{}
	for _, c := range changes {
		if c.Kind != Reverted {
			reported[c.Path] = true
		}
	}
	for _, d := range t.denials {
		reported[d.Path] = true
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		last := c.last().Event
		return c.Kind == Reverted && last.Op == audit.OpRemove && reported[last.Target]
	})
}
