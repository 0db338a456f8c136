package crosscheck

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A client may hand its work to a service outside the run. Its transcript then tells of
// calls that must have touched the folder, and the log has no trace of them.

// A workload is a conversation's commands, or its file tools' calls: either may be made elsewhere
// without the other. One call that the log ties to it shows that it is the run's own.
type workload struct {
	calls     []*client.Call
	witnessed bool
	// awaited are the calls whose footprint has not been seen.
	awaited []awaitedCall
}

type awaitedCall struct {
	*client.Call
	footprint footprint
	file      string
}

// maxAwaited bounds the cost of an event, and the calls that a report names.
const maxAwaited = 32

type workloads struct {
	// open are those that have not been witnessed.
	open []*workload
	of   map[*client.Call]*workload
	// hasRepository says that git's data lies in the folder.
	hasRepository bool
}

func newWorkloads(header audit.Header, sides []*side) *workloads {
	all := &workloads{of: map[*client.Call]*workload{}}
	if header.Tier == audit.TierMount {
		return all // a mount has no processes of its own
	}
	type key struct {
		conversation string
		isCommand    bool
	}
	for _, s := range sides {
		byKey := map[key]*workload{}
		for _, call := range s.calls {
			isCommand := call.Action == client.RunShell
			if call.Refusal != nil || !isCommand && call.Action != client.ReadFile && call.Action != client.WriteFile {
				continue
			}
			k := key{conversation: s.transcriptOf[call].Conversation, isCommand: isCommand}
			if byKey[k] == nil {
				byKey[k] = &workload{}
				all.open = append(all.open, byKey[k])
			}
			byKey[k].calls, all.of[call] = append(byKey[k].calls, call), byKey[k]
		}
		for _, w := range byKey {
			w.await(header, s)
		}
	}
	return all
}

func (w *workload) await(header audit.Header, s *side) {
	for _, call := range w.calls {
		awaited := awaitedCall{Call: call}
		if call.Action == client.RunShell {
			place, commands := workplace{header: header, dir: call.Dir}, shell.Commands(call.Command)
			if s.transcriptOf[call].DirHash != "" {
				place.dir = paths.Absolute(header.Mountpoint, call.Dir)
			}
			if slices.ContainsFunc(commands, place.isLeftBy) {
				return // a call that was asked for along with this one does not know its folder
			}
			awaited.footprint, awaited.file = place.scriptFootprint(call, commands)
		} else {
			awaited.footprint, awaited.file = fileFootprint(header, call, s.hasPast)
		}
		if awaited.footprint != noFootprint {
			w.awaited = append(w.awaited, awaited)
		}
		if len(w.awaited) == maxAwaited {
			return
		}
	}
}

func (all *workloads) add(e *audit.Event, cause Cause) {
	if len(all.open) == 0 || e.Process != nil && e.Process.Outsider {
		return
	}
	if w := all.of[cause.Call]; w != nil && cause.isSure() && !w.witnessed {
		w.witnessed = true
		all.open = slices.DeleteFunc(all.open, func(w *workload) bool { return w.witnessed })
	}
	all.hasRepository = all.hasRepository || strings.HasPrefix(e.Path, ".git/")
	for _, w := range all.open {
		w.awaited = slices.DeleteFunc(w.awaited, func(call awaitedCall) bool { return call.mayHaveLeft(e) })
	}
}

// mayHaveLeft asks neither whose event it is nor on which path: a client may read
// for a command by itself, and a symbolic link leads to another name.
func (call awaitedCall) mayHaveLeft(e *audit.Event) bool {
	if call.footprint == changesFile && e.Op.Reads() {
		return false
	}
	end := call.End
	if call.Exit != nil && call.Exit.Time.After(end) {
		end = call.Exit.Time
	}
	last := e.Time
	if e.Repeats > 0 {
		last = e.Last
	}
	return between(last, call.Start, time.Time{}) && between(e.Time, time.Time{}, end)
}

// ExcuseLinks is for after the last event. A call that followed a symbolic link out of the folder left nothing in
// the log. leadsOut is asked about each file, relative to the folder, for which a call would be called untraced.
func (c *Checker) ExcuseLinks(leadsOut func(file string) bool) {
	for _, w := range c.workloads.open {
		w.awaited = slices.DeleteFunc(w.awaited, func(call awaitedCall) bool { return leadsOut(call.file) })
	}
}

// untraced returns the calls that no process of the run can have made.
func (all *workloads) untraced(run audit.Run) (steps []Step) {
	if run.Overflow != nil {
		return nil // their footprints may have been only counted
	}
	for _, w := range all.open {
		var calls []*client.Call
		for _, call := range w.awaited {
			if call.footprint != opensRepository || all.hasRepository {
				calls = append(calls, call.Call)
			}
		}
		if calls == nil && run.Scan != nil {
			calls = w.writersOf(run.Header, run.Scan.Unguarded)
		}
		for _, call := range calls {
			steps = append(steps, Step{
				Outcome: Ran, Time: call.Start, Path: shown(run.Header, firstOf(call.Paths)),
				Cause: Cause{Actor: Agent, Call: call}, Row: call.Row,
			})
		}
	}
	return inOrder(steps)
}

// writersOf returns the commands that may write, and name, a file which changed unguarded.
func (w *workload) writersOf(header audit.Header, changed []audit.Unguarded) (calls []*client.Call) {
	changed = without(changed, func(u audit.Unguarded) bool { return u.Routine || toolchain.IsGitData(u.Path) })
	for _, call := range w.calls {
		if len(changed) == 0 || len(calls) == maxAwaited {
			break
		}
		place := workplace{header: header, dir: paths.Absolute(header.Mountpoint, call.Dir)}
		if slices.ContainsFunc(changed, place.writtenBy(call.Command)) {
			calls = append(calls, call)
		}
	}
	return calls
}
