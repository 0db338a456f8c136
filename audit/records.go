package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
)

// formatVersion is the one that is written. Every earlier one is read too.
const formatVersion = 2

type kind string

const (
	kindEvent    kind = "" // Nearly every line is one, so it goes unsaid.
	kindStart    kind = "start"
	kindProcess  kind = "process"
	kindResult   kind = "result"
	kindBefore   kind = "before"
	kindAfter    kind = "after"
	kindFile     kind = "file"
	kindLeftover kind = "leftover"
	kindWarning  kind = "warning"
	kindForget   kind = "forget"
	kindOverflow kind = "overflow"
	kindCheck    kind = "check"
	kindRule     kind = "rule"
	kindScan     kind = "scan"
	kindSeal     kind = "seal"

	kindTerminated kind = "terminated"
)

// A record is one line of the log. Its Kind says which group of fields is in use.
type record struct {
	lineHead
	startFields
	processFields
	eventFields
	resultFields
	stateFields
	fileFields
	leftoverFields
	warningFields
	forgetFields
	overflowFields
	checkFields
	addedRuleFields
	terminationFields
	scanFields
	sealFields
}

type lineHead struct {
	Seq  uint64    `json:"seq"`
	Time timestamp `json:"time"`
	Kind kind      `json:"kind,omitempty"`
}

type startFields struct {
	Version    int             `json:"version,omitempty"`
	Run        string          `json:"run,omitempty"`
	Dir        escape.String   `json:"dir,omitempty"`
	Mountpoint escape.String   `json:"mountpoint,omitempty"`
	Roots      []rootFields    `json:"roots,omitempty"`
	Tier       Tier            `json:"tier,omitempty"`
	Command    []escape.String `json:"command,omitempty"`
	Rules      []ruleFields    `json:"rules,omitempty"`
	Require    []escape.String `json:"require,omitempty"`
	Observe    bool            `json:"observe,omitempty"`
	NoProtect  bool            `json:"no_protect,omitempty"`
	Outside    []escape.String `json:"outside,omitempty"`
	Hidden     []escape.String `json:"hidden,omitempty"`
	Landlock   int             `json:"landlock,omitempty"`
	MaxLog     int64           `json:"max_log,omitempty"`
	Limits     []escape.String `json:"limits,omitempty"`
	Warnings   []escape.String `json:"warnings,omitempty"`
}

type processFields struct {
	PID    int             `json:"pid,omitempty"`
	SID    int             `json:"sid,omitempty"`
	Parent uint64          `json:"parent,omitempty"`
	Exe    escape.String   `json:"exe,omitempty"`
	Argv   []escape.String `json:"argv,omitempty"`
	Call   escape.String   `json:"call,omitempty"`

	Conversation escape.String   `json:"conversation,omitempty"`
	Homes        []escape.String `json:"homes,omitempty"`
	Outsider     bool            `json:"outsider,omitempty"`
}

type eventFields struct {
	Op       Op              `json:"op,omitempty"`
	Path     escape.String   `json:"path,omitempty"`
	To       escape.String   `json:"to,omitempty"`
	Detail   escape.String   `json:"detail,omitempty"`
	Aliases  []escape.String `json:"aliases,omitempty"`
	Folder   bool            `json:"folder,omitempty"`
	Replaces bool            `json:"replaces,omitempty"`
	Exchange bool            `json:"exchange,omitempty"`
	Change   bool            `json:"change,omitempty"`
	Open     uint64          `json:"open,omitempty"`
	Staged   bool            `json:"staged,omitempty"`
	ToStaged bool            `json:"to_staged,omitempty"`
	Purpose  Purpose         `json:"purpose,omitempty"`
	Target   escape.String   `json:"target,omitempty"`
	Decision Decision        `json:"decision,omitempty"`
	Rule     escape.String   `json:"rule,omitempty"`
	Refused  escape.String   `json:"refused,omitempty"`
	Routine  bool            `json:"routine,omitempty"`
	Process  uint64          `json:"proc,omitempty"`
	Count    int             `json:"count,omitempty"`
	First    timestamp       `json:"first,omitzero"`
	Last     timestamp       `json:"last,omitzero"`
}

type resultFields struct {
	Of    uint64 `json:"of,omitempty"`
	Error string `json:"error,omitempty"`
}

type fileFields struct {
	Name   escape.String `json:"name,omitempty"`
	SHA256 string        `json:"sha256,omitempty"`
}

type leftoverFields struct {
	Left escape.String `json:"left,omitempty"`
	Kept escape.String `json:"kept,omitempty"`
}

type warningFields struct {
	Text escape.String `json:"text,omitempty"`
}

func warningOf(text string) warningFields { return warningFields{Text: escape.String(text)} }

type sealFields struct {
	Exit *int `json:"exit,omitempty"`
}

// escaped and unescaped convert a list of texts to and from the form that the log can hold any bytes in.
func escaped(texts []string) []escape.String   { return escape.Convert[escape.String](texts) }
func unescaped(texts []escape.String) []string { return escape.Convert[string](texts) }

func startFieldsOf(h Header) startFields {
	fields := startFields{
		Version: formatVersion, Run: h.ID, Dir: escape.String(h.Dir), Mountpoint: escape.String(h.Mountpoint),
		Roots: rootFieldsOf(h), Tier: h.Tier, Command: escaped(h.Command), Require: escaped(h.Requirements),
		Observe: h.Observe, NoProtect: h.NoProtect, Outside: escaped(h.Outside), Hidden: escaped(h.Hidden),
		Landlock: h.Landlock, MaxLog: h.MaxLog, Limits: escaped(h.Limits), Warnings: escaped(h.Warnings),
	}
	for _, r := range h.Rules {
		fields.Rules = append(fields.Rules, ruleFieldsOf(r))
	}
	return fields
}

func (r *record) header() Header {
	h := Header{
		ID: r.Run, Started: time.Time(r.Time), Dir: string(r.Dir), Mountpoint: string(r.Mountpoint),
		Roots: r.roots(), Tier: r.Tier, Command: unescaped(r.Command), Requirements: unescaped(r.Require),
		Observe: r.Observe, NoProtect: r.NoProtect, Outside: unescaped(r.Outside), Hidden: unescaped(r.Hidden),
		Landlock: r.Landlock, MaxLog: r.MaxLog, Limits: unescaped(r.Limits), Warnings: unescaped(r.Warnings),
	}
	for _, rule := range r.Rules {
		h.Rules = append(h.Rules, rule.rule())
	}
	return h
}

func processFieldsOf(p *Process, parent uint64) processFields {
	return processFields{
		PID: p.PID, SID: p.SID, Parent: parent, Exe: escape.String(p.Exe), Argv: escaped(p.Argv),
		Call: escape.String(p.Call), Conversation: escape.String(p.Conversation), Homes: escaped(p.Homes),
		Outsider: p.Outsider,
	}
}

func (r *record) process(parent *Process) *Process {
	return &Process{
		PID: r.PID, SID: r.SID, Parent: parent, Exe: string(r.Exe), Argv: unescaped(r.Argv),
		Call: string(r.Call), Conversation: string(r.Conversation), Homes: unescaped(r.Homes), Outsider: r.Outsider,
	}
}

// eventFieldsOf leaves the rule and the process to its caller.
func eventFieldsOf(e Event) eventFields {
	return eventFields{
		Op: e.Op, Path: escape.String(e.Path), To: escape.String(e.To), Detail: escape.String(e.DetailText()),
		Aliases: escaped(e.Aliases), Folder: e.Folder, Replaces: e.Replaces, Exchange: e.Exchange,
		Change: e.Change, Open: e.Open, Decision: e.Decision, Refused: escape.String(e.Refused), Routine: e.Routine,
		Staged: e.Staged, ToStaged: e.ToStaged, Purpose: e.Purpose, Target: escape.String(e.Target),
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
	isBadAlias := func(alias escape.String) bool { return isMalformed(h.relative(alias)) }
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
		Seq: r.Seq, Time: time.Time(cmp.Or(r.First, r.Time)), Repeats: max(r.Count-1, 0), Last: time.Time(r.Last),
		Op: r.Op, Path: string(r.Path), To: string(r.To), Process: process,
		Aliases: unescaped(r.Aliases), Folder: r.Folder, Replaces: r.Replaces, Exchange: r.Exchange,
		Change: r.Change, Open: r.Open, Decision: r.Decision, Refused: string(r.Refused), Routine: r.Routine,
		Staged: r.Staged, ToStaged: r.ToStaged, Purpose: r.Purpose, Target: string(r.Target),
	}
	e.setWhy(string(r.Rule))
	e.setDetailText(string(r.Detail))
	return e
}
