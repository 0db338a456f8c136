package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/policy"
)

// A Server is the fuse.Server of a run.
type Server interface {
	Authority() *policy.Authority
	Unstage()
	Scan() (audit.Scan, error)
	Digest() (digest uint64, whole bool)
}

// Config says what a Supervisor holds a run to.
type Config struct {
	policy.Goal
	// TimeLimit is for each check.
	TimeLimit time.Duration
	// GateCommand is how the agent would write `roguard gate`.
	GateCommand string
	// IsGenerated tells the files that tools write for themselves, which are no edits.
	IsGenerated func(path string) bool
	// OnAllow, if set, is told of each rule that `roguard allow` adds.
	OnAllow func(audit.Rule)
}

// A Supervisor follows one run, and holds it to its goal. Notice and Answer go into its fuse.Config.
type Supervisor struct {
	*responder
	config  Config
	inbox   *inbox
	caution caution
	blame   blame
	// callPrefix starts the call id of each check.
	callPrefix string

	// These are set by Start.
	server Server
	log    *audit.Writer
	exec   func(context.Context, sandbox.Job) (int, error)

	// round is held while the requirements are checked, and guards rounds and passes.
	round  chan struct{}
	rounds int
	passes map[int]pass

	// ranMu guards ran: the checks that were started and logged, without their output.
	ranMu sync.Mutex
	ran   []audit.Check

	// changes counts those that were not routine. breached says that one broke the rules.
	changes           atomic.Uint64
	breached          atomic.Bool
	turns, editChecks atomic.Int64
	// told is how many of the added rules the agent has heard of, and strangers how many callers were turned away.
	told, strangers atomic.Int64
}

// New returns a Supervisor that answers from Start until Close.
func New(config Config) *Supervisor {
	return &Supervisor{
		responder:  newResponder(),
		config:     config,
		inbox:      newInbox(config.IsGenerated),
		callPrefix: "roguard-" + rand.Text()[:8] + "-",
		round:      make(chan struct{}, 1),
		caution:    caution{named: map[string]bool{}},
		blame:      blame{met: map[int]changeCounts{}},
		passes:     map[int]pass{},
	}
}

// Start begins to answer. exec runs a job inside the guard, and may be nil if the goal has no commands.
func (s *Supervisor) Start(server Server, log *audit.Writer, exec func(context.Context, sandbox.Job) (int, error)) {
	s.server = server
	s.log = log
	s.exec = exec
	s.start(s.handle)
	if err := s.listen(log.Folder(), gateSocket, s.serveGate); err != nil && len(s.config.Require) > 0 {
		s.warn("`roguard gate` will not work from outside the run until it has ended: %v", err)
	}
	s.listenForAllow()
}

// Notice takes each event that breaks the rules or changes the tree.
func (s *Supervisor) Notice(e audit.Event) {
	switch {
	case e.Routine, e.IsHousekeeping(), e.Decision == audit.Allow && e.Rule.Kind == audit.RuleHook:
	case e.Decision == audit.Deny:
		s.inbox.addRefusal(e)
	case e.Change:
		s.changes.Add(1)
		if !s.isCheck(e.Process) {
			s.blame.byAgent.Add(1)
		}
		if e.Decision == audit.WouldDeny {
			s.breached.Store(true)
		}
		if len(s.config.AfterEdit) > 0 {
			s.inbox.addEdit(e)
		}
	}
}

// Finish is for when the command has ended. It runs the requirements a last time,
// and reports whether they are met.
func (s *Supervisor) Finish(ctx context.Context) bool {
	s.Close()
	return s.checkRequirements(ctx, true) == nil
}

// header returns the log's, with the rules that are in force now.
func (s *Supervisor) header() audit.Header {
	header := s.log.Header()
	header.Rules = s.server.Authority().Now().Rules()
	return header
}

func (s *Supervisor) warn(format string, args ...any) {
	_ = s.log.Warn(fmt.Sprintf(format, args...)) // a failure is kept, and reported by the seal
}

func (s *Supervisor) handle(ctx context.Context, caller *audit.Process, q Question) Answer {
	switch inCheck := s.isCheck(caller); {
	case q.Topic == Allow:
		return s.refuseInsider(caller)
	case inCheck && q.Topic == Gate:
		return Answer{Note: "The gate cannot be one of its own checks.\n", Status: report.GateFailed}
	case inCheck:
		return Answer{}
	case q.Topic == Gate:
		unmet := s.checkRequirements(ctx, false)
		f, err := s.findings()
		answer := gateAnswer(f, err, unmet)
		if errors.Is(unmet, errUsersEdit) {
			answer.Note += client.OwnWords + usersEditText + ". That is the user's to mend, so the agent may stop.\n"
		}
		answer.Note += s.cautionNews(unmet != nil)
		return answer
	case q.Topic == Start:
		s.news() // The briefing has them all.
		return Answer{Note: report.Briefing(s.header(), s.config.GateCommand)}
	case q.Topic == AfterCall:
		refusals, edits := s.inbox.take(q, s.isCheck)
		news := s.news()
		refusals = slices.DeleteFunc(refusals, s.isLifted)
		note := paragraphs(news, report.Refusals(s.header(), refusals))
		return Answer{Note: note, Objection: s.afterEdits(ctx, edits)}
	}
	return s.atStop(ctx, q)
}

func (s *Supervisor) atStop(ctx context.Context, q Question) Answer {
	_, edits := s.inbox.take(q, s.isCheck)
	objections := []string{s.afterEdits(ctx, edits)}
	// Without a requirement there is no goal, and an observed agent is left alone.
	unmet := s.checkRequirements(ctx, false)
	var aside string
	if errors.Is(unmet, errUsersEdit) {
		aside = client.OwnWords + "a requirement is unmet, but " + usersEditText + "; see `roguard gate`"
		unmet = nil
	}
	if unmet != nil || len(s.config.Require) > 0 && s.breached.Load() {
		// Nothing that the agent does would mend a change that went round the guard.
		if f, err := s.findings(); err != nil || unmet != nil || len(f.Breaches()) > 0 {
			why := gateAnswer(f, err, unmet).Note
			objections = append(objections, client.OwnWords+"the work is not done yet.\n"+why)
		}
	}
	// An agent that has given up at a refusal must hear that it is lifted, and at a stop only an objection reaches it.
	news := paragraphs(s.news(), strings.TrimSpace(s.cautionNews(unmet != nil)))
	if paragraphs(objections...) == "" {
		return Answer{Objection: news, UserMessage: aside}
	}
	objection := paragraphs(append([]string{news}, objections...)...)
	turn := int(s.turns.Add(1))
	limit := s.config.MaxTurns
	if turn < limit {
		return Answer{Objection: fmt.Sprintf("%s\nThat was turn %d of %d.", strings.TrimSpace(objection), turn, limit)}
	}
	gaveUp := fmt.Sprintf("the agent was let go after %s, with its checks still failing; --max-turns sets the limit",
		report.Count(limit, "turn"))
	if turn == limit {
		s.warn("%s", gaveUp)
	}
	return Answer{UserMessage: client.OwnWords + gaveUp}
}

func paragraphs(texts ...string) string {
	return strings.Join(lists.Without(texts, func(text string) bool { return text == "" }), "\n")
}

// findings judges the guard alone: a transcript is the agent's to write.
func (s *Supervisor) findings() (*crosscheck.Findings, error) {
	scan, err := s.server.Scan()
	if err != nil {
		return nil, err
	}
	if err := s.log.Flush(); err != nil {
		return nil, err
	}
	checker := crosscheck.New(audit.Run{Header: s.log.Header()}, nil)
	run, err := audit.Read(s.log.Folder(), func(e audit.Event) error {
		checker.Add(e)
		return nil
	})
	run.Scan = &scan
	return checker.Finish(run), err
}

// gateAnswer lets what the supervisor knows overrule the log, which may hold an older pass.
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
