package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/roguard/roguard/audit"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
)

// A Guard is a run that is in place.
type Guard interface {
	Log() *audit.Writer
	Scan() (audit.Scan, error)
	Digest() (digest uint64, whole bool)
}

// Config says what a Keeper holds a run to.
type Config struct {
	policy.Goal
	// TimeLimit is for each check.
	TimeLimit time.Duration
	// Gate is how the agent would write the command.
	Gate string
	// IsGenerated tells the files that tools write for themselves, which are no edits.
	IsGenerated func(path string) bool
}

// A Keeper follows one run. Notice and Answer go into its mount.Config.
type Keeper struct {
	*Desk
	config       Config
	guard        Guard
	checks       *checks
	requirements requirements
	inbox        *inbox

	// changes counts those that were not routine. breached says that one broke the rules.
	changes           atomic.Uint64
	breached          atomic.Bool
	turns, editChecks atomic.Int64
}

// New returns a Keeper that answers from Start until Close.
func New(config Config) *Keeper {
	k := &Keeper{Desk: NewDesk(), config: config, checks: newChecks(config.TimeLimit), inbox: newInbox(config.IsGenerated)}
	k.requirements = requirements{commands: config.Require, checks: k.checks, version: k.version, turn: make(chan struct{}, 1)}
	return k
}

// Start takes the guard, and exec unless the goal has no commands.
func (k *Keeper) Start(guard Guard, exec func(context.Context, mount.Job) (int, error)) {
	k.guard, k.checks.log, k.checks.exec = guard, guard.Log(), exec
	k.Open(k.handle)
	if err := k.Listen(guard.Log().Folder()); err != nil && len(k.config.Require) > 0 {
		k.warn("`roguard gate` will not work from outside the run until it has ended: %v", err)
	}
}

// Notice takes each event that breaks the rules or changes the tree.
func (k *Keeper) Notice(e audit.Event) {
	switch {
	case e.Routine:
	case e.Decision == audit.Deny:
		k.inbox.addRefusal(e)
	case e.Change:
		k.changes.Add(1)
		if e.Decision == audit.WouldDeny {
			k.breached.Store(true)
		}
		if len(k.config.AfterEdit) > 0 {
			k.inbox.addEdit(e)
		}
	}
}

// Finish is for when the command has ended. It runs the requirements a last time, and reports whether they are met.
func (k *Keeper) Finish(ctx context.Context) bool {
	k.Close()
	return k.requirements.check(ctx, true) == nil
}

func (k *Keeper) version() (v version, known bool) {
	v.changes = k.changes.Load()
	v.digest, known = k.guard.Digest()
	return v, known
}

func (k *Keeper) warn(format string, args ...any) {
	_ = k.guard.Log().Warn(fmt.Sprintf(format, args...)) // a failure is kept, and reported by the seal
}

func (k *Keeper) handle(ctx context.Context, caller *audit.Process, q Question) Answer {
	switch inCheck := k.checks.started(caller); {
	case inCheck && q.Topic == Gate:
		return Answer{Note: "The gate cannot be one of its own checks.\n", Status: report.GateFailed}
	case inCheck:
		return Answer{}
	case q.Topic == Gate:
		return k.gate(k.requirements.check(ctx, false))
	case q.Topic == Start:
		return Answer{Note: report.Briefing(k.guard.Log().Header(), k.config.Gate)}
	case q.Topic == AfterCall:
		refusals, edits := k.inbox.take(q, k.checks.started)
		return Answer{Note: report.Refusals(k.guard.Log().Header(), refusals), Objection: k.afterEdits(ctx, edits)}
	}
	return k.atStop(ctx, q)
}

func (k *Keeper) atStop(ctx context.Context, q Question) Answer {
	_, edits := k.inbox.take(q, k.checks.started)
	objections := []string{k.afterEdits(ctx, edits)}
	// Without a requirement there is no goal, and an observed agent is left alone.
	if unmet := k.requirements.check(ctx, false); unmet != nil || len(k.config.Require) > 0 && k.breached.Load() {
		// Nothing that the agent does would mend a change that went round the guard.
		if f, err := k.findings(); err != nil || unmet != nil || len(f.Breaches()) > 0 {
			objections = append(objections, client.OwnWords+"the work is not done yet.\n"+gateAnswer(f, err, unmet).Note)
		}
	}
	objection := strings.Join(slices.DeleteFunc(objections, func(text string) bool { return text == "" }), "\n")
	if objection == "" {
		return Answer{}
	}
	turn, limit := int(k.turns.Add(1)), k.config.MaxTurns
	if turn < limit {
		return Answer{Objection: fmt.Sprintf("%s\nThat was turn %d of %d.", strings.TrimSpace(objection), turn, limit)}
	}
	gaveUp := fmt.Sprintf("the agent was let go after %s, with its checks still failing; --max-turns sets the limit", report.Count(limit, "turn"))
	if turn == limit {
		k.warn("%s", gaveUp)
	}
	return Answer{Aside: client.OwnWords + gaveUp}
}

func (k *Keeper) gate(unmet error) Answer {
	f, err := k.findings()
	return gateAnswer(f, err, unmet)
}

// findings judges the guard alone: a transcript is the agent's to write.
func (k *Keeper) findings() (*crosscheck.Findings, error) {
	scan, err := k.guard.Scan()
	if err != nil {
		return nil, err
	}
	log := k.guard.Log()
	if err := log.Flush(); err != nil {
		return nil, err
	}
	checker := crosscheck.New(audit.Run{Header: log.Header()}, nil)
	run, err := audit.Read(log.Folder(), func(e audit.Event) error {
		checker.Add(e)
		return nil
	})
	run.Scan = &scan
	return checker.Finish(run), err
}

// gateAnswer lets what the keeper knows overrule the log, which may hold an older pass.
func gateAnswer(f *crosscheck.Findings, unreadable, unmet error) Answer {
	if unreadable != nil {
		return Answer{Note: fmt.Sprintf("gate: INCOMPLETE: %v\n", unreadable), Status: report.GateIncomplete}
	}
	text, status := report.Gate(f)
	if unmet != nil && (status == 0 || !errors.Is(unmet, errUnmet)) {
		return Answer{Note: fmt.Sprintf("gate: FAILED: %v\n", unmet), Status: max(status, report.GateFailed)}
	}
	return Answer{Note: text, Status: status}
}
