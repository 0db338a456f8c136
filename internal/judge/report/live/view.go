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

// coalesceFor is how long after a line is shown its repeats are only counted.
const coalesceFor = 5 * time.Second

// An Entry is an event, or else a rule that was added. Of the rule's Event, only Seq and Time are set.
type Entry struct {
	audit.Event
	Added *audit.Rule
}

// EntryOf returns the entry for a rule.
func EntryOf(added audit.AddedRule) Entry {
	return Entry{audit.Event{Seq: added.Seq, Time: added.Time}, &added.Rule}
}

// Follow is audit.Follow through Watch, without the background noise. It ends at show's first error.
func Follow(ctx context.Context, folder string, show func(Entry) error) (run audit.Run, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	start, _ := audit.Peek(folder) // Following the log says what is wrong with it.
	entries := make(chan Entry, 256)
	go func() {
		defer close(entries)
		run, err = audit.FollowWithRules(ctx, folder, func(e audit.Event) error {
			if !isNoise(&start.Header, &e) {
				entries <- Entry{Event: e}
			}
			return nil
		}, func(added audit.AddedRule) { entries <- EntryOf(added) })
	}()
	var failure error
	Watch(entries, func(e Entry) {
		if failure != nil {
			return
		}
		failure = show(e)
		if failure != nil {
			cancel()
		}
	})
	return run, cmp.Or(failure, err)
}

// isNoise is true of a client's housekeeping, and of the reads that were allowed in a root such as the home folder.
func isNoise(run *audit.Header, e *audit.Event) bool {
	if e.Decision != audit.Allow || !e.Op.Reads() {
		return e.IsHousekeeping()
	}
	root, _ := run.Locate(e.Path)
	return slices.Contains(run.Roots, audit.Root{Path: root, Scanned: false})
}

// Watch calls show with one event for each thing that a program set out to do, and with each rule, until entries is
// closed. A save through a temporary shows as a write to its target. Repeats are coalesced: the event is shown once
// more, with their total.
func Watch(entries <-chan Entry, show func(Entry)) {
	v := view{
		show:   func(e audit.Event) { show(Entry{Event: e}) },
		groups: map[groupKey]*group{}, temporaries: map[string]audit.Event{},
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for busy := false; ; {
		select {
		case e, more := <-entries:
			switch {
			case !more:
				v.end()
				return
			case e.Added != nil:
				v.closeAll() // The total of a refusal must not come after the rule that lifts it.
				show(e)
			default:
				v.add(e.Event)
			}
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
	show   func(audit.Event)
	groups map[groupKey]*group
	// open has the same groups, the oldest first.
	open []*group
	// temporaries has the event that made each temporary in the tree whose fate is not known yet.
	temporaries map[string]audit.Event
}

// A groupKey is what the requests that share a line have in common.
type groupKey struct {
	op                         audit.Op
	decision                   audit.Decision
	path, to, failure, command string
}

// A group is the requests that share a line.
type group struct {
	key   groupKey
	first audit.Event
	// step is the operation that first had in the log. Only the same operation is a repeat. The others are further
	// steps of one save, as a truncation after an open is.
	step    audit.Op
	repeats int
}

func (v *view) add(e audit.Event) {
	v.expire(e.Time)
	step := e.Op
	var isShown bool
	switch {
	case e.Purpose == audit.Temporary && (!e.Op.Reads() || e.Decision == audit.Allow):
		e, isShown = v.meaningOf(e)
	case e.Decision != audit.Allow:
		// A write that is only observed has been shown with its open.
		isShown = e.Open == 0 || e.Decision == audit.Deny
	default:
		isShown = e.Change || !e.Staged && e.Op != audit.OpWrite
	}
	if isShown {
		v.coalesce(e, step)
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
	if suggest.IsRefusedSave(&e) {
		return asWrite(e, e.Refused)
	}
	return e
}

// asWrite returns e as if it had been a plain write to target.
func asWrite(e audit.Event, target string) audit.Event {
	if e.Refused == target {
		e.Refused = ""
	}
	e.Op = audit.OpWrite
	e.Path = target
	e.Change = true
	e.To, e.Exchange = "", false
	e.Detail, e.LinkTarget, e.Xattr, e.Interim = "", "", "", ""
	e.Purpose, e.Target, e.Staged = "", "", false
	return e
}

func (v *view) coalesce(e audit.Event, step audit.Op) {
	key := groupKey{op: e.Op, decision: e.Decision, path: e.Path, to: e.To, failure: e.Error}
	if slices.Contains([]audit.Op{audit.OpCreate, audit.OpTruncate, audit.OpSetattr, audit.OpXattr}, e.Op) {
		key.op = audit.OpWrite
	}
	if e.Process != nil {
		key.command = e.Process.Exe + "\x00" + strings.Join(e.Process.Argv, "\x00")
	}
	switch g := v.groups[key]; {
	// A change of content must not hide behind one of mode.
	case g == nil, isMetadata(g.first.Op) && !isMetadata(e.Op):
		g = &group{key: key, first: e, step: step}
		v.groups[key] = g
		v.open = append(v.open, g)
		v.show(e)
	case g.step == step, g.step == audit.OpCreate && step == audit.OpWrite && e.Decision == audit.Allow:
		g.repeats += e.Repeats + 1
	}
}

func isMetadata(op audit.Op) bool { return op == audit.OpSetattr || op == audit.OpXattr }

func (v *view) expire(now time.Time) {
	for len(v.open) > 0 && now.Sub(v.open[0].first.Time) >= coalesceFor {
		v.closeOldest()
	}
}

func (v *view) closeOldest() {
	g := v.open[0]
	v.open = v.open[1:]
	if v.groups[g.key] == g {
		delete(v.groups, g.key)
	}
	if g.repeats > 0 {
		g.first.Repeats += g.repeats
		v.show(g.first)
	}
}

func (v *view) closeAll() {
	for len(v.open) > 0 {
		v.closeOldest()
	}
}

// end also shows the temporaries that stayed, since they are changes after all.
func (v *view) end() {
	v.closeAll()
	bySeq := func(a, b audit.Event) int { return cmp.Compare(a.Seq, b.Seq) }
	for _, e := range slices.SortedFunc(maps.Values(v.temporaries), bySeq) {
		v.show(e)
	}
}
