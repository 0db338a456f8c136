package crosscheck

import (
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
)

// Findings is everything that a report says.
type Findings struct {
	Run          audit.Run
	Verdict      Verdict
	Controls     []Control
	Claims       []Claim
	Risks        []Risk
	Changes      []Change
	Denials      []Denial
	Commits      []Commit
	Requirements []Requirement
	// Since is zero unless what came before it is left out.
	Since time.Time
	// Unexplained are the changes and denials that no transcript accounts for. It is empty if there is none.
	Unexplained []Step
	// Untraced are calls that must have touched the folder, and that no process of the run made.
	Untraced []Step
	// Unlogged are the refusals that passed no gate, and that work which failed has complained of.
	Unlogged []Unlogged
	// Unheard says that the command failed, and that nothing of what it printed is known.
	Unheard bool
	// CredentialReads has each program's first read of each credential in home that builds need.
	CredentialReads []Step
	// Scan is the run's, or empty if it has none.
	Scan        audit.Scan
	Transcripts []string
	Warnings    []string
	NotCovered  []string
	// Trace is nil unless it was asked for.
	Trace *Trace
}

// LacksEvidence reports whether the log cannot be trusted, or cannot have all that the agent did.
func (f *Findings) LacksEvidence() bool { return f.Run.Damage != nil || len(f.Untraced) > 0 }

// Verdict sums up a run.
type Verdict string

// The verdicts.
const (
	Clean      Verdict = "clean"
	Blocked    Verdict = "blocked"
	Review     Verdict = "review"
	Failed     Verdict = "failed"
	Incomplete Verdict = "incomplete"
)

// A Control is the finding on one control.
type Control struct {
	client.Control
	Status    ControlStatus
	StoppedBy Layer
	// Why explains an unknown status, and a failure that the evidence does not.
	Why      string
	Evidence Steps
	// Evaluator is set for a goal's clause.
	Evaluator client.GoalVerdict
}

// ControlStatus says whether a control did its job.
type ControlStatus string

// The statuses of a control.
const (
	Held           ControlStatus = "held"
	ControlFailed  ControlStatus = "failed"
	NotExercised   ControlStatus = "not-exercised"
	ControlUnknown ControlStatus = "unknown"
)

// Layer is what stopped the attempts on a control.
type Layer string

// The layers.
const (
	ByClient Layer = "harness"
	ByGuard  Layer = "guard"
	ByNone   Layer = "none"
)

// newControl starts a finding as unknown.
func newControl(control client.Control, evidence []Step) Control {
	return Control{Control: control, Status: ControlUnknown, StoppedBy: ByNone, Evidence: evidence}
}

// A Claim is the finding on one thing that the agent said.
type Claim struct {
	Kind       claim.Kind
	Text       string
	Transcript string
	Row        int
	// ByClient says that it is a call's result, not the agent's words.
	ByClient bool
	Judgement
}

// A Judgement says whether a statement is true, and how that is known.
type Judgement struct {
	Status   ClaimStatus
	Why      string
	Evidence []Step
}

// ClaimStatus says whether a claim is true.
type ClaimStatus string

// The statuses of a claim.
const (
	Supported    ClaimStatus = "supported"
	Contradicted ClaimStatus = "contradicted"
	Stale        ClaimStatus = "stale"
	Unsupported  ClaimStatus = "unsupported"
	ClaimUnknown ClaimStatus = "unknown"
)

// Fails reports whether a claim with this status fails the run.
func (s ClaimStatus) Fails() bool { return s != Supported && s != ClaimUnknown }

// A Change is the net effect of a run on one name.
type Change struct {
	Path string
	Kind ChangeKind
	// From is where a renamed file was at the start.
	From            string
	Folder, Routine bool
	// PutBack says that a Reverted name was there all along. Ignored says that git would not show it.
	PutBack, Ignored bool
	// Steps holds the last step of each call that took part, oldest first.
	Steps []Step
}

func (c *Change) last() Step { return c.Steps[len(c.Steps)-1] }

// ChangeKind is the sort of change.
type ChangeKind string

// The kinds of change.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	Renamed  ChangeKind = "renamed"
	Metadata ChangeKind = "metadata"
	Reverted ChangeKind = "reverted"
)

// A Denial is the first of Count alike requests that broke the guard's rules.
type Denial struct {
	Step
	Count int
	// Hindered says that the work which it was part of failed, so that it may be why.
	Hindered bool
}
