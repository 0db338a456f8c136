package scan

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// An entry is what a name is expected to stand for.
type entry struct {
	name  string
	id    identity
	state state
	// inside is nil unless it is a folder.
	inside *folder
}

func entryOf(name string, stat *realfs.Stat) entry {
	e := entry{name: name, id: identityOf(stat), state: stateOf(stat)}
	if stat.IsFolder() {
		e.inside = &folder{}
	}
	return e
}

// A folder is the names that one is expected to hold.
type folder struct {
	// Most of a tree is files that never change, so those from the start are
	// packed: sorted, with their names end to end, and all on one device.
	files  []packedFile
	names  string
	device uint64
	// others are the rest of those from the start.
	others map[string]*entry
	// later overrides both, with nil for a name that has gone.
	later map[string]*entry
	// unread is why nothing is known of its names, or "".
	unread string
	// isPartial says that it was not listed. others then has the names that were learnt, with nil for an absent one.
	isPartial bool
}

type packedFile struct {
	inode           uint64
	ctime           int64
	content, access uint32
	fileType        uint32
	nameEnd         uint32
}

// fill takes the outcome of reading the folder. It reorders entries.
func (f *folder) fill(entries []entry, err error) {
	if err != nil && !realfs.IsGone(err) {
		f.unread = err.Error()
	}
	f.list(entries)
}

// list fills an empty folder. It reorders entries.
func (f *folder) list(entries []entry) {
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		if e.inside == nil && f.device == 0 {
			f.device = e.id.device
		}
		isOther := e.inside != nil || e.id.device != f.device
		if isOther {
			keep(&f.others, e.name, &e)
		}
		return isOther
	})
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	var names []byte
	f.files = make([]packedFile, len(entries))
	for i, e := range entries {
		names = append(names, e.name...)
		f.files[i] = packedFile{
			inode: e.id.inode, nameEnd: uint32(len(names)),
			ctime: e.state.ctime, content: e.state.content, access: e.state.access, fileType: e.state.fileType,
		}
	}
	f.names = string(names)
}

func (f *folder) nameAt(i int) string {
	if i == 0 {
		return f.names[:f.files[0].nameEnd]
	}
	return f.names[f.files[i-1].nameEnd:f.files[i].nameEnd]
}

func (f *folder) unpack(i int) *entry {
	p := &f.files[i]
	return &entry{
		name: f.nameAt(i), id: identity{f.device, p.inode},
		state: state{ctime: p.ctime, content: p.content, access: p.access, fileType: p.fileType},
	}
}

func (f *folder) find(name string) (int, bool) {
	return sort.Find(len(f.files), func(i int) int { return strings.Compare(name, f.nameAt(i)) })
}

// get returns nil if the name is not expected.
func (f *folder) get(name string) *entry {
	if e, known := f.later[name]; known {
		return e
	}
	return f.atStart(name)
}

// atStart returns nil if the folder did not begin with the name.
func (f *folder) atStart(name string) *entry {
	if e := f.others[name]; e != nil {
		return e
	}
	if i, found := f.find(name); found {
		return f.unpack(i)
	}
	return nil
}

// set makes name stand for a copy of e, or for nothing if e is nil.
func (f *folder) set(name string, e *entry) {
	if e == nil && f.atStart(name) == nil {
		if f.later[name] != nil {
			delete(f.others, name) // Temporaries come and go without end.
		}
		delete(f.later, name)
		return
	}
	keep(&f.later, name, e)
}

func keep(in *map[string]*entry, name string, e *entry) {
	var kept *entry
	name = strings.Clone(name)
	if e != nil {
		kept = &entry{name: name, id: e.id, state: e.state, inside: e.inside}
	}
	if *in == nil {
		*in = map[string]*entry{}
	}
	(*in)[name] = kept
}

func (f *folder) allAtStart() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for i := range f.files {
			if !yield(f.unpack(i)) {
				return
			}
		}
		for _, e := range f.others {
			if e != nil && !yield(e) {
				return
			}
		}
	}
}

func (f *folder) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e := range f.allAtStart() {
			if _, changed := f.later[e.name]; !changed && !yield(e) {
				return
			}
		}
		for _, e := range f.later {
			if e != nil && !yield(e) {
				return
			}
		}
	}
}
