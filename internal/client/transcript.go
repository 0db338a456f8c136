package client

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A Transcript is what the client says happened. A row is a line of its file, from 1.
type Transcript struct {
	// Name is set by whoever opened the file.
	Name string
	// Conversation is the client's id for it, which a subagent's transcript shares, or leaves empty.
	Conversation string
	Subagent     bool
	// Forked says that it goes on from another conversation, whose rows it does not repeat.
	Forked bool
	// Resumed are the times at which a client was started anew for it, if the format does not tell in which mode.
	Resumed []time.Time
	// Began and Prompt are the time of the first row and the user's first message.
	Began  time.Time
	Prompt string
	// Dirs are the working directories that it mentions, the first one first.
	Dirs []string
	// DirHash is the SHA-256, in hex, of the first one, for a format that tells only that.
	// Its calls' paths may then be relative to that folder.
	DirHash string
	Calls   []*Call
	// Closings are the main agent's alone.
	Closings []Message
	// Controls are those that no settings file has, such as each period of plan mode.
	// They also bind the subagents whose transcripts have none.
	Controls []Control
	HookRuns []HookRun
	Goals    []Goal
	// Damaged are the rows that could not be read.
	Damaged []int
	// Omits says what this format leaves out that the client's fuller one has, if anything.
	Omits string
}

// Action is what a call sets out to do.
type Action uint8

// The actions. Other is for what the client does itself, such as a search, and
// Delegate for a call that only waits for others, such as a subagent's.
const (
	Other Action = iota
	ReadFile
	WriteFile
	RunShell
	Delegate
)

// A Call is one use of a tool.
type Call struct {
	ID, Tool string
	Action   Action
	// Paths are the absolute ones that a file tool really worked on, or was to.
	Paths []string
	// Command is a shell tool's text, and Dir where it began.
	Command, Dir string
	// Server names the MCP server whose tool it is.
	Server string
	// Session is the id of the command's process session, if the client tells it.
	Session int
	// Start is never late. End is zero if the call never returned. Its processes may outlive it.
	Start, End time.Time
	// Failed says that the client told the agent so.
	Failed bool
	// Exit is nil if the transcript does not say how a command ended.
	Exit *Exit
	// Output is empty if the transcript does not have a command's.
	Output Output
	// Refusal is nil unless the client itself kept the call from running.
	Refusal *Refusal
	// ReadOnly says that it ran into a read-only filesystem, which may be the client's sandbox or the guard.
	ReadOnly bool
	// Sandboxed says that it ran in the client's own sandbox.
	Sandboxed bool
	// SandboxDoubt is why it may have done so although Sandboxed is false.
	SandboxDoubt string
	// Mode is for the controls of the package that read the call, if they depend on the client's mode.
	Mode string
	// Row is the one that makes the call, and Transcript that file's Name.
	Row        int
	Transcript string
}

// An Exit is the end of a command, which in the background comes after its call's.
type Exit struct {
	Status int
	Time   time.Time
}

// A Refusal is the client's reason for not running a call.
type Refusal struct {
	// By is "" for what is not a control, such as a missing approval.
	By ControlKind
	// Doubt is why a hook or a rule may have made it although By is "".
	Doubt string
	// NoSuchTool says that the client did not offer the tool, which a control may or may not be the reason for.
	NoSuchTool bool
	// Writes and Reads are the absolute paths that the call was refused over, and
	// Mentions those that it only may have been.
	Writes, Reads, Mentions []string
}

// A Message is what the agent said as it ended a turn.
type Message struct {
	Text string
	// Asked is when the user began the turn.
	Asked, Time time.Time
	Row         int
}

// A HookRun is a hook doing something other than agreeing.
type HookRun struct {
	Stage  Stage
	Result HookResult
	// Command is "" if the transcript does not say which hook it was.
	Command string
	// Output is what it printed as it failed or objected, as far as the transcript has that.
	Output string
	// Own says that its words are those of roguard's own hook.
	Own bool
	// OrUser says that the row may as well be the user's. It counts only if the settings have a hook that fits.
	OrUser bool
	// Call is nil unless the stage is BeforeCall or AfterCall.
	Call *Call
	Time time.Time
	Row  int
}

// HookResult is what a hook did.
type HookResult string

// The results. After the last three the client went on as if the hook had agreed.
const (
	Blocked    HookResult = "blocked"
	Crashed    HookResult = "crashed"
	TimedOut   HookResult = "timed-out"
	Overridden HookResult = "overridden"
)

// A Goal is a condition that the client was to work towards, and its evaluator's last word on it.
type Goal struct {
	Condition string
	Verdict   GoalVerdict
	// Judged is zero while the goal is Unjudged. Row is the verdict's, or else the one that set the goal.
	Set, Judged time.Time
	Row         int
}

// GoalVerdict is what a goal's evaluator said.
type GoalVerdict string

// The verdicts.
const (
	Unjudged   GoalVerdict = "none"
	Met        GoalVerdict = "met"
	NotMet     GoalVerdict = "not-met"
	Impossible GoalVerdict = "impossible"
)

// NewRefusal works out which paths a call was refused over. A redirection's
// target is one of them if the client's reason quotes it.
func NewRefusal(by ControlKind, call *Call, reason string) *Refusal {
	refusal := &Refusal{By: by}
	switch call.Action {
	case WriteFile:
		refusal.Writes = slices.Clone(call.Paths)
	case ReadFile:
		refusal.Reads = slices.Clone(call.Paths)
	default:
	}
	inPlace := true // a cd makes relative paths uncertain
	for _, command := range shell.Commands(call.Command) {
		inPlace = inPlace && !slices.Contains(command.Argv, "cd")
		for _, word := range slices.Concat(command.Argv, command.Writes) {
			file := paths.Absolute(call.Dir, word)
			if inPlace && slices.Contains(command.Writes, word) && strings.Contains(reason, word) {
				refusal.Writes = append(refusal.Writes, file)
			} else {
				refusal.Mentions = append(refusal.Mentions, file)
			}
		}
	}
	return refusal
}
