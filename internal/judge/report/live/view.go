package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/suggest"
)

// foldFor is how long after an intention its repeats are only counted.
const foldFor = 5 * time.Second

// Follow is audit.Follow through Watch. It ends at show's first error.
func Follow(ctx context.Context, folder string, show func(audit.Event) error) (run audit.Run, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := make(chan audit.Event, 256)
	go func() {
		defer close(events)
		run, err = audit.Follow(ctx, folder, func(e audit.Event) error {
			events <- e
			return nil
		})
	}()
	var failure error
	Watch(events, func(e audit.Event) {
		if failure == nil {
			if failure = show(e); failure != nil {
				cancel()
			}
		}
	})
	return run, cmp.Or(failure, err)
}

// Watch calls show with one event for each intention, until events is closed. A
// save shows as a write to its target. An intention that was repeated is shown
// once more, with the total.
func Watch(events <-chan audit.Event, show func(audit.Event)) {
	v := view{show: show, folds: map[intention]*fold{}, temporaries: map[string]audit.Event{}}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for busy := false; ; {
		select {
		case e, more := <-events:
			if !more {
				v.end()
				return
			}
			v.add(e)
			busy = true
		case now := <-ticker.C:
			// Events that are being caught up on go by their own times.
			if !busy {
				v.expire(now)
			}
			busy = false
		}
	}
}

type view struct {
	show  func(audit.Event)
	folds map[intention]*fold
	// open has the same folds, the oldest first.
	open []*fold
	// temporaries has the making of each one in the tree whose fate is not known yet.
	temporaries map[string]audit.Event
}

// An intention is what the requests that share a line have in common.
type intention struct {
	op                         audit.Op
	decision                   audit.Decision
	path, to, failure, command string
}

type fold struct {
	intention
	first audit.Event
	// step is the first's own operation. Only its like is a repeat: the others are further steps.
	step    audit.Op
	repeats int
}

func (v *view) add(e audit.Event) {
	v.expire(e.Time)
	switch step := e.Op; {
	case e.Purpose == audit.Temporary && (!e.Op.Reads() || e.Decision == audit.Allow):
		if meant, ok := v.meaningOf(e); ok {
			v.fold(meant, step)
		}
	case e.Decision != audit.Allow:
		if e.Open == 0 || e.Decision == audit.Deny { // else the open has been shown
			v.fold(e, step)
		}
	case e.Staged && !e.Change, e.Op == audit.OpWrite && !e.Change:
	default:
		v.fold(e, step)
	}
}

// meaningOf returns what a request about a temporary comes to, if anything yet.
func (v *view) meaningOf(e audit.Event) (audit.Event, bool) {
	made, isWaiting := v.temporaries[e.Path]
	switch {
	case e.To != "" && !e.ToStaged:
		if e.Op == audit.OpRename && e.Changed() {
			delete(v.temporaries, e.Path)
		}
		return asWrite(e, e.To), true
	case e.Decision == audit.Deny:
		return asTarget(e), true
	case e.Op == audit.OpRemove && e.Changed() && isWaiting:
		delete(v.temporaries, e.Path)
		return asTarget(made), made.Decision != audit.Allow
	case e.Op == audit.OpRemove:
		return e, e.Change
	case e.Changed() && !isWaiting:
		v.temporaries[e.Path] = e
	}
	return e, false
}

func asTarget(e audit.Event) audit.Event {
	if suggest.IsDraft(&e) {
		return asWrite(e, e.Target)
	}
	return e
}

func asWrite(e audit.Event, target string) audit.Event {
	if e.Refused == target {
		e.Refused = ""
	}
	e.Op, e.Path, e.To, e.Exchange = audit.OpWrite, target, "", false
	e.Detail, e.LinkTarget, e.Xattr, e.Interim = "", "", "", ""
	e.Purpose, e.Target, e.Staged, e.Change = "", "", false, true
	return e
}

func (v *view) fold(e audit.Event, step audit.Op) {
	key := intention{op: e.Op, decision: e.Decision, path: e.Path, to: e.To, failure: e.Error}
	if slices.Contains([]audit.Op{audit.OpCreate, audit.OpTruncate, audit.OpSetattr, audit.OpXattr}, e.Op) {
		key.op = audit.OpWrite
	}
	if e.Process != nil {
		key.command = e.Process.Exe + "\x00" + strings.Join(e.Process.Argv, "\x00")
	}
	switch f := v.folds[key]; {
	case f == nil, isMetadata(f.first.Op) && !isMetadata(e.Op): // a change of content must not hide behind one of mode
		f = &fold{intention: key, first: e, step: step}
		v.folds[key], v.open = f, append(v.open, f)
		v.show(e)
	case f.step == step, f.step == audit.OpCreate && step == audit.OpWrite && e.Decision == audit.Allow:
		f.repeats += e.Repeats + 1
	}
}

func isMetadata(op audit.Op) bool { return op == audit.OpSetattr || op == audit.OpXattr }

func (v *view) expire(now time.Time) {
	for len(v.open) > 0 && now.Sub(v.open[0].first.Time) >= foldFor {
		v.closeOldest()
	}
}

func (v *view) closeOldest() {
	f := v.open[0]
	if v.open = v.open[1:]; v.folds[f.intention] == f {
		delete(v.folds, f.intention)
	}
	if f.repeats > 0 {
		f.first.Repeats += f.repeats
		v.show(f.first)
	}
}

// end also shows the temporaries that stayed, since they are changes after all.
func (v *view) end() {
	for len(v.open) > 0 {
		v.closeOldest()
	}
	for _, e := range slices.SortedFunc(maps.Values(v.temporaries), func(a, b audit.Event) int { return cmp.Compare(a.Seq, b.Seq) }) {
		v.show(e)
	}
}
