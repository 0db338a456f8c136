package undo

import (
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// findSources looks in the tree for the original files themselves. One that was moved has no
// copy, and one with other names must be joined to them again.
func (p *Plan) findSources() {
	present := p.leftByEarlierUndos()
	for _, e := range p.run.Entries {
		if !e.After.Old && !e.Before.Linked {
			continue
		}
		now := changes.Look(p.tree, e.Path)
		switch {
		case now.Inode == e.Before.Inode, e.After.Old && now.Inode == e.After.Inode:
			present[now.Inode] = now
		case e.After.Old && changes.LooksSame(e.After, now):
			present[e.After.Inode] = now // Undoing a later run has made it anew.
		}
	}
	p.addOtherNames(present)
	wasLinked := p.linkedInodes()
	for _, s := range p.Steps {
		// An earlier undo has restored one name of several from the copy.
		if wasLinked[s.Before.Inode] && s.Action != Restore && s.Action != Refuse {
			present[s.Before.Inode] = s.now
		}
	}
	for _, s := range p.Steps {
		found, known := present[s.Before.Inode]
		restores := s.Action == Restore || s.Forcible && s.refused == Restore
		if known && restores && s.Before.Type != audit.Folder && p.holds(found, s) {
			s.source = found.Path
		}
	}
}

// leftByEarlierUndos returns, by inode, the files that an undo was moving when it was killed.
func (p *Plan) leftByEarlierUndos() map[uint64]audit.State {
	files := map[uint64]audit.State{}
	for _, work := range p.earlierWorkFolders() {
		names, _ := p.tree.Names(work) // What cannot be listed is of no use.
		for _, name := range names {
			left := changes.Look(p.tree, path.Join(work, name))
			files[left.Inode] = left
		}
	}
	return files
}

// linkedInodes returns the originals that had several names. The state of the last
// name to go does not tell, since it was noted only once the others had gone.
func (p *Plan) linkedInodes() map[uint64]bool {
	linked := map[uint64]bool{}
	for _, e := range p.run.Entries {
		if e.Before.Linked {
			linked[e.Before.Inode] = true
		}
	}
	return linked
}

// addOtherNames searches the tree for the hard links that the run did not touch.
// A root without a scan may be of any size, so there a file comes back apart from its other names.
func (p *Plan) addOtherNames(present map[uint64]audit.State) {
	wanted := map[uint64]audit.State{}
	for _, s := range p.Steps {
		if _, known := present[s.Before.Inode]; !known && s.Action == Restore && s.Before.Linked {
			wanted[s.Before.Inode] = s.Before
		}
	}
	if len(wanted) == 0 || !p.run.Root.Scanned {
		return
	}
	for found, err := range p.tree.Walk(".") {
		now := changes.StateOf(p.tree, found.Path, &found.Stat)
		was, isWanted := wanted[now.Inode]
		if err == nil && isWanted && now.Modified == was.Modified && p.byPath[now.Path] == nil {
			present[now.Inode] = now
		}
	}
}

// holds reports whether a file that was found has what a step is to restore.
func (p *Plan) holds(found audit.State, s *Step) bool {
	was := s.Before
	switch {
	case changes.HasCopy(was):
		return p.run.Matches(was, found)
	case s.Truncates():
		return changes.LooksSame(s.leftAs(), found)
	default:
		return found.Type == was.Type && found.Size == was.Size
	}
}
