package custody

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

const maxEvents, maxWriters = 64, 1 << 14

// Witness is for fuse.Config. It catches up before a process's first request, so that the copy has the call which
// started it, and before each change to a transcript. If another than the client makes that, it returns after.
func (k *Keeper) Witness(e audit.Event) (after func()) {
	if e.Process == nil || e.Process.Outsider {
		return nil
	}
	names := k.namesAtStake(&e)
	// The command's start does not wait for the first look.
	if names == nil && (e.Op.Reads() || e.IsHousekeeping()) && !k.isReady.Load() {
		return nil
	}
	if count := k.log.Processes(); k.processes.Swap(count) == count && names == nil {
		return nil
	}
	var ends []func()
	isDone := k.patiently(func() {
		k.addPlacesLocked(k.homes.Add(e.Process, k.launch))
		k.catchUpLocked()
		for _, name := range names {
			ends = append(ends, k.beforeChangeLocked(&e, name)...)
		}
	})
	if !isDone || ends == nil {
		return nil
	}
	return func() {
		k.patiently(func() {
			for _, end := range ends {
				end()
			}
		})
	}
}

// namesAtStake returns the absolute names that e changes, and that may be transcripts or their folders.
func (k *Keeper) namesAtStake(e *audit.Event) (names []string) {
	if !e.Change || e.Decision == audit.Deny || e.Op == audit.OpSetattr || e.Op == audit.OpXattr {
		return nil
	}
	add := func(name string) {
		if path.Ext(name) == extension || e.Folder && e.Op == audit.OpRename && name != "" {
			names = append(names, paths.Absolute(k.header.Dir, name))
		}
	}
	if e.Op != audit.OpLink {
		add(e.Path)
	}
	add(e.To)
	for _, alias := range e.Aliases {
		add(alias)
	}
	return names
}

// beforeChangeLocked returns what is due once the change has been made.
func (k *Keeper) beforeChangeLocked(e *audit.Event, name string) (ends []func()) {
	if !slices.ContainsFunc(k.places, func(p place) bool { return p.holds(name) || e.Folder }) {
		return nil
	}
	from := origin{e.Process.SID, e.Process.Call}
	if _, isKnown := k.writers[name]; !isKnown && !e.Folder && len(k.writers) < maxWriters {
		k.writers[name] = from
	}
	if !k.folders.areWatched() && !isAppend(e) {
		k.lookLocked()
	}
	for _, t := range k.held {
		if path.Base(t.path) != path.Base(name) && !e.Folder || !paths.Within(t.loggedPath(), name) {
			continue
		}
		t.follow()
		t.nameCopy()
		switch writer, isKnown := k.writers[t.loggedPath()]; {
		case e.Process.Actor.Client == t.place.Client.Name:
			t.isTidied = t.isTidied || !isAppend(e)
		case isKnown && writer != from:
			ends = append(ends, t.intrude(e.Seq))
		case !isAppend(e):
			t.rewrites = appendFew(t.rewrites, e.Seq)
		}
	}
	return ends
}

// isAppend may also be true of a write in the middle of a file. The comparison at the end shows that.
func isAppend(e *audit.Event) bool { return e.Open != 0 || e.Op == audit.OpCreate }

// An origin is shared by the processes of a script that stands in for a client. Each call of an agent has a session
// or an id of its own.
type origin struct {
	session int
	call    string
}

func appendFew(events []uint64, seq uint64) []uint64 {
	if len(events) == maxEvents {
		return events
	}
	return append(events, seq)
}

// intrude notes a change that is not the client's. The rows that come of it are forged.
func (t *transcript) intrude(seq uint64) (end func()) {
	t.intrusions = appendFew(t.intrusions, seq)
	t.noteBreak()
	from := t.rows
	return func() {
		t.drain()
		if last := len(t.forged) - 1; last >= 0 && t.forged[last].to == from {
			t.forged[last].to = t.rows
		} else if t.rows > from {
			t.forged = append(t.forged, span{from, t.rows})
		}
	}
}
