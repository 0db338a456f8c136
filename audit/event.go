// Package audit writes and reads the record of a run: a folder that holds a
// hash-chained log and the files that the log vouches for. docs/log-format.md
// is the specification.
package audit

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json"
)

// Op is what a process asked of the filesystem.
type Op string

// The operations. OpRead, OpExec and OpWrite are opens.
const (
	OpRead     Op = "read"
	OpExec     Op = "exec"
	OpWrite    Op = "write"
	OpCreate   Op = "create"
	OpMkdir    Op = "mkdir"
	OpRemove   Op = "remove"
	OpRename   Op = "rename"
	OpLink     Op = "link"
	OpSymlink  Op = "symlink"
	OpTruncate Op = "truncate"
	OpSetattr  Op = "setattr"
	OpXattr    Op = "xattr"
	OpMknod    Op = "mknod"
)

// Reads reports whether op only reads.
func (op Op) Reads() bool { return op == OpRead || op == OpExec }

// Decision is the gate's answer.
type Decision string

// The decisions. WouldDeny is a refusal that was only observed: the operation went ahead.
const (
	Allow     Decision = "allow"
	Deny      Decision = "deny"
	WouldDeny Decision = "would-deny"
)

// Purpose is what a tool made a name for, other than to keep it.
type Purpose string

// The purposes.
const (
	// Temporary is a sibling that serves the saving of another name.
	Temporary Purpose = "temporary"
	// Placeholder is an empty file or folder that a sandbox mounts something on.
	Placeholder Purpose = "placeholder"
	// Checkout is a name that is made to fill a new worktree, or that is moved or removed with a whole one.
	Checkout Purpose = "checkout"
)

// An Event is one request that passed the gate, or several identical ones. Root says how its paths are named.
type Event struct {
	Seq  uint64
	Time time.Time
	// Repeats is how many identical requests the event stands for besides the
	// first. If there are any, Last is the time of the last. A reader sets both.
	Repeats int
	Last    time.Time
	Op      Op
	Path    string
	// To is the new name of a rename or link.
	To     string
	Detail Detail
	// LinkTarget is what a new symbolic link points to.
	LinkTarget string
	// Xattr names the extended attribute that is read or changed.
	Xattr string
	// Interim is the name beside To that a staged file has for a moment as it enters the tree.
	Interim string
	// Aliases are the file's other hard links, which change with it.
	Aliases []string
	// Folder says that Path is a folder.
	Folder bool
	// Replaces says that To existed, and Exchange that the two names trade places.
	Replaces, Exchange bool
	// Change says that the request alters the tree if it goes through. Opening
	// a file to write does not; the first write through that open is a further
	// event, whose Open is the Seq of the first. So are some of the later writes.
	Change bool
	Open   uint64
	// Staged says that Path exists for the mount's users alone, not in the real
	// tree, and ToStaged says that of To.
	Staged, ToStaged bool
	// Purpose is set if Path is a tool's own. Target is the path that a Temporary
	// is for, if that is known.
	Purpose Purpose
	Target  string

	Decision Decision
	// Rule is the one that decided, unless there is a Reason.
	Rule Rule
	// Reason says in words why the request was decided without a rule, as when its file cannot be saved first.
	Reason string
	// Refused is the name that broke Rule, if that is not Path.
	Refused string
	// Key is the setting for which a change to a config of git's was refused.
	Key string
	// Routine marks the housekeeping of ordinary tools.
	Routine bool
	// Process is nil if the caller is unknown.
	Process *Process

	// Error is the errno name with which a change failed after the gate let it through.
	Error string
	// Unconfirmed says that the log ends before it tells whether the change worked.
	Unconfirmed bool
}

// Changed reports whether the event altered the tree, or may have.
func (e Event) Changed() bool { return e.goesAhead() && e.Error == "" }

// IsHousekeeping reports whether the event is a client keeping its own state. That is neither saved nor undone.
func (e Event) IsHousekeeping() bool { return e.Rule.Kind == RuleState && e.Decision == Allow }

func (e Event) goesAhead() bool { return e.Change && e.Decision != Deny }

// A Process is one program image: a process that calls exec becomes another Process.
type Process struct {
	// PID and SID are the ids as the guarded command sees them.
	PID, SID int
	// Exe and Argv are empty if they could not be read. A process can forge Argv, but not Exe.
	Exe  string
	Argv []string
	// Call is the client's id for the tool call, if the environment named one.
	Call string
	// Conversation is the client's id for it, if the environment named one. Homes are the
	// folders in which a client would keep its files, where they differ from roguard's own.
	Conversation string
	Homes        []string
	// Outsider says that it is not the wrapped command or a descendant, where the mount lets others in.
	Outsider bool
	Parent   *Process
	// Actor is known only during the run.
	Actor Actor

	// Guarded by the lock of the one Writer that the Process is given to.
	seq uint64
}

// MarshalJSON returns the object that `roguard log --json` prints.
func (e Event) MarshalJSON() ([]byte, error) {
	process := cmp.Or(e.Process, &Process{})
	fields := eventFieldsOf(&e)
	if e.Repeats > 0 {
		fields.Last = e.Last
	}
	return json.Marshal(&eventJSON{
		lineHead: lineHead{Seq: e.Seq, Time: e.Time}, eventFields: fields,
		Rule: e.Why(), To: e.To, Change: e.Changed(), Count: e.Repeats + 1, Error: e.Error, Unconfirmed: e.Unconfirmed,
		PID: process.PID, SID: process.SID, Exe: process.Exe, Argv: process.Argv, Call: process.Call,
	}, logJSON)
}

// eventJSON is an event's line with its process and result. Some fields are repeated so that they are always present.
type eventJSON struct {
	lineHead
	eventFields
	Rule        string   `json:"rule"`
	To          string   `json:"to"`
	Change      bool     `json:"change"`
	Count       int      `json:"count"`
	Error       string   `json:"error,omitempty"`
	Unconfirmed bool     `json:"unconfirmed,omitempty"`
	PID         int      `json:"pid"`
	SID         int      `json:"sid"`
	Exe         string   `json:"exe"`
	Argv        []string `json:"argv"`
	Call        string   `json:"call,omitempty"`
}

// Detail tells apart the requests that share an Op.
type Detail string

// The details.
const (
	// DetailMode and DetailOwner are what an OpSetattr sets.
	DetailMode  Detail = "mode"
	DetailOwner Detail = "owner"
	// DetailTimes is a change to a file's times alone. Truncating a file to the size that it has is one.
	DetailTimes Detail = "times"
	// DetailAgain is a write through an open that the log already has a change for.
	DetailAgain Detail = "again"
	// DetailUnchanged is the rename of a staged file that was dropped, since its target had the same bytes.
	// Only the logs of earlier releases have it.
	DetailUnchanged Detail = "unchanged"
)

// DetailText returns whichever of Detail, LinkTarget, Xattr and Interim is set. It is the log's field "detail".
func (e *Event) DetailText() string {
	return cmp.Or(string(e.Detail), e.LinkTarget, e.Xattr, e.Interim)
}

// setDetailText is the inverse of DetailText. The event's Op and To say which field the text belongs in.
func (e *Event) setDetailText(text string) {
	switch {
	case e.Op == OpSymlink:
		e.LinkTarget = text
	case e.Op == OpXattr || e.Op == OpRead:
		e.Xattr = text
	case e.To != "" && Detail(text) != DetailUnchanged:
		e.Interim = text
	default:
		e.Detail = Detail(text)
	}
}
