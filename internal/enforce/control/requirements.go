package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
)

// maxRounds bounds what a run's questions can add to its log. The final round is always had.
const maxRounds = 5000

var (
	errUnmet = errors.New("a requirement is unmet")
	// errUsersEdit says that each unmet one has passed since the agent last changed anything.
	errUsersEdit = fmt.Errorf("%w, after an edit of the user's", errUnmet)
	errOverLimit = fmt.Errorf("the requirements have been asked for %d times, "+
		"and will not run again until the command has ended", maxRounds)
	errNotChecked = errors.New("the run is ending, so the requirements were not checked")
)

// A version is a state of the tree. The count also tells of what came and went between two digests.
type version struct{ changes, digest uint64 }

func (s *Supervisor) version() (v version, known bool) {
	v.changes = s.changes.Load()
	v.digest, known = s.server.Digest()
	return v, known
}

// A pass holds for as long as the tree is as it was when the command began.
type pass struct {
	on    version
	check audit.Check
}

// checkRequirements has a round: it runs each that has not passed on this very tree, and logs all.
func (s *Supervisor) checkRequirements(ctx context.Context, final bool) error {
	if len(s.config.Require) == 0 {
		return nil
	}
	select {
	case s.round <- struct{}{}:
		defer func() { <-s.round }()
	case <-ctx.Done():
		return errNotChecked
	}
	s.rounds++
	if s.rounds > maxRounds && !final {
		return errOverLimit
	}
	var unmet error
	now, known := s.version()
	s.blame.beginRound(now, known)
	defer func() { s.endRound(now, known, final) }()
	stale := false
	for i, command := range s.config.Require {
		if stale {
			now, known = s.version()
		}
		before := s.blame.now()
		check := audit.Check{Requirement: i + 1, Command: command, Final: final}
		earlier, passed := s.passes[i]
		var err error
		stale = !passed || !known || earlier.on != now
		if stale {
			check, err = s.runCheck(ctx, check, sandbox.Job{Script: command})
			delete(s.passes, i)
			if known && err == nil && check.Passed() {
				s.passes[i] = pass{now, check}
			}
		} else {
			check = earlier.check
			check.Call = ""
			check.Started = time.Now()
			check.Final = final
			check.Reuses = check.Seq
			err = s.log.Checked(&check)
		}
		if err != nil {
			return err
		}
		switch {
		case check.Passed():
			s.blame.met[i] = before
		case check.Cut != "" || !s.isUsersDoing(i):
			unmet = errUnmet
		case unmet == nil:
			unmet = errUsersEdit
		}
	}
	return unmet
}
