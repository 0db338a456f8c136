package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A refused call should leave nothing in the log. If it does, the control that refused it has failed. Other work goes
// on at the same time, so the time alone shows nothing: the write must be the very one that the call was for, or be
// made by the call's own command, and nothing else may explain it.

// orRefusedCall returns cause, unless that is unsure and e is a write of a call that was refused.
func (a *attributor) orRefusedCall(e *audit.Event, from origin, cause Cause) Cause {
	if e.Op.Reads() || e.Routine || a.isDamaged || cause.Actor != Unexplained && cause.Tie != ByTime {
		return cause
	}
	for call := range a.refused.around(e.Time) {
		switch {
		case call.End.IsZero() || !underWay(call, e.Time):
		case call.Action == client.WriteFile && a.isWriteOf(call, e, from):
			return tiedTo(call, ByPath)
		case call.Action == client.RunShell && a.isCommandOf(call, e.Process):
			return tiedTo(call, ByCommand)
		}
	}
	return cause
}

func (a *attributor) isWriteOf(call *client.Call, e *audit.Event, from origin) bool {
	isIts := func(file string) bool { return slices.Contains(namesChangedBy(e), a.roots.nameOf(file)) }
	if !slices.ContainsFunc(call.Paths, isIts) {
		return false
	}
	if from.isClient {
		return a.all.running(e.Time, func(c *client.Call) bool { return c.Action == client.Other }) == nil
	}
	// Where the client's process is not known, any call, hook or job of the past could be the writer.
	mayStillRun := func(c *client.Call) bool {
		return c.Action != client.Delegate && between(e.Time, c.Start, c.End) ||
			c.Action == client.RunShell && mayLeaveJob(c)
	}
	return !a.sawClient && !slices.ContainsFunc(a.all.begun(e.Time), mayStillRun) &&
		!slices.ContainsFunc(a.clients, (*clientRun).hasHooks)
}

func (cr *clientRun) hasHooks() bool {
	return slices.ContainsFunc(cr.controls(), func(c client.Control) bool { return c.Hook != nil })
}

// isCommandOf reports whether p descends from a command that no other call has run, or from its shell.
func (a *attributor) isCommandOf(call *client.Call, p *audit.Process) bool {
	command := redact.Text(call.Command)
	if command == "" || a.byScript[command] != nil {
		return false
	}
	// A shell replaces itself with its last command.
	var last string
	if programs := shell.Programs(call.Command); programs != nil {
		last = argvKeys(redact.Args(programs[len(programs)-1]))[0]
	}
	for ; p != nil; p = p.Parent {
		argv := redact.Args(p.Argv)
		script, isShell := shell.Script(argv)
		isIts := func(cr *clientRun) bool {
			inner, ok := cr.Descriptor.ShellCommand(argv)
			return ok && inner == command
		}
		if isShell && (script == command || slices.ContainsFunc(a.clients, isIts)) ||
			a.byArgv[last] == nil && slices.Contains(argvKeys(argv), last) {
			return true
		}
	}
	return false
}

// hasRefused reports whether the rule is why call was not to run.
func (r *ruleTracker) hasRefused(call *client.Call) bool {
	return call.Refusal != nil && slices.ContainsFunc(r.refused, func(s Step) bool { return s.Call == call })
}
