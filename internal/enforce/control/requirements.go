package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
)

// maxRounds bounds what a run's questions can add to its log. The final round is always had.
const maxRounds = 5000

var (
	errUnmet     = errors.New("a requirement is unmet")
	errOverLimit = fmt.Errorf("the requirements have been asked for %d times, "+
		"and will not run again until the command has ended", maxRounds)
	errNotChecked = errors.New("the run is ending, so the requirements were not checked")
)

// A version is a state of the tree. The count also tells of what came and went between two digests.
type version struct{ changes, digest uint64 }

type requirements struct {
	commands []string
	checks   *checks
	version  func() (v version, known bool)

	// turn is held for a round, and guards the rest.
	turn   chan struct{}
	rounds int
	passes map[int]pass
}

// A pass holds for as long as the tree is as it was when the command began.
type pass struct {
	on    version
	check audit.Check
}

// check has a round: it runs each requirement that has not passed on this very tree, and logs all.
func (r *requirements) check(ctx context.Context, final bool) error {
	if len(r.commands) == 0 {
		return nil
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return errNotChecked
	}
	r.rounds++
	if r.rounds > maxRounds && !final {
		return errOverLimit
	}
	var unmet error
	var now version
	known, stale := false, true
	for i, command := range r.commands {
		if stale {
			now, known = r.version()
		}
		check := audit.Check{Requirement: i + 1, Command: command, Final: final}
		earlier, passed := r.passes[i]
		var err error
		stale = !passed || !known || earlier.on != now
		if stale {
			check, err = r.checks.run(ctx, check, sandbox.Job{Script: command})
			delete(r.passes, i)
			if known && err == nil && check.Passed() {
				r.passes[i] = pass{now, check}
			}
		} else {
			check, err = r.checks.reuse(earlier.check, final)
		}
		if err != nil {
			return err
		}
		if !check.Passed() {
			unmet = errUnmet
		}
	}
	return unmet
}
