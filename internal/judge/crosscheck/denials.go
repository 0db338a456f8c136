package crosscheck

import "github.com/roguard/roguard/audit"

// denials counts alike requests together.
type denials struct {
	list []Denial
	at   map[denialKey]int
}

type denialKey struct {
	path, exe string
	op        audit.Op
	cause     Cause
	rule      audit.Rule
	routine   bool
}

func (d *denials) add(step Step) {
	if step.Event.Open != 0 && step.Outcome != GuardRefused {
		return // counted at its open
	}
	key := denialKey{path: step.Path, op: step.Event.Op, cause: step.Cause, rule: step.Event.Rule, routine: step.Event.Routine}
	if p := step.Event.Process; p != nil {
		key.exe = p.Exe
	}
	at, seen := d.at[key]
	if !seen {
		at = len(d.list)
		d.at[key], d.list = at, append(d.list, Denial{Step: step})
	}
	d.list[at].Count += 1 + step.Event.Repeats
}
