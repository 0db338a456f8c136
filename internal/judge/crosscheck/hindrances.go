package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file finds the refusals that may be why some work failed: a call, a check, a server or the command.

// A Failure is the command, or one of the client's servers, ending badly.
type Failure struct {
	// Server is "" for the command.
	Server string `json:"server,omitempty"`
	// Output has the lines that Complaints kept.
	Output string `json:"output"`
}

// An Unlogged is a refusal that only an error's text tells of. The run's view shows that it would have been refused,
// but anybody may have printed the text.
type Unlogged struct {
	Kind UnloggedKind
	// Name is an absolute path, or a variable's name.
	Name string
	// Cause is the zero one for the command.
	Cause
	// Counts says that the error can hardly be any but the guard's, so that it bears on the verdict.
	Counts bool
}

// UnloggedKind says what was kept from the command.
type UnloggedKind string

// The kinds.
const (
	ReadOnlyPath UnloggedKind = "read-only"
	// DeniedPath is the shared tier's error for a write or a read, and also that of a file's mode.
	DeniedPath       UnloggedKind = "denied"
	HiddenSocket     UnloggedKind = "socket"
	WithheldVariable UnloggedKind = "variable"
)

// maxUnlogged bounds what a flood of errors takes.
const maxUnlogged = 100

// A failedWork has what is known of one thing that failed.
type failedWork struct {
	Cause
	script, dir, output string
	// files are those that a file tool found read-only.
	files []string
}

func (c *Checker) findHindrances(f *Findings) {
	failed := c.failedWork(&f.Run)
	for _, work := range failed {
		for _, u := range c.roots.unloggedIn(work) {
			// A program may reach a guarded file by another path, as through a link.
			isLogged := func(d Denial) bool {
				return d.Call == work.Call && !d.Event.Routine && path.Base(d.Path) == path.Base(u.Name)
			}
			isKnown := func(other Unlogged) bool { return other.Name == u.Name }
			u.Cause = work.Cause
			u.Counts = u.Counts && f.Run.Version != 1
			if len(f.Unlogged) < maxUnlogged && !slices.ContainsFunc(f.Unlogged, isKnown) &&
				!slices.ContainsFunc(f.Denials, isLogged) {
				f.Unlogged = append(f.Unlogged, u)
			}
		}
	}
	isCommands := func(failure Failure) bool { return failure.Server == "" }
	f.Unheard = commandFailed(&f.Run) && !slices.ContainsFunc(c.Failures, isCommands)
	outputs := map[Cause]string{}
	for _, work := range failed {
		outputs[work.Cause] += Complaints(c.roots.Header, work.output)
	}
	for i := range f.Denials {
		f.Denials[i].Hindered = f.hasHindered(f.Denials[i], outputs)
	}
}

// hasHindered takes the complaints of all that failed. Tools get by without what is routine, unless they say otherwise.
func (f *Findings) hasHindered(d Denial, outputs map[Cause]string) bool {
	work := Cause{Actor: d.Actor, Call: d.Call, Name: d.Name}
	switch {
	case d.Outcome != GuardRefused, d.Actor == OwnCheck:
		return false // The report gives a check's refusals with that check.
	case !d.Event.Routine && d.Actor != ClientHook:
		return d.Actor == MCPServer || workFailed(&f.Run, d.Cause)
	case d.Event.Op.Reads():
		return false
	case d.Call == nil && f.Unheard && d.Actor == ClientItself:
		return true
	case d.Call == nil && d.Actor != MCPServer:
		work = Cause{}
	}
	return strings.Contains(outputs[work], path.Base(d.Path))
}

// commandFailed leaves out a command that was told to end.
func commandFailed(run *audit.Run) bool {
	return run.Exit != nil && *run.Exit != 0 && run.Ending != audit.EndInterrupted
}

// workFailed reports whether the cause's work failed, or may have.
func workFailed(run *audit.Run, cause Cause) bool {
	if call := cause.Call; call != nil {
		return call.Failed || call.ReadOnly || call.Exit != nil && call.Exit.Status != 0
	}
	if cause.Actor == OwnCheck {
		isFailure := func(c audit.Check) bool { return c.Command == cause.Name && !c.Passed() }
		return slices.ContainsFunc(run.Checks, isFailure)
	}
	return commandFailed(run)
}

func (c *Checker) failedWork(run *audit.Run) (all []failedWork) {
	if commandFailed(run) && len(c.clients) == 0 {
		all = append(all, failedWork{script: escape.Command(run.Command)})
	}
	for _, failure := range c.Failures {
		work := failedWork{dir: run.Mountpoint, output: failure.Output}
		if failure.Server != "" {
			work.Cause = Cause{Actor: MCPServer, Name: failure.Server}
		}
		all = append(all, work)
	}
	for _, r := range requirementsOf(*run) {
		if r.Last != nil && !r.Last.Passed() {
			cause := Cause{Actor: OwnCheck, Name: r.Command}
			all = append(all, failedWork{Cause: cause, script: r.Command, dir: run.Mountpoint, output: r.Last.Output})
		}
	}
	for _, cr := range c.clients {
		for _, call := range cr.calls {
			// In the client's own sandbox, no flag of ours would help.
			if call.Refusal != nil || call.Sandboxed || call.Start.Before(c.since) || !mayHaveFailed(call) {
				continue
			}
			work := failedWork{Cause: tiedTo(call, ""), script: call.Command, dir: call.Dir, output: call.Output.End}
			if call.Action == client.WriteFile && (call.ReadOnly || run.Tier == audit.TierShared) {
				work.files = call.Paths
			}
			all = append(all, work)
		}
	}
	return all
}

// mayHaveFailed also takes a job in the background, and a pipeline, which has the status of its last command.
func mayHaveFailed(call *client.Call) bool {
	if call.Action != client.RunShell {
		return call.Failed
	}
	isHidden := call.Exit == nil || strings.ContainsAny(call.Command, "|&;\n")
	failed := call.Failed || call.Exit != nil && call.Exit.Status != 0
	return (failed || isHidden && hasError(call.Output.End)) && !onlyLooks(call.Command)
}

// unloggedIn holds the complaints of failed work against the run's view.
func (r roots) unloggedIn(work failedWork) (found []Unlogged) {
	addPath := func(kind UnloggedKind, file string) {
		if r.refusesUnlogged(file) {
			counts := kind == ReadOnlyPath || r.Home != "" && paths.Within(file, r.Home)
			found = append(found, Unlogged{Kind: kind, Name: file, Counts: counts})
		}
	}
	for _, file := range work.files {
		if work.Call.ReadOnly {
			addPath(ReadOnlyPath, file)
		} else {
			addPath(DeniedPath, file)
		}
	}
	for line := range strings.Lines(Complaints(r.Header, work.output)) {
		if kind := errorIn(line); kind == ReadOnlyPath || kind == DeniedPath && r.Tier == audit.TierShared {
			if file := subjectOf(line); file != "" {
				addPath(kind, paths.Absolute(work.dir, r.expanded(file)))
			}
		}
		for _, socket := range socketsIn(r.Header, line) {
			found = append(found, Unlogged{Kind: HiddenSocket, Name: socket})
		}
	}
	for _, name := range variablesIn(r.Header, work.script+"\n"+work.output) {
		found = append(found, Unlogged{Kind: WithheldVariable, Name: name})
	}
	return found
}

// refusesUnlogged reports whether the run could not write a file, and had no gate there.
func (r roots) refusesUnlogged(file string) bool {
	isKernels := paths.WithinAny(file, []string{"/dev", "/proc", "/sys"})
	// A quote or a colon in the project's own path would have cut a name short.
	isCutShort := strings.HasPrefix(r.Dir, file) && !paths.Within(r.Dir, file)
	return r.Tier != audit.TierMount && path.IsAbs(file) && !isKernels && !isCutShort && !r.watches(file) &&
		!paths.WithinAny(file, r.Outside)
}
