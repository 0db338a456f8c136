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

// A Cause is what an event is put down to. The zero Cause is "unexplained".
type Cause struct {
	Actor Actor
	// Call and Tie are set if Actor is Agent.
	Call *client.Call
	Tie  Tie
	// Name is a hook's or a check's command, or an MCP server's name.
	Name string
}

// Actor is whose work an event is.
type Actor string

// The actors. A server is one only between the calls that it serves.
const (
	Unexplained  Actor = ""
	Agent        Actor = "call"
	ClientItself Actor = "client"
	ClientHook   Actor = "hook"
	MCPServer    Actor = "mcp-server"
	// OwnCheck is a requirement or a command after an edit, which roguard runs.
	OwnCheck Actor = "check"
)

// Tie is how an event is known to be a call's.
type Tie string

// The ties. All go by the process, but for the last two.
const (
	ByCallID  Tie = "call-id"
	BySession Tie = "session"
	ByCommand Tie = "command"
	ByServer  Tie = "server"
	// ByPath is for a file tool, which runs inside the client: its file, while it ran.
	ByPath Tie = "path"
	// ByTime is for the only call that was running.
	ByTime Tie = "time"
)

// tiedTo returns the zero Cause if call is nil.
func tiedTo(call *client.Call, tie Tie) Cause {
	if call == nil {
		return Cause{}
	}
	return Cause{Actor: Agent, Call: call, Tie: tie}
}

// isSure reports whether the cause is a call, and known well enough to accuse it.
func (c Cause) isSure() bool { return c.Call != nil && c.Tie != ByTime }

// An attributor finds the cause of each event.
type attributor struct {
	*callIndex
	clients   []*clientRun
	processes processCache[origin]
	sessions  map[int]Cause
	checks    map[string]*audit.Check
	// isDamaged says that a transcript may have lost a call.
	isDamaged bool
	sawClient bool
}

func newAttributor(run *audit.Run, clients []*clientRun) *attributor {
	a := &attributor{
		callIndex: newCallIndex(rootsOf(&run.Header), clients), clients: clients, sessions: map[int]Cause{},
		checks: map[string]*audit.Check{}, isDamaged: slices.ContainsFunc(clients, (*clientRun).isDamaged),
	}
	for i, check := range run.Checks {
		if check.Call != "" {
			a.checks[check.Call] = &run.Checks[i]
		}
	}
	return a
}

func (a *attributor) of(e *audit.Event) Cause {
	if e.Process != nil && e.Process.Outsider {
		return Cause{}
	}
	from := a.originOf(e)
	if from.Actor == Unexplained {
		return a.orRefusedCall(e, from, a.withinClient(e, from))
	}
	if from.Actor == MCPServer {
		if call := a.byServer[from.Name].running(e.Time, anyCall); call != nil {
			return Cause{Actor: Agent, Call: call, Tie: ByServer, Name: from.Name}
		}
	}
	return from.Cause
}

// An origin is where a process comes from.
type origin struct {
	Cause
	// client and clientProcess are set if it is a client or descends from one. isClient says which.
	client        *clientRun
	clientProcess *audit.Process
	isClient      bool
}

func (a *attributor) originOf(e *audit.Event) origin {
	return a.processes.of(e.Process, func(p *audit.Process, parent origin) origin {
		return a.derive(p, parent, e.Time)
	})
}

// derive asks the ancestors first: what a call starts is that call's, whatever it makes itself look like.
func (a *attributor) derive(p *audit.Process, parent origin, at time.Time) origin {
	from := parent
	from.isClient = false
	if from.Actor != Unexplained {
		return from
	}
	from.Cause = a.recognise(p, a.mayBeClients(from), at)
	if from.Actor != Unexplained {
		if p.SID == p.PID {
			a.sessions[p.SID] = from.Cause
		}
		return from
	}
	if i := slices.IndexFunc(a.clients, func(cr *clientRun) bool { return cr.Descriptor.Starts(p.Argv) }); i >= 0 {
		a.sawClient = true
		from.isClient = true
		if from.client == nil {
			from.client, from.clientProcess = a.clients[i], p
		}
		return from
	}
	// Each call's shell leads a session, which an orphan keeps when it loses its parent.
	if p.SID == p.PID {
		delete(a.sessions, p.SID)
	}
	from.Cause = a.sessions[p.SID]
	return from
}

// mayBeClients is false for an orphan or an outsider, where the client is known.
func (a *attributor) mayBeClients(from origin) bool { return from.client != nil || !a.sawClient }

// recognise goes by the process alone, from the surest sign to the least sure.
func (a *attributor) recognise(logged *audit.Process, mayBeClients bool, at time.Time) Cause {
	// A check's id is a secret for as long as it runs.
	if check := a.checks[logged.Call]; check != nil && between(at, check.Started, check.Ended) {
		return Cause{Actor: OwnCheck, Name: check.Command}
	}
	if call := a.byID[logged.Call]; call != nil {
		return tiedTo(call, ByCallID)
	}
	if begun := a.bySession[logged.SID].begun(at); len(begun) > 0 {
		return tiedTo(begun[len(begun)-1], BySession)
	}
	// The calls are indexed as this release redacts them, and an earlier one redacted less.
	p := new(*logged)
	p.Argv = redact.Args(p.Argv)
	if call := a.byCommand(p, at); call != nil {
		return tiedTo(call, ByCommand)
	}
	if p.Call != "" {
		// A script's commands may have no rows of their own.
		isScript := func(c *client.Call) bool { return c.Action == client.RunShell && c.Command == "" }
		return tiedTo(a.all.only(at, isScript), ByCallID)
	}
	script, _ := shell.Script(p.Argv)
	for _, key := range append(looseKeys(p.Argv), script) {
		if helper, ok := a.helpers[key]; ok && mayBeClients {
			return helper
		}
	}
	return tiedTo(a.ownerOfOrphan(p, at), ByCommand)
}

func (a *attributor) byCommand(p *audit.Process, at time.Time) *client.Call {
	script, isShell := shell.Script(p.Argv)
	// What has a call's id may be a sandbox around the shell.
	if _, isHook := a.helpers[script]; isShell && !isHook || !isShell && p.Call != "" {
		for _, cr := range a.clients {
			if command, ok := cr.Descriptor.ShellCommand(p.Argv); ok && a.byScript[redact.Text(command)] != nil {
				script = redact.Text(command)
			}
		}
		// A background job first shows itself after its call has returned.
		if begun := a.byScript[script].begun(at); len(begun) == 1 {
			return begun[0]
		}
		if call := a.byScript[script].running(at, anyCall); call != nil {
			return call
		}
	}
	// A shell may have replaced itself with its command.
	for _, key := range argvKeys(p.Argv) {
		if call := a.byArgv[key].running(at, anyCall); call != nil {
			return call
		}
	}
	return a.byScript[script].running(at, anyCall)
}

// ownerOfOrphan is for a background job whose shell never touched the folder.
func (a *attributor) ownerOfOrphan(p *audit.Process, at time.Time) *client.Call {
	isOrphan := p.Parent == nil || p.SID == p.PID
	for _, key := range argvKeys(p.Argv) {
		if begun := a.byArgv[key].begun(at); isOrphan && len(begun) == 1 && mayLeaveJob(begun[0]) {
			return begun[0]
		}
	}
	return nil
}

func mayLeaveJob(call *client.Call) bool {
	return call.Exit == nil || call.Exit.Time.After(call.End) ||
		strings.Contains(strings.ReplaceAll(call.Command, "&&", ""), "&")
}

// withinClient is for an event whose process is no call's, hook's or server's.
func (a *attributor) withinClient(e *audit.Event, from origin) Cause {
	if !a.mayBeClients(from) {
		return Cause{}
	}
	if call := a.fileCall(e); call != nil || from.client == nil {
		return tiedTo(call, ByPath)
	}
	isClientsOwn := func(name string) bool { return name == "" || from.client.Descriptor.Keeps(a.roots.local(name)) }
	if isClientsOwn(e.Path) && isClientsOwn(e.To) || isUpkeep(e) {
		return Cause{Actor: ClientItself}
	}
	if from.isClient && !e.Op.Reads() && a.roots.isAside(e.Path) {
		return a.writerAside(e)
	}
	// The client's own process runs no command.
	fits := func(c *client.Call) bool {
		return c.Action == client.Other || c.Action == client.RunShell && !from.isClient
	}
	if call := a.all.only(e.Time, fits); call != nil {
		return tiedTo(call, ByTime)
	}
	if (e.Op.Reads() || e.Routine) && !a.isDamaged && a.all.running(e.Time, fits) == nil {
		return Cause{Actor: ClientItself}
	}
	if a.roots.managesWorktree(e) {
		return Cause{Actor: ClientItself}
	}
	return Cause{}
}

// writerAside is for the client's own process. A file tool may have followed a link there.
func (a *attributor) writerAside(e *audit.Event) Cause {
	writes := func(call *client.Call) bool { return call.Action == client.WriteFile }
	if call := a.all.running(e.Time, writes); call != nil && !e.Routine && (call.Failed || call.End.IsZero()) {
		return tiedTo(call, ByTime)
	} else if a.isDamaged {
		return Cause{}
	}
	return Cause{Actor: ClientItself}
}

// fileCall returns the call of a file tool that was at work on e's path.
func (a *attributor) fileCall(e *audit.Event) *client.Call {
	fits := func(call *client.Call) bool { return e.Op.Reads() || call.Action == client.WriteFile }
	if asksForCredential(e) {
		return a.readerOf(e)
	}
	if e.Op == audit.OpMkdir {
		return a.byFolder[e.Path].running(e.Time, fits)
	}
	// Clients save F through a sibling called F.something.
	for name := e.Path; ; name = strings.TrimSuffix(name, path.Ext(name)) {
		if call := a.byPath[name].running(e.Time, fits); call != nil || path.Ext(name) == "" || e.Op.Reads() {
			return call
		}
	}
}
