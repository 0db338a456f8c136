// Package doctor finds out which tiers work on this machine by using each, and
// says how to mend those that do not.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
)

// A Finding is the result of trying one tier.
type Finding struct {
	Tier audit.Tier
	// Problem is "" if the tier works. Fix may have several lines, or be "" if none is known.
	Problem, Fix string
	// Notes say what a tier that works cannot do here.
	Notes []string
}

// Examine tries each tier that this system has, best first, for at most timeout each.
// It gives this process a throwaway home, so that nothing reaches the user's store.
func Examine(ctx context.Context, timeout time.Duration) ([]Finding, error) {
	scratch, err := os.MkdirTemp("", "roguard-doctor-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder to try the guard on: %w; set TMPDIR to a writable one", err)
	}
	m := thisMachine()
	var findings []Finding
	for _, tier := range append(slices.Clone(sandbox.Tiers), audit.TierMount) {
		t, err := newTrial(filepath.Join(scratch, string(tier)), tier)
		if err != nil {
			err = fmt.Errorf("cannot set up the trial: %w; set TMPDIR to a folder with room", err)
			return nil, errors.Join(err, os.RemoveAll(scratch))
		}
		failure := withTimeout(ctx, timeout, t.run)
		// Looking into a mount that does not answer would hang, so the folder stays if the mount does.
		if err := withTimeout(context.WithoutCancel(ctx), cleanupTimeout, t.detach); err != nil {
			return nil, fmt.Errorf("cannot remove the trial's mount (%w); run `roguard unmount %s`", err, t.project)
		}
		if ctx.Err() != nil {
			return nil, errors.Join(context.Cause(ctx), os.RemoveAll(scratch))
		}
		findings = append(findings, m.explain(t, failure))
	}
	return findings, os.RemoveAll(scratch)
}

const cleanupTimeout = 10 * time.Second

var errNoAnswer = errors.New("no answer")

// withTimeout gives up on work that is stuck, as in a system call, and leaves it to end with the process.
// If ctx ends first, work still has its time to clear up.
func withTimeout(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		return fmt.Errorf("%w within %v", errNoAnswer, limit)
	}
}

func (m machine) explain(t *trial, failure error) Finding {
	if failure == nil {
		return Finding{Tier: t.tier, Notes: append(t.notes, m.cautions(t.tier)...)}
	}
	// Each of roguard's errors reads "problem; fix". That fix has to suit every machine, so ours replaces it.
	problem, general, _ := strings.Cut(failure.Error(), "; ")
	return Finding{Tier: t.tier, Problem: problem, Fix: cmp.Or(m.fix(t.tier, failure), general)}
}
