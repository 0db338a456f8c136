package undo

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// A Step is what becomes of one path.
type Step struct {
	*changes.Entry
	Action Action
	// Why explains Refuse and Leave. Forcible says that force would lift the refusal.
	Why      string
	Forcible bool
	// Follows says that it is refused only because another step is.
	Follows bool
	// Unkept says that there is no room to keep what it takes away, all of which the run wrote.
	Unkept bool
	// Repository is nil unless the path is part of git's own data.
	Repository *Repository

	now audit.State
	// refused is the action that a forcible refusal stands in the way of.
	refused Action
	// source is a present name of the very file that belongs here, or "".
	source string
	// content is what to write, in place of what the path held. It is nil but for git's refs.
	content []byte
	// makesRoom says that the removal comes ahead of everything that takes up room.
	makesRoom bool
	// isKept says that what the step replaces is in the run's folder by now.
	isKept bool
}

// Action is the sort of Step.
type Action string

// The actions.
const (
	Restore Action = "restore"
	Remove  Action = "remove"
	// Reset leaves the file in place. It sets its metadata, and cuts off what was appended.
	Reset Action = "reset"
	// Leave is for a folder that the run made, and in which something stays.
	Leave  Action = "leave"
	Refuse Action = "refuse"

	// done is for a path that needs nothing. Such a step is not in Plan.Steps.
	done Action = ""
)

// Acts reports whether the step changes anything.
func (s *Step) Acts() bool { return s.Action == Restore || s.Action == Remove || s.Action == Reset }

func (s *Step) isRefused() bool { return s.Action == Refuse }

func acting(steps []*Step) []*Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return !s.Acts() })
}

// MovesBack returns the path from which the file comes back, or "".
func (s *Step) MovesBack() string {
	if s.Action == Restore && s.To != nil && s.source == s.To.Path {
		return s.source
	}
	return ""
}

// Truncates reports whether the step cuts off what the run appended to a file that has no copy.
func (s *Step) Truncates() bool {
	return changes.IsIntact(s.Before) && s.content == nil && s.leftAs().Size > s.Before.Size
}

// leftAs returns the state in which the run left this path's original file.
func (s *Step) leftAs() audit.State {
	if s.To != nil {
		return s.To.After
	}
	return s.After
}

func (s *Step) refuse(why string) {
	s.setAction(Refuse)
	s.Why = why
}

// refuseUnlessForced is a refusal that force would lift. It does not replace an earlier one.
func (s *Step) refuseUnlessForced(why string) {
	if s.Action != Refuse {
		s.refused = s.Action
		s.refuse(why)
		s.Forcible = true
	}
}

// override lifts a forcible refusal, where more is known than that the file has changed.
func (s *Step) override() {
	if s.Action == Refuse && s.Forcible {
		s.setAction(s.refused)
	}
}

// skip leaves the path as it is, and out of the plan.
func (s *Step) skip() { s.setAction(done) }

// setAction also lifts any refusal.
func (s *Step) setAction(action Action) {
	s.Action = action
	s.Why = ""
	s.Forcible = false
}
