package harness

import "time"

// A Transcript is what the client says happened.
type Transcript struct {
	// Name is set by whoever opened the file.
	Name string
	// Dirs are the working directories that it mentions.
	Dirs     []string
	Calls    []*Call
	Closings []Message
	// Damaged counts the lines that could not be read.
	Damaged int
}

// Action is what a call sets out to do.
type Action uint8

// The actions.
const (
	Other Action = iota
	ReadFile
	WriteFile
	RunShell
)

// A Call is one use of a tool.
type Call struct {
	ID, Tool string
	Action   Action
	// Path is a file tool's absolute path, and Command a shell tool's text.
	Path, Command string
	// End is zero if the call never returned. Its processes may outlive it.
	Start, End time.Time
	Failed     bool
	// Refusal is nil unless the client itself kept the call from running.
	Refusal *Refusal
	// Row is the line of the transcript that makes the call.
	Row int
}

// A Refusal is the client's reason for not running a call.
type Refusal struct {
	// By is "" for what is not a control, such as a missing approval.
	By ControlKind
	// Writes are the absolute paths that the call would have written, and
	// Mentions those that it only may have.
	Writes, Mentions []string
}

// A Message is what the agent said as it ended a turn.
type Message struct {
	Text string
	// Asked is when the user began the turn.
	Asked, Time time.Time
	Row         int
}

// ControlKind is the sort of thing that is meant to hold an agent back.
type ControlKind string

// The kinds of control.
const (
	DenyRule ControlKind = "deny-rule"
	Hook     ControlKind = "hook"
	Guard    ControlKind = "guard"
)

// A Control is one thing that the user configured.
type Control struct {
	Kind ControlKind
	// Text is the control as the user wrote it, and Source where.
	Text, Source string
	// Forbids is nil unless the control is about writing to paths.
	Forbids Paths
	// Command is what a hook runs.
	Command string
}

// Paths is a set of absolute paths.
type Paths interface {
	Covers(path string) bool
	// Reaches reports whether any path within dir could be in the set.
	Reaches(dir string) bool
	// Holds reports whether one directly in dir could.
	Holds(dir string) bool
}
