package proc

import (
	"bytes"
	"path"
	"slices"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A cast tells the clients and their hooks from the agent's commands. docs/clients/state.md has the rules in
// words. It goes by what a process cannot choose: who its parent is, its session, its program, and what it was
// when the gate saw it before. It is safe for concurrent use.
type cast struct {
	clients []client.Presence
	// session is the run's own. Each client starts a tool call in a new one, and there is no way back.
	session int

	mu sync.Mutex // guards the rest
	// parts outlast exec, and the death of a parent.
	parts map[int]part
	// launched has the programs of the clients so far.
	launched []string
	// crowd is the number of parts at which those of the dead are dropped.
	crowd int
}

// A standing is a process's actor, and what its children inherit.
type standing struct {
	audit.Actor
	// isTainted says that a client is, or may have been, among the process and its ancestors.
	isTainted bool
	// host is the nearest of those, if it is known. It runs program in session.
	host    *client.Presence
	program string
	session int
}

// A part is what is remembered of one process.
type part struct {
	standing
	started int64
	// inherited is its parent's standing when it was first seen.
	inherited standing
	// isSettled says that it stays a client, or a hook, whatever it runs next.
	isSettled bool
}

// A sighting is one program image.
type sighting struct {
	*audit.Process
	stat        stat
	environment []byte
	program     string
}

// Recognise has each process from now on say whether it is one of these clients, or a hook of theirs.
// It is due before the first Lookup.
func (a *ancestry) Recognise(clients []client.Presence) {
	first, _ := a.kernel.stat(max(a.init, 1)) // In a namespace of its own, the run's session is 0 too.
	a.cast = &cast{clients: clients, session: first.session, parts: map[int]part{}, crowd: maxProcesses}
}

// assign sets the actor of p, whose parent has been through it.
func (a *ancestry) assign(p *audit.Process, s stat, environment []byte) {
	c := a.cast
	if c == nil {
		return
	}
	seen := sighting{Process: p, stat: s, environment: environment, program: client.ProgramOf(p.Exe, p.Argv)}
	named := c.named(seen.program)
	if named != nil && path.IsAbs(seen.program) {
		seen.program, _ = paths.Resolve(seen.program) // One that cannot be reached is no installed client.
	}
	c.mu.Lock()
	own, isKnown := c.parts[p.PID]
	if !isKnown || own.started != s.started {
		own = part{started: s.started, inherited: c.inheritanceLocked(seen)}
	}
	if !own.isSettled {
		c.advanceLocked(&own, seen, named)
	}
	c.parts[p.PID] = own
	isCrowded := len(c.parts) >= c.crowd
	c.mu.Unlock()
	p.Actor = own.Actor
	if isCrowded {
		c.forgetDead(a.kernel)
	}
}

// named returns the client that has a program of that name, or nil.
func (c *cast) named(program string) *client.Presence {
	for i := range c.clients {
		if c.clients[i].IsProgram(program) {
			return &c.clients[i]
		}
	}
	return nil
}

func (c *cast) inheritanceLocked(seen sighting) standing {
	if seen.Parent != nil {
		if parent, isKnown := c.parts[seen.Parent.PID]; isKnown {
			return parent.standing
		}
	}
	// What a hook leaves running stays in the hook's session.
	if leader := c.parts[seen.SID]; leader.Role == audit.AsHook && seen.SID != seen.PID {
		return leader.standing
	}
	// It is the run's command, or else an orphan, which any tool call so far may have left.
	return standing{isTainted: c.launched != nil, session: c.session}
}

// advanceLocked works out what a process is, now that it runs this image.
func (c *cast) advanceLocked(own *part, seen sighting, named *client.Presence) {
	above := own.inherited
	own.standing = above
	switch {
	case above.Role == audit.AsHook, seen.isCopyOfParent():
	case c.isLaunchLocked(above, seen, named):
		own.standing = standing{
			Actor:     audit.Actor{Role: audit.AsClient, Client: named.Name},
			isTainted: true, host: named, program: seen.program, session: seen.SID,
		}
		own.isSettled = true
		if !slices.Contains(c.launched, seen.program) {
			c.launched = append(c.launched, seen.program)
		}
	case !above.isTainted:
		own.Actor = c.resembled(seen.program)
	case above.Role == audit.AsClient && isHook(above, seen):
		own.Actor = audit.Actor{Role: audit.AsHook}
		own.isSettled = true
	case above.host == nil && seen.Parent == nil && seen.SID == c.session && c.isAnyHook(seen):
		own.Actor = audit.Actor{Role: audit.AsHook} // Its client has not waited for it.
		own.isSettled = true
	default:
		own.Actor = audit.Actor{}
		// A client may run its own program to prepare a hook's start. Anything else has shown what it is.
		if seen.Argv != nil && seen.program != above.program {
			own.inherited = own.standing
		}
		if c.isInstalledLocked(seen, named) {
			own.Actor = audit.Actor{Role: audit.AsGuest, Client: named.Name}
		}
	}
}

// isLaunchLocked reports whether a process is a client that no agent has started.
func (c *cast) isLaunchLocked(above standing, seen sighting, named *client.Presence) bool {
	switch {
	case named == nil:
		return false
	case !above.isTainted:
		return true
	case seen.SID != above.session || seen.Call != "":
		return false
	case above.Role == audit.AsClient && above.host == named:
		return seen.goesBy(named)
	}
	// A wrapper of the client's name may start the real one through other programs.
	return seen.program != above.program && c.isInstalledLocked(seen, named)
}

// isInstalledLocked reports whether a process runs a client that was there before any agent was.
func (c *cast) isInstalledLocked(seen sighting, named *client.Presence) bool {
	holdsIt := func(folder string) bool { return paths.Within(seen.program, folder) }
	return named != nil && path.IsAbs(seen.program) && seen.goesBy(named) &&
		(slices.Contains(c.launched, seen.program) || slices.ContainsFunc(named.Programs, holdsIt))
}

// resembled is for what a script has started. It may only be a launcher, so a client may still follow below it.
func (c *cast) resembled(program string) audit.Actor {
	for _, one := range c.clients {
		if one.Resembles(program) {
			return audit.Actor{Role: audit.AsClient, Client: one.Name}
		}
	}
	return audit.Actor{}
}

// isHook is asked about a client's child that the gate has never seen as a command.
func isHook(above standing, seen sighting) bool {
	host := above.host
	if seen.Call != "" || host.KeepsHooksInSession && seen.SID != above.session {
		return false
	}
	return host.Variables.Plugin != "" && seen.has(host.Variables.Plugin) || seen.runsHookOf(*host)
}

func (c *cast) isAnyHook(seen sighting) bool { return slices.ContainsFunc(c.clients, seen.runsHookOf) }

func (s sighting) runsHookOf(c client.Presence) bool {
	return slices.ContainsFunc(c.HookCommands, func(hook client.HookCommand) bool { return hook.IsRunBy(s.Argv) })
}

// isCopyOfParent is true between fork and exec.
func (s sighting) isCopyOfParent() bool {
	return s.stat.isFork && s.Parent != nil && s.Exe == s.Parent.Exe && slices.Equal(s.Argv, s.Parent.Argv)
}

// goesBy is false where a client's program serves as another tool, such as find or apply_patch.
func (s sighting) goesBy(c *client.Presence) bool {
	return s.program != s.Exe || len(s.Argv) > 0 && c.IsProgram(s.Argv[0])
}

func (s sighting) has(variable string) bool {
	return bytes.Contains(append([]byte{0}, s.environment...), []byte("\x00"+variable+"="))
}

func (c *cast) forgetDead(k kernel) {
	c.mu.Lock()
	started := map[int]int64{}
	for pid, one := range c.parts {
		started[pid] = one.started
	}
	c.crowd *= 2 // Nobody else begins meanwhile.
	c.mu.Unlock()
	for pid, then := range started {
		if now, err := k.stat(pid); err == nil && now.started == then {
			delete(started, pid)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for pid, then := range started {
		if c.parts[pid].started == then {
			delete(c.parts, pid)
		}
	}
	c.crowd = len(c.parts) + maxProcesses
}
