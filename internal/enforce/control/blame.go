package control

import (
	"slices"
	"sync/atomic"

	"github.com/roguard/roguard/audit"
)

// A requirement that the user has broken is not the agent's to mend. That is known only if it has passed on all
// that the agent has done, and the tree has changed from outside since.

// A blame follows who has changed the tree. The supervisor's round guards all but byAgent.
type blame struct {
	// byAgent counts the changes that passed the gate and were not a check's.
	byAgent atomic.Uint64
	// fromOutside counts the times that the tree changed between two rounds with no request to show for it.
	fromOutside uint64
	// settled is the tree after the last round, or nil.
	settled *version
	// met has the counts from when each requirement last passed.
	met map[int]changeCounts
}

type changeCounts struct{ byAgent, fromOutside uint64 }

func (b *blame) now() changeCounts { return changeCounts{b.byAgent.Load(), b.fromOutside} }

func (b *blame) beginRound(now version, known bool) {
	if known && b.settled != nil && now.changes == b.settled.changes && now.digest != b.settled.digest {
		b.fromOutside++
	}
}

// endRound takes the last version that the round saw, and looks again only if a check has written since.
func (s *Supervisor) endRound(now version, known, final bool) {
	s.blame.settled = nil
	if final || !s.log.Header().Terminal {
		return
	}
	if now.changes != s.changes.Load() {
		now, known = s.version()
	}
	if known {
		s.blame.settled = &now
	}
}

// isUsersDoing is for a requirement that has just failed.
func (s *Supervisor) isUsersDoing(requirement int) bool {
	then, wasMet := s.blame.met[requirement]
	if now := s.blame.now(); !wasMet || now.byAgent != then.byAgent || now.fromOutside == then.fromOutside {
		return false
	}
	// A write through a descriptor that was already open changes the tree without being counted, but is no such edit.
	return slices.ContainsFunc(s.usersEdits().Unguarded, func(u audit.Unguarded) bool { return !u.Routine })
}

const usersEditText = "what fails now passed with all of the agent's changes, until a file was edited from outside"
