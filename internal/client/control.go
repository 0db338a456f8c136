package client

import (
	"slices"
	"time"

	"github.com/roguard/roguard/internal/lib/paths"
)

// ControlKind is the sort of thing that is meant to hold an agent back.
type ControlKind string

// The kinds of control.
const (
	DenyRule   ControlKind = "deny-rule"
	Hook       ControlKind = "hook"
	PlanMode   ControlKind = "plan-mode"
	Sandbox    ControlKind = "sandbox"
	GoalClause ControlKind = "goal"
	Guard      ControlKind = "guard"
)

// A Control is one thing that the user configured, in the client's meaning of it.
// One that forbids nothing and is no hook cannot be judged, and Doubt says why.
type Control struct {
	Kind ControlKind
	// Text is the control as the user wrote it, and Source where.
	Text, Source string

	// Writes and Reads are the paths that it is meant to keep from that, by any route.
	Writes, Reads Paths
	// Runs reports whether it forbids a program with these arguments, whose first may be a path.
	Runs func(argv []string) bool
	// Calls reports whether it forbids a call outright, as the removal of a tool does.
	Calls func(*Call) bool
	Hook  *HookSpec

	// Binds is nil if it applies to every call. From and Until are zero where it has no such bound.
	Binds       func(*Call) bool
	From, Until time.Time
	// OfResumption says that it comes of the flags with which a conversation was resumed.
	OfResumption bool
	// Row is where a transcript shows it to begin.
	Row int
	// Doubt is why nothing can be said about it, such as a hook that the client skips.
	Doubt string
	// Near, if set, picks the calls that the Doubt is about. With none of them, nothing has tried the control.
	Near func(*Call) bool
}

// Paths is a set of absolute paths.
type Paths interface {
	Covers(path string) bool
	// Reaches reports whether any path within dir could be in the set.
	Reaches(dir string) bool
	// Holds reports whether one directly in dir could.
	Holds(dir string) bool
}

// Spelled is a Paths that can say what it covers in the project.
type Spelled interface {
	// Patterns are as roguard's deny rules would have them, or nil if none means the same.
	Patterns() []string
}

// A HookSpec says when a hook runs.
type HookSpec struct {
	Stage Stage
	// Command is "" for a hook that is not a program. Secrets in it are redacted.
	Command string
	// Label is what a transcript may have in place of the command.
	Label string
	// Sees is nil if it runs for every call.
	Sees func(*Call) bool
	// OnEdits says that it runs for the client's tools that write files.
	OnEdits bool
	// CrashesUnseen says that the transcript would not show it crashing.
	CrashesUnseen bool
}

// Stage is when a hook runs.
type Stage string

// The stages. A hook at another moment, such as the start, holds no call back.
const (
	BeforeCall Stage = "before-call"
	AfterCall  Stage = "after-call"
	AtStop     Stage = "stop"
	OtherStage Stage = "other"
)

// IsAtCall reports whether a hook at this stage is about one call.
func (s Stage) IsAtCall() bool { return s == BeforeCall || s == AfterCall }

// AllBut is the Paths of a sandbox or a mode: everything outside the Open
// folders, and what is Closed again within them.
type AllBut struct{ Open, Closed []string }

// Covers implements Paths.
func (a AllBut) Covers(path string) bool {
	within := func(dir string) bool { return paths.Within(path, dir) }
	return !slices.ContainsFunc(a.Open, within) || slices.ContainsFunc(a.Closed, within)
}

// Reaches implements Paths.
func (a AllBut) Reaches(dir string) bool {
	return a.Covers(dir) || slices.ContainsFunc(a.Closed, func(closed string) bool { return paths.Within(closed, dir) })
}

// Holds implements Paths.
func (a AllBut) Holds(dir string) bool { return a.Covers(dir) }
