package crosscheck

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// ties finds the cause of each event.
type ties struct {
	*callIndex
	processes memo[origin]
	sessions  map[int]Cause
	checks    map[string]*audit.Check
	sawClient bool
}

func newTies(run audit.Run, sides []*side) *ties {
	t := &ties{callIndex: newCallIndex(run.Header, sides), sessions: map[int]Cause{}, checks: map[string]*audit.Check{}}
	for i, check := range run.Checks {
		if check.Call != "" {
			t.checks[check.Call] = &run.Checks[i]
		}
	}
	return t
}

// An origin is where a process comes from.
type origin struct {
	Cause
	// side and client are set if it is a client or descends from one. isClient says which.
	side     *side
	client   *audit.Process
	isClient bool
}

func (t *ties) originOf(e *audit.Event) origin {
	return t.processes.of(e.Process, func(p *audit.Process, parent origin) origin { return t.trace(p, parent, e.Time) })
}

func (t *ties) causeOf(e *audit.Event) Cause {
	if e.Process != nil && e.Process.Outsider {
		return Cause{}
	}
	from := t.originOf(e)
	cause := from.Cause
	switch from.Actor {
	case MCPServer:
		if call := t.byServer[from.Name].running(e.Time, anyCall); call != nil {
			cause = Cause{Actor: Agent, Call: call, Tie: ByServer, Name: from.Name}
		}
	case Unexplained:
		cause = t.withinClient(e, from)
	default:
	}
	return cause
}

// trace asks the ancestors first: what a call starts is that call's, whatever it makes itself look like.
func (t *ties) trace(p *audit.Process, parent origin, at time.Time) origin {
	from := origin{Cause: parent.Cause, side: parent.side, client: parent.client}
	if from.Actor != Unexplained {
		return from
	}
	if from.Cause = t.recognise(p, t.mayBeClients(from), at); from.Actor != Unexplained {
		if p.SID == p.PID {
			t.sessions[p.SID] = from.Cause
		}
		return from
	}
	if i := slices.IndexFunc(t.sides, func(s *side) bool { return s.Descriptor.Starts(p.Argv) }); i >= 0 {
		if from.isClient, t.sawClient = true, true; from.client == nil {
			from.side, from.client = t.sides[i], p
		}
		return from
	}
	// Each call's shell leads a session, which an orphan keeps when it loses its parent.
	if p.SID == p.PID {
		delete(t.sessions, p.SID)
	}
	from.Cause = t.sessions[p.SID]
	return from
}

// mayBeClients is false for an orphan or an outsider, where the client is known.
func (t *ties) mayBeClients(from origin) bool { return from.client != nil || !t.sawClient }

func (t *ties) recognise(p *audit.Process, mayBeClients bool, at time.Time) Cause {
	// A check's id is a secret for as long as it runs.
	if check := t.checks[p.Call]; check != nil && between(at, check.Started, check.Ended) {
		return Cause{Actor: OwnCheck, Name: check.Command}
	}
	if call := t.byID[p.Call]; call != nil {
		return Cause{Actor: Agent, Call: call, Tie: ByCallID}
	}
	if begun := t.bySession[p.SID].begun(at); len(begun) > 0 {
		return Cause{Actor: Agent, Call: begun[len(begun)-1], Tie: BySession}
	}
	p = maskedAnew(p)
	if call := t.byCommand(p, at); call != nil {
		return Cause{Actor: Agent, Call: call, Tie: ByCommand}
	}
	if p.Call != "" {
		// A script's commands may have no rows of their own.
		if call := t.all.alone(at, func(c *client.Call) bool { return c.Action == client.RunShell && c.Command == "" }); call != nil {
			return Cause{Actor: Agent, Call: call, Tie: ByCallID}
		}
		return Cause{}
	}
	script, _ := shell.Script(p.Argv)
	for _, key := range append(looseKeys(p.Argv), script) {
		if helper, ok := t.helpers[key]; ok && mayBeClients {
			return helper
		}
	}
	return t.orphanOf(p, at)
}

func (t *ties) byCommand(p *audit.Process, at time.Time) *client.Call {
	script, isShell := shell.Script(p.Argv)
	// What has a call's id may be a sandbox around the shell.
	if _, isHook := t.helpers[script]; isShell && !isHook || !isShell && p.Call != "" {
		for _, s := range t.sides {
			if command, ok := s.Descriptor.ShellCommand(p.Argv); ok && t.byScript[redact.Mask(command)] != nil {
				script = redact.Mask(command)
			}
		}
		if call := t.byScript[script].starter(at); call != nil {
			return call
		}
	}
	// A shell may have replaced itself with its command.
	for _, key := range argvKeys(p.Argv) {
		if call := t.byArgv[key].running(at, anyCall); call != nil {
			return call
		}
	}
	return t.byScript[script].running(at, anyCall)
}

// orphanOf ties a background job whose shell never touched the folder.
func (t *ties) orphanOf(p *audit.Process, at time.Time) Cause {
	for _, key := range argvKeys(p.Argv) {
		if begun := t.byArgv[key].begun(at); len(begun) == 1 && outlives(begun[0]) && (p.Parent == nil || p.SID == p.PID) {
			return Cause{Actor: Agent, Call: begun[0], Tie: ByCommand}
		}
	}
	return Cause{}
}

// outlives reports whether call may have left something running.
func outlives(call *client.Call) bool {
	return call.Exit == nil || call.Exit.Time.After(call.End) || strings.Contains(strings.ReplaceAll(call.Command, "&&", ""), "&")
}

// withinClient is for an event whose process is no call's, hook's or server's.
func (t *ties) withinClient(e *audit.Event, from origin) Cause {
	if !t.mayBeClients(from) {
		return Cause{}
	}
	if call := t.fileCall(e); call != nil {
		return Cause{Actor: Agent, Call: call, Tie: ByPath}
	}
	if from.client == nil {
		return Cause{}
	}
	if !slices.ContainsFunc([]string{e.Path, e.To}, func(name string) bool { return name != "" && !from.side.Descriptor.Keeps(name) }) {
		return Cause{Actor: ClientItself}
	}
	// The client's own process runs no command.
	fits := func(c *client.Call) bool {
		return c.Action == client.Other || c.Action == client.RunShell && !from.isClient
	}
	if call := t.all.alone(e.Time, fits); call != nil {
		return Cause{Actor: Agent, Call: call, Tie: ByTime}
	}
	if (e.Op.Reads() || e.Routine) && !t.damaged && t.all.running(e.Time, fits) == nil {
		return Cause{Actor: ClientItself}
	}
	return Cause{}
}

func (t *ties) fileCall(e *audit.Event) *client.Call {
	fits := func(call *client.Call) bool { return e.Op.Reads() || call.Action == client.WriteFile }
	if e.Op == audit.OpMkdir {
		return t.byFolder[e.Path].running(e.Time, fits)
	}
	// Clients save F through a sibling called F.something.
	for name := e.Path; ; name = strings.TrimSuffix(name, path.Ext(name)) {
		if call := t.byPath[name].running(e.Time, fits); call != nil || path.Ext(name) == "" || e.Op.Reads() {
			return call
		}
	}
}
