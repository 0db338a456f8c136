package undo

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// reconcile refuses the steps that depend on one which is not taken.
func (p *Plan) reconcile() {
	for settled := false; !settled; {
		settled = true
		for _, s := range slices.Backward(p.Steps) {
			if s.Acts() {
				p.reconsider(s)
				settled = settled && s.Acts()
			}
		}
		for _, s := range p.Steps {
			if s.Action == Restore && !p.willBeFolder(path.Dir(s.Path)) {
				s.refuse(path.Dir(s.Path) + " is no longer a folder")
				settled = false
			}
		}
		for _, group := range p.groups {
			refusedMore := refuseTogether(group)
			settled = settled && !refusedMore
		}
	}
}

// reconcileGroup does for one group, which is in the order of Plan.Steps, what reconcile will do later.
func (p *Plan) reconcileGroup(group []*Step) {
	for _, s := range slices.Backward(group) {
		if s.Acts() {
			p.reconsider(s)
		}
	}
	refuseTogether(group)
}

func (p *Plan) isRefused(e *changes.Entry) bool {
	return e != nil && p.byPath[e.Path] != nil && p.byPath[e.Path].Action == Refuse
}

func (p *Plan) reconsider(s *Step) {
	if s.MovesBack() != "" && p.isRefused(s.To) {
		s.source = ""
	}
	hasNoCopy := changes.IsIntact(s.Before) && s.content == nil || s.Before.Type == audit.Device
	needsSource := s.Action == Restore && s.source == "" && hasNoCopy
	switch {
	case needsSource && s.To != nil:
		s.refuse("it was moved to " + s.To.Path + ", which cannot be moved back")
	case needsSource:
		s.refuse("it has no copy, and is no longer where the run left it")
	case s.Action == Reset:
	case p.isRefused(s.From) && s.now.Inode == s.After.Inode:
		s.refuse("it came from " + s.From.Path + ", which cannot be restored")
	case s.now.Type == audit.Folder:
		s.Why = p.whatStaysIn(s.Path)
		if s.Why != "" && s.Action == Remove {
			s.Action = Leave
		} else if s.Why != "" {
			s.Action = Refuse
		}
	}
}

// whatStaysIn returns "" if the folder will be empty.
func (p *Plan) whatStaysIn(folder string) string {
	names, err := p.tree.Names(folder)
	if err != nil {
		return "it cannot be listed"
	}
	slices.Sort(names)
	for _, name := range names {
		if s := p.byPath[path.Join(folder, name)]; s == nil || s.Action != Remove {
			return "it still holds " + name
		}
	}
	return ""
}

func (p *Plan) willBeFolder(name string) bool {
	if s := p.byPath[name]; s != nil && s.Acts() {
		return s.Before.Type == audit.Folder
	}
	return changes.Look(p.tree, name).Type == audit.Folder
}

// addGroup has some steps taken together or not at all.
func (p *Plan) addGroup(group []*Step) { p.groups = append(p.groups, group) }

// refuseTogether refuses what is left of a group if a part of it is not taken, and reports whether it did.
func refuseTogether(group []*Step) (refusedMore bool) {
	i := slices.IndexFunc(group, func(s *Step) bool { return s.Action == Refuse && !s.Follows })
	if i < 0 {
		i = slices.IndexFunc(group, func(s *Step) bool { return s.Action == Refuse || s.Action == Leave })
	}
	if i < 0 {
		return false
	}
	cause := group[i]
	for _, s := range acting(group) {
		s.refuse("it goes together with " + cause.Path)
		s.Forcible = cause.Forcible
		s.Follows = true
		refusedMore = true
	}
	return refusedMore
}
