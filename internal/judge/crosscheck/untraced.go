package crosscheck

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/shell"
)

// callGroups finds the calls that were made outside the run. A client may hand its work to a service there.
// Its transcript then tells of calls that must have touched a root, and the log has no trace of them.
type callGroups struct {
	roots roots
	// unconfirmed are the groups of which the log has not shown a call yet.
	unconfirmed []*callGroup
	of          map[*client.Call]*callGroup
	// hasRepository has the roots in which git's data lies.
	hasRepository map[string]bool
}

// A callGroup is a conversation's commands, or its file tools' calls: either may be made elsewhere
// without the other. One event that is tied to any of its calls confirms that all are the run's own.
type callGroup struct {
	client    *clientRun
	calls     []*client.Call
	confirmed bool
	// awaited are the calls whose expected event has not been seen.
	awaited []awaitedCall
}

type awaitedCall struct {
	*client.Call
	expected expectedEvent
	name     string
}

// maxAwaited bounds the cost of an event, and the calls that a report names.
const maxAwaited = 32

func newCallGroups(r roots, clients []*clientRun) *callGroups {
	all := &callGroups{roots: r, of: map[*client.Call]*callGroup{}, hasRepository: map[string]bool{}}
	if r.Tier == audit.TierMount {
		return all // A mount has no processes of its own.
	}
	type key struct {
		client       *clientRun
		conversation string
		isCommand    bool
	}
	byKey := map[key]*callGroup{}
	for _, cr := range clients {
		for _, call := range cr.calls {
			isCommand := call.Action == client.RunShell
			if call.Refusal != nil || !isCommand && call.Action != client.ReadFile && call.Action != client.WriteFile {
				continue
			}
			k := key{cr, cr.transcriptOf[call].Conversation, isCommand}
			if byKey[k] == nil {
				byKey[k] = &callGroup{client: cr}
				all.unconfirmed = append(all.unconfirmed, byKey[k])
			}
			byKey[k].calls = append(byKey[k].calls, call)
			all.of[call] = byKey[k]
		}
	}
	for _, g := range all.unconfirmed {
		g.await()
	}
	return all
}

func (g *callGroup) await() {
	cr := g.client
	for _, call := range g.calls {
		awaited := awaitedCall{Call: call}
		if call.Action == client.RunShell {
			dir := workdir{cr.roots, call.Dir}
			if cr.transcriptOf[call].DirHash != "" {
				dir.path = cr.roots.path(call.Dir)
			}
			commands := shell.Commands(call.Command)
			if slices.ContainsFunc(commands, dir.isLeftBy) {
				return // A call that was asked for along with this one does not know its folder.
			}
			awaited.expected, awaited.name = dir.expectedOfScript(call, commands)
		} else {
			awaited.expected, awaited.name = cr.expectedOfFileTool(call)
		}
		if awaited.expected != noEvent {
			g.awaited = append(g.awaited, awaited)
		}
		if len(g.awaited) == maxAwaited {
			return
		}
	}
}

func (all *callGroups) add(e *audit.Event, cause Cause) {
	if len(all.unconfirmed) == 0 || e.Process != nil && e.Process.Outsider {
		return
	}
	if g := all.of[cause.Call]; g != nil && all.roots.confirms(e, cause) && !g.confirmed {
		g.confirmed = true
		all.unconfirmed = slices.DeleteFunc(all.unconfirmed, func(g *callGroup) bool { return g.confirmed })
	}
	if !all.roots.isWork(e) {
		return
	}
	if root, local := all.roots.Locate(e.Path); strings.HasPrefix(local, ".git/") {
		all.hasRepository[root] = true
	}
	all.excuse(func(call awaitedCall) bool { return call.mayHaveLeft(e) })
}

func (all *callGroups) excuse(isExcused func(awaitedCall) bool) {
	for _, g := range all.unconfirmed {
		g.awaited = slices.DeleteFunc(g.awaited, isExcused)
	}
}

// mayHaveLeft asks neither whose event it is nor on which path: a client may read
// for a command by itself, and a symbolic link leads to another name.
func (call awaitedCall) mayHaveLeft(e *audit.Event) bool {
	if call.expected == changesFile && e.Op.Reads() {
		return false
	}
	last := e.Time
	if e.Repeats > 0 {
		last = e.Last
	}
	return between(last, call.Start, time.Time{}) && between(e.Time, time.Time{}, endOf(call.Call))
}

// ExcuseLinks is for after the last event. A call that followed a symbolic link out of the roots left nothing in
// the log. leadsOut is asked about each file, by the log's name for it, for which a call would be called untraced.
func (c *Checker) ExcuseLinks(leadsOut func(name string) bool) {
	c.groups.excuse(func(call awaitedCall) bool { return leadsOut(call.name) })
}

// untraced returns the calls that no process of the run can have made.
func (all *callGroups) untraced(run audit.Run) (steps []Step) {
	if run.Overflow != nil {
		return nil // Their events may have been only counted.
	}
	for _, g := range all.unconfirmed {
		var calls []*client.Call
		for _, call := range g.awaited {
			if call.expected != opensRepository || all.hasRepository[all.roots.rootOf(call.name)] {
				calls = append(calls, call.Call)
			}
		}
		if calls == nil && run.Scan != nil {
			calls = g.writersOf(run.Scan.Unguarded)
		}
		for _, call := range calls {
			steps = append(steps, callStep(call, Ran, g.client.firstName(call.Paths)))
		}
	}
	return inOrder(steps)
}

// writersOf returns the commands that may write, and name, a file which changed unguarded.
func (g *callGroup) writersOf(changed []audit.Unguarded) (calls []*client.Call) {
	r := g.client.roots
	changed = lists.Without(changed, func(u audit.Unguarded) bool { return u.Routine || r.isGitData(u.Path) })
	for _, call := range g.calls {
		if len(changed) == 0 || len(calls) == maxAwaited {
			break
		}
		if slices.ContainsFunc(changed, workdir{r, r.path(call.Dir)}.writtenBy(call.Command)) {
			calls = append(calls, call)
		}
	}
	return calls
}
