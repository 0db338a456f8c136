package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// formatVersion is the one that is written. Every earlier one is read too.
const formatVersion = 2

type kind string

const (
	kindEvent      kind = "" // Nearly every line is one, so it goes unsaid.
	kindStart      kind = "start"
	kindProcess    kind = "process"
	kindResult     kind = "result"
	kindBefore     kind = "before"
	kindAfter      kind = "after"
	kindFile       kind = "file"
	kindLeftover   kind = "leftover"
	kindWarning    kind = "warning"
	kindForget     kind = "forget"
	kindOverflow   kind = "overflow"
	kindCheck      kind = "check"
	kindRule       kind = "rule"
	kindScan       kind = "scan"
	kindSeal       kind = "seal"
	kindTerminated kind = "terminated"
	kindExit       kind = "exit"
	kindCaches     kind = "caches"
)

// A record is one line of the log. Its Kind says which group of fields is in use.
type record struct {
	lineHead
	processFields
	eventFields
	resultFields
	stateFields
	rareFields
}

type lineHead struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	Kind kind      `json:"kind,omitempty"`
}

// rareFields has the members of all the other kinds. A line has only those of its own.
type rareFields struct {
	Version int `json:"version,omitempty"`
	Header
	Leftover
	Overflow
	Scan
	// Name and SHA256 are those of a stored file.
	Name       string       `json:"name,omitempty"`
	SHA256     string       `json:"sha256,omitempty"`
	Warning    string       `json:"text,omitempty"`
	Forgotten  []uint64     `json:"procs,omitempty"`
	Check      *Check       `json:"check,omitempty"`
	Added      *Rule        `json:"added,omitempty"`
	Terminated *Termination `json:"terminated,omitempty"`
	Exited     *Exit        `json:"exited,omitempty"`
	Caches     *Caches      `json:"caches,omitempty"`
	Exit       *int         `json:"exit,omitempty"`
	Ending     Ending       `json:"ending,omitempty"`
}

type processFields struct {
	PID          int      `json:"pid,omitempty"`
	SID          int      `json:"sid,omitempty"`
	Parent       uint64   `json:"parent,omitempty"`
	Exe          string   `json:"exe,omitempty"`
	Argv         []string `json:"argv,omitempty"`
	Call         string   `json:"call,omitempty"`
	Conversation string   `json:"conversation,omitempty"`
	Homes        []string `json:"homes,omitempty"`
	Outsider     bool     `json:"outsider,omitempty"`
}

type eventFields struct {
	Op       Op        `json:"op,omitempty"`
	Path     string    `json:"path,omitempty"`
	To       string    `json:"to,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	Aliases  []string  `json:"aliases,omitempty"`
	Folder   bool      `json:"folder,omitempty"`
	Replaces bool      `json:"replaces,omitempty"`
	Exchange bool      `json:"exchange,omitempty"`
	Change   bool      `json:"change,omitempty"`
	Open     uint64    `json:"open,omitempty"`
	Staged   bool      `json:"staged,omitempty"`
	ToStaged bool      `json:"to_staged,omitempty"`
	Purpose  Purpose   `json:"purpose,omitempty"`
	Target   string    `json:"target,omitempty"`
	Decision Decision  `json:"decision,omitempty"`
	Rule     string    `json:"rule,omitempty"`
	Refused  string    `json:"refused,omitempty"`
	Key      string    `json:"key,omitempty"`
	Routine  bool      `json:"routine,omitempty"`
	Process  uint64    `json:"proc,omitempty"`
	Count    int       `json:"count,omitempty"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
}

type resultFields struct {
	Of    uint64 `json:"of,omitempty"`
	Error string `json:"error,omitempty"`
}

func (r *record) header() Header {
	h := r.Header
	h.Started = r.Time
	if len(h.Roots) == 0 {
		h.Roots = defaultRoots(h.Dir)
	}
	return h
}

func (f *processFields) process(parent *Process) *Process {
	return &Process{
		PID: f.PID, SID: f.SID, Parent: parent, Exe: f.Exe, Argv: f.Argv,
		Call: f.Call, Conversation: f.Conversation, Homes: f.Homes, Outsider: f.Outsider,
	}
}

// eventFieldsOf leaves the rule and the process to its caller. A coalescer may keep the result.
func eventFieldsOf(e *Event) eventFields {
	return eventFields{
		Op: e.Op, Path: e.Path, To: e.To, Detail: e.DetailText(), Aliases: slices.Clone(e.Aliases),
		Folder: e.Folder, Replaces: e.Replaces, Exchange: e.Exchange, Change: e.Change, Open: e.Open,
		Staged: e.Staged, ToStaged: e.ToStaged, Purpose: e.Purpose, Target: e.Target,
		Decision: e.Decision, Refused: e.Refused, Key: e.Key, Routine: e.Routine,
	}
}

// isPossible lets readers rely on the paths of an event or a state, even in a damaged log.
func (r *record) isPossible(h *Header) bool {
	switch r.Kind {
	case kindEvent:
		return r.eventFields.isPossible(h)
	case kindBefore, kindAfter:
		return r.stateFields.isPossible(h)
	default:
		return true
	}
}

func (f *eventFields) isPossible(h *Header) bool {
	name, to := h.relative(f.Path), h.relative(f.To)
	isBadAlias := func(alias string) bool { return isMalformed(h.relative(alias)) }
	if f.Count < 0 || isMalformed(name) || slices.ContainsFunc(f.Aliases, isBadAlias) {
		return false
	}
	switch f.Op {
	case OpRead, OpExec, OpWrite, OpTruncate, OpSetattr, OpXattr:
		return true
	case OpRename, OpLink:
		return name != "." && to != "." && !isMalformed(to)
	default:
		return f.Op != "" && name != "."
	}
}

// isMalformed is true of a path that is not clean, or not within its root.
func isMalformed(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return name != "."
		}
	}
	return false
}

func (r *record) event(process *Process) Event {
	e := Event{
		Seq: r.Seq, Time: cmp.Or(r.First, r.Time), Repeats: max(r.Count-1, 0), Last: r.Last,
		Op: r.Op, Path: r.Path, To: r.To, Aliases: r.Aliases,
		Folder: r.Folder, Replaces: r.Replaces, Exchange: r.Exchange, Change: r.Change, Open: r.Open,
		Staged: r.Staged, ToStaged: r.ToStaged, Purpose: r.Purpose, Target: r.Target,
		Decision: r.Decision, Refused: r.Refused, Key: r.Key, Routine: r.Routine, Process: process,
	}
	e.setWhy(r.Rule)
	e.setDetailText(r.Detail)
	return e
}
