package undo

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

const (
	changedSince   = "it has changed since the run"
	changedOutside = "it was also changed from outside during the run"
)

// decide looks at one path alone. It is safe to call for several steps at once.
func (p *Plan) decide(s *Step) {
	s.now = changes.Look(p.tree, s.Path)
	if !s.Changed() {
		p.decideUnchanged(s)
		return
	}
	mayMatch := func(other audit.State) bool { return other.Content != "" && other.Size == s.now.Size }
	if changes.HasContent(s.now) && (mayMatch(s.Before) || mayMatch(s.After)) {
		s.now.Content = changes.Hash(p.tree, s.Path)
	}
	if p.knowsXattrs() && s.Before.Type != audit.Absent {
		s.now.Xattrs = changes.XattrsAt(p.tree, s.Path)
	}
	isBack := p.hasOriginalContent(s)
	// Setting the metadata of a file with other names would change those too.
	mayStay := s.now.Type == audit.Folder || s.now.Inode == s.Before.Inode || !s.now.Linked
	switch {
	case isBack && p.hasOriginalMetadata(s):
		return
	case isBack && mayStay, s.isOriginalFile():
		s.Action = Reset
	case s.Before.Type == audit.Absent:
		s.Action = Remove
	default:
		s.Action = Restore
	}
	p.vet(s, isBack)
}

// decideUnchanged is for a path that ended as it began, its time aside.
// If it has changed since, that is all somebody else's doing.
func (p *Plan) decideUnchanged(s *Step) {
	isAsLeft := changes.LooksSame(s.After, s.now) && changes.SameAccess(s.After, s.now) && !s.Outside
	wasMadeWritable := s.now.Mode != s.Before.Mode && s.now.Mode == s.Before.Mode|ownerAccess
	switch {
	case s.now.Type != s.Before.Type:
	case s.now.Type != audit.Folder && s.Touched() && isAsLeft:
		s.Action = Reset
	case s.now.Type == audit.Folder && p.Resumes && wasMadeWritable:
		s.Action = Reset // The unfinished undo has left it writable.
	}
}

// knowsXattrs is false of a run whose log does not say which extended attributes a file had.
func (p *Plan) knowsXattrs() bool { return p.run.Version > 1 }

// vet refuses a step that cannot be taken, or would lose something. isBack says that the path has its original content.
func (p *Plan) vet(s *Step, isBack bool) {
	isAsLeft := s.isAsLeft() || p.Resumes && s.mayBeHalfDone(isBack)
	switch {
	case s.now.Type == audit.Unreadable:
		s.refuse("its folder cannot be read; once it can, run undo again")
	case s.Before.Unsaved != "":
		s.refuse("not undoable, since its content was not saved: " + changes.Explain(s.Before))
	case s.Action == Reset && !isBack && !changes.LooksSame(s.leftAs(), s.now):
		s.refuse(changedSince + ", which only appended to it and so made no copy")
	case s.Action == Restore && changes.HasCopy(s.Before) && !p.run.Stores(s.Before):
		s.refuse(changedSince + ", and an earlier undo had no room to leave a copy behind")
	case p.force:
	case s.After.Type == audit.Unreadable:
		s.refuseUnlessForced("it could not be read when the run ended, so it may have changed since")
	case isBack && changes.SameAccess(s.Before, s.now) && s.Before.Xattrs == s.now.Xattrs && !isAsLeft:
		s.skip() // Somebody has put it back since, and its time is theirs.
	case !isAsLeft:
		s.refuseUnlessForced(changedSince)
	case s.Outside:
		s.refuseUnlessForced(changedOutside)
	}
}

// isOriginalFile reports whether the path has its original file itself, of which there is no copy.
func (s *Step) isOriginalFile() bool {
	was, now := s.Before, s.now
	if !changes.IsIntact(was) || was.Type != now.Type {
		return false
	}
	// Undoing a later run makes the file anew.
	return was.Inode == now.Inode || s.After.Old && s.After.Inode == was.Inode && changes.LooksSame(s.After, now)
}

func (p *Plan) hasOriginalContent(s *Step) bool {
	was, now := s.Before, s.now
	isStillRelinked := s.Relinked() && now.Inode == s.After.Inode && now.Inode != 0
	switch {
	case was.Type != now.Type, was.Unsaved != "", isStillRelinked:
		return false
	case was.Type == audit.Device:
		return was.Inode == now.Inode
	case !changes.HasContent(was):
		return true
	case changes.IsIntact(was):
		isRemade := was.Modified == now.Modified && !changes.LooksSame(s.After, now)
		return was.Size == now.Size && (s.isOriginalFile() || isRemade)
	default:
		return p.run.Matches(was, now)
	}
}

func (p *Plan) hasOriginalMetadata(s *Step) bool {
	// A folder's time follows from what becomes of the names in it.
	hasOriginalTime := s.now.Type == audit.Folder || s.Before.Modified == 0 || s.Before.Modified == s.now.Modified
	hasOriginalXattrs := s.Before.Xattrs == s.now.Xattrs || !p.restoresXattrs(s)
	return hasOriginalTime && hasOriginalXattrs && changes.SameAccess(s.Before, s.now)
}

// restoresXattrs is false of a file that stays in place and whose extended attributes the run left
// alone. Any that other programs have put on it since are then spared.
func (p *Plan) restoresXattrs(s *Step) bool {
	return p.knowsXattrs() && (s.Action == Restore || s.Before.Xattrs != s.After.Xattrs || p.Resumes)
}

// sameContent goes by the hash if both have one.
func sameContent(recorded, now audit.State) bool {
	switch {
	case recorded.Type != now.Type:
		return false
	case !changes.HasContent(now):
		return true
	case recorded.Content != "" && now.Content != "":
		return recorded.Content == now.Content
	}
	return changes.LooksSame(recorded, now)
}

// isAsLeft reports whether the path is as the run left it. It overlooks the mode of a folder that is to go.
func (s *Step) isAsLeft() bool {
	hasSameAccess := changes.SameAccess(s.After, s.now) || s.now.Type == audit.Folder && s.Before.Type != audit.Folder
	hasSameXattrs := s.Before.Xattrs == s.After.Xattrs || s.After.Xattrs == s.now.Xattrs
	return sameContent(s.After, s.now) && hasSameAccess && hasSameXattrs
}

// mayBeHalfDone is true of the states that Apply passes through.
func (s *Step) mayBeHalfDone(isBack bool) bool {
	isYetToBeCut := s.isOriginalFile() && changes.LooksSame(s.leftAs(), s.now)
	return isBack || s.now.Type == audit.Absent || sameContent(s.After, s.now) || isYetToBeCut
}
