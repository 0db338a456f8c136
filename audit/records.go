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
	kindEvent    kind = "" // nearly every line, so it goes unsaid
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
	Seq  uint64 `json:"seq"`
	Time stamp  `json:"time"`
	Kind kind   `json:"kind,omitempty"`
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
	First    stamp           `json:"first,omitzero"`
	Last     stamp           `json:"last,omitzero"`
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

func warningOf(text string) warningFields { return warningFields{escape.String(text)} }

type sealFields struct {
	Exit *int `json:"exit,omitempty"`
}

func startFieldsOf(h Header) startFields {
	fields := startFields{
		Version: formatVersion, Run: h.ID, Dir: escape.String(h.Dir), Mountpoint: escape.String(h.Mountpoint),
		Tier: h.Tier, Command: escape.Convert[escape.String](h.Command), Observe: h.Observe, NoProtect: h.NoProtect, MaxLog: h.MaxLog,
		Limits: escape.Convert[escape.String](h.Limits), Warnings: escape.Convert[escape.String](h.Warnings),
		Outside: escape.Convert[escape.String](h.Outside), Hidden: escape.Convert[escape.String](h.Hidden), Landlock: h.Landlock,
		Require: escape.Convert[escape.String](h.Requirements), Roots: rootFieldsOf(h),
	}
	for _, r := range h.Rules {
		fields.Rules = append(fields.Rules, ruleFieldsOf(r))
	}
	return fields
}

func (r *record) header() Header {
	h := Header{
		ID: r.Run, Started: time.Time(r.Time), Dir: string(r.Dir), Mountpoint: string(r.Mountpoint),
		Tier: r.Tier, Command: escape.Convert[string](r.Command), Observe: r.Observe, NoProtect: r.NoProtect, MaxLog: r.MaxLog,
		Limits: escape.Convert[string](r.Limits), Warnings: escape.Convert[string](r.Warnings),
		Outside: escape.Convert[string](r.Outside), Hidden: escape.Convert[string](r.Hidden), Landlock: r.Landlock,
		Requirements: escape.Convert[string](r.Require), Roots: r.roots(),
	}
	for _, rule := range r.Rules {
		h.Rules = append(h.Rules, rule.rule())
	}
	return h
}

func processFieldsOf(p *Process, parent uint64) processFields {
	return processFields{
		p.PID, p.SID, parent, escape.String(p.Exe), escape.Convert[escape.String](p.Argv), escape.String(p.Call),
		escape.String(p.Conversation), escape.Convert[escape.String](p.Homes), p.Outsider,
	}
}

func (r *record) process(parent *Process) *Process {
	return &Process{
		PID: r.PID, SID: r.SID, Exe: string(r.Exe), Argv: escape.Convert[string](r.Argv), Call: string(r.Call),
		Conversation: string(r.Conversation), Homes: escape.Convert[string](r.Homes), Outsider: r.Outsider, Parent: parent,
	}
}

// eventFieldsOf leaves the rule and the process to its caller.
func eventFieldsOf(e Event) eventFields {
	return eventFields{
		Op: e.Op, Path: escape.String(e.Path), To: escape.String(e.To), Detail: escape.String(e.DetailText()),
		Aliases: escape.Convert[escape.String](e.Aliases), Folder: e.Folder, Replaces: e.Replaces, Exchange: e.Exchange,
		Change: e.Change, Open: e.Open, Decision: e.Decision,
		Refused: escape.String(e.Refused), Routine: e.Routine,
		Staged: e.Staged, ToStaged: e.ToStaged, Purpose: e.Purpose, Target: escape.String(e.Target),
	}
}

// isPossible lets readers rely on an event's paths, even in a damaged log.
func (r *record) isPossible(h *Header) bool {
	name, to := h.relativeTo(r.Path), h.relativeTo(r.To)
	isStrayAlias := func(alias escape.String) bool { return isStray(h.relativeTo(alias)) }
	if r.Count < 0 || isStray(name) || slices.ContainsFunc(r.Aliases, isStrayAlias) {
		return false
	}
	switch r.Op {
	case OpRead, OpExec, OpWrite, OpTruncate, OpSetattr, OpXattr:
		return true
	case OpRename, OpLink:
		return name != "." && to != "." && !isStray(to)
	default:
		return r.Op != "" && name != "."
	}
}

// isStray is true of a path that is not clean, or not within its root.
func isStray(name escape.String) bool {
	for part := range strings.SplitSeq(string(name), "/") {
		if part == "" || part == "." || part == ".." {
			return name != "."
		}
	}
	return false
}

func (r *record) event(process *Process) Event {
	e := Event{
		Seq: r.Seq, Time: time.Time(cmp.Or(r.First, r.Time)), Repeats: max(r.Count-1, 0), Last: time.Time(r.Last),
		Op: r.Op, Path: string(r.Path), To: string(r.To),
		Aliases: escape.Convert[string](r.Aliases), Folder: r.Folder, Replaces: r.Replaces, Exchange: r.Exchange,
		Change: r.Change, Open: r.Open, Decision: r.Decision,
		Refused: string(r.Refused), Routine: r.Routine, Process: process,
		Staged: r.Staged, ToStaged: r.ToStaged, Purpose: r.Purpose, Target: string(r.Target),
	}
	e.Rule, e.Reason = parseWhy(string(r.Rule))
	e.setDetailText(string(r.Detail))
	return e
}
