package crosscheck

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A replay follows files, not names, through a run's changes. That is what
// makes "write a temporary, rename it over F" one modification of F.
type replay struct {
	// tops has "." for the first root, and "/", below which the further ones lie.
	tops map[string]*entry
	// gone holds the entries that were removed or replaced. One stands for all that
	// the run made under a name, which a loop may do without end.
	gone        []*entry
	madeAndGone map[string]*entry
}

// An entry is a file or folder that a change has touched or passed through.
type entry struct {
	// origin is its path at the start, or "" if the run made it.
	origin            string
	folder            bool
	content, metadata bool
	children          map[string]*entry
	steps             []Step
	notRoutine        bool
	// lastPath is set once the entry is gone.
	lastPath string
}

func newReplay() *replay {
	tops := map[string]*entry{".": {origin: ".", folder: true}, "/": {origin: "/", folder: true}}
	return &replay{tops: tops, madeAndGone: map[string]*entry{}}
}

// at returns the entry at name. One that the log has not mentioned was there from the start.
func (r *replay) at(name string) *entry {
	dir, base := paths.Dir(name), path.Base(name)
	if dir == name {
		return r.tops[name]
	}
	parent := r.at(dir)
	parent.folder = true
	if parent.children[base] == nil {
		r.put(name, &entry{origin: path.Join(cmp.Or(parent.origin, dir), base)})
	}
	return parent.children[base]
}

func (r *replay) put(name string, e *entry) {
	parent := r.at(paths.Dir(name))
	if parent.children == nil {
		parent.children = map[string]*entry{}
	}
	parent.children[path.Base(name)] = e
}

func (r *replay) take(name string, step Step) *entry {
	e := r.at(name).touch(step)
	delete(r.at(paths.Dir(name)).children, path.Base(name))
	return e
}

func (r *replay) remove(name string, step Step) *entry {
	e := r.take(name, step)
	if e.origin == "" {
		if earlier := r.madeAndGone[name]; earlier != nil {
			for _, step := range e.steps {
				earlier.touch(step)
			}
			return earlier
		}
		r.madeAndGone[name] = e
	}
	e.lastPath = name
	r.gone = append(r.gone, e)
	return e
}

func (e *entry) touch(step Step) *entry {
	e.notRoutine = e.notRoutine || !step.Event.Routine
	// A file that every call writes has many steps, and only the latest can be this call's.
	const recent = 4
	kept := max(len(e.steps)-recent, 0)
	kept += len(slices.DeleteFunc(e.steps[kept:], step.standsFor))
	e.steps = append(e.steps[:kept], step)
	return e
}

// standsFor reports whether s makes an earlier step on the same file redundant.
// A write that an added rule allows does not excuse one that broke the rules before.
func (s Step) standsFor(earlier Step) bool {
	now, then := s.Event, earlier.Event
	allowedSince := then.Decision == audit.WouldDeny && now.Decision == audit.Allow &&
		then.Path == now.Path && then.Purpose != audit.Temporary
	return s.Cause == earlier.Cause && now.Routine == then.Routine && !allowedSince
}

func (r *replay) apply(step Step) {
	e := step.Event
	switch e.Op {
	case audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod:
		r.put(e.Path, (&entry{folder: e.Folder}).touch(step))
	case audit.OpLink:
		r.put(e.To, (&entry{}).touch(step))
	case audit.OpRemove:
		r.remove(e.Path, step).folder = e.Folder
	case audit.OpRename:
		r.rename(step)
	case audit.OpWrite, audit.OpTruncate, audit.OpSetattr, audit.OpXattr:
		isContent := (e.Op == audit.OpWrite || e.Op == audit.OpTruncate) && e.Detail != audit.DetailTimes
		for _, name := range append([]string{e.Path}, e.Aliases...) {
			file := r.at(name).touch(step)
			file.folder = e.Folder
			file.content = file.content || isContent
			file.metadata = file.metadata || !isContent
		}
	case audit.OpRead, audit.OpExec:
	}
}

// rename takes a move out of staging for a creation, and one into it for a removal.
func (r *replay) rename(step Step) {
	e := step.Event
	if e.ToStaged {
		r.remove(e.Path, step)
		return
	}
	moved := (&entry{}).touch(step)
	if !e.Staged {
		moved = r.take(e.Path, step)
	}
	moved.folder = e.Folder
	if e.Exchange {
		r.put(e.Path, r.take(e.To, step))
	} else if e.Replaces {
		r.remove(e.To, step)
	}
	r.put(e.To, moved)
}

// changes returns the net effect, sorted by path.
func (r *replay) changes() []Change {
	net := netChanges{}
	for name, top := range r.tops {
		net.addPresent(top, name, name)
	}
	for _, e := range r.gone {
		net.addGone(e)
	}
	changes := make([]Change, 0, len(net))
	for _, name := range slices.Sorted(maps.Keys(net)) {
		slices.SortStableFunc(net[name].Steps, byTime)
		changes = append(changes, *net[name])
	}
	return changes
}

type netChanges map[string]*Change

// addPresent takes the entry at name and all below it. unmoved is its origin if only its parent has moved.
func (n netChanges) addPresent(e *entry, name, unmoved string) {
	for base, child := range e.children {
		n.addPresent(child, path.Join(name, base), path.Join(cmp.Or(e.origin, name), base))
	}
	if len(e.steps) == 0 {
		return
	}
	change := &Change{Path: name, Folder: e.folder, Routine: !e.notRoutine, Steps: e.steps}
	switch {
	case e.origin == "":
		change.Kind = Created
	case e.origin != unmoved && e.origin != name:
		change.Kind, change.From = Renamed, e.origin
	case e.content:
		change.Kind = Modified
	case e.metadata:
		change.Kind = Metadata
	default:
		change.Kind = Reverted // It was moved, and moved back.
	}
	n[name] = change
}

func (n netChanges) addGone(e *entry) {
	name := cmp.Or(e.origin, e.lastPath)
	change := n[name]
	if change == nil {
		change = &Change{Path: name, Kind: Reverted, Folder: e.folder, Routine: true}
		n[name] = change
	}
	change.Routine = change.Routine && !e.notRoutine
	if change.Steps == nil {
		change.Steps = e.steps // A run may leave millions of these, so they are not copied.
	} else {
		change.Steps = slices.Concat(change.Steps, e.steps)
	}
	switch {
	case e.origin == "":
	case change.Kind == Created:
		change.Kind = Modified
	case change.Kind == Reverted:
		change.Kind = Deleted
	}
}
