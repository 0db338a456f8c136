package scan

import (
	"iter"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/realfs"
)

// An entry is what a name is expected to stand for.
type entry struct {
	name  string
	id    realfs.ID
	state state
	// inside is nil unless it is a folder.
	inside *folder
}

func entryOf(name string, stat *realfs.Stat) entry {
	e := entry{name: name, id: stat.ID(), state: stateOf(stat)}
	if stat.IsFolder() {
		e.inside = &folder{}
	}
	return e
}

// A folder is the names that one is expected to hold.
type folder struct {
	// listed is from the start, sorted. since overrides it, with nil for a name that has gone.
	listed []entry
	since  map[string]*entry
	// unread is why nothing is known of its names, or "".
	unread string
}

// list takes over entries. Their names share one allocation.
func (f *folder) list(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	names := make([]string, len(entries))
	for i := range entries {
		names[i] = entries[i].name
	}
	all := strings.Join(names, "")
	for i, name := range names {
		entries[i].name, all = all[:len(name)], all[len(name):]
	}
	f.listed = entries
}

func (f *folder) atStart(name string) *entry {
	if i, found := slices.BinarySearchFunc(f.listed, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return &f.listed[i]
	}
	return nil
}

func (f *folder) get(name string) *entry {
	if e, changed := f.since[name]; changed {
		return e
	}
	return f.atStart(name)
}

// set makes name stand for a copy of e, or for nothing if e is nil.
func (f *folder) set(name string, e *entry) {
	if e == nil && f.atStart(name) == nil {
		delete(f.since, name)
		return
	}
	if name = strings.Clone(name); e != nil {
		e = new(*e)
		e.name = name
	}
	if f.since == nil {
		f.since = map[string]*entry{}
	}
	f.since[name] = e
}

func (f *folder) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for i := range f.listed {
			if _, changed := f.since[f.listed[i].name]; !changed && !yield(&f.listed[i]) {
				return
			}
		}
		for _, e := range f.since {
			if e != nil && !yield(e) {
				return
			}
		}
	}
}
