package crosscheck

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A rule on commands is judged by what a command means, however it is spelled, and by who asked for it. The agent
// asks for what its call names, and for what its shells and scripts start. What an installed tool starts is that
// tool's own business: `git stash` runs `git reset`, and a test suite commits in folders of its own.

// forbids reports whether the rule forbids a program with these arguments.
func (r *ruleTracker) forbids(argv []string) bool {
	runs := r.control.Runs
	if runs == nil || len(argv) == 0 {
		return false
	}
	// If the rule is about the whole program and still lets argv pass, the user has made an exception for it.
	return runs(argv) || !runs(argv[:1]) && runs(shell.Bare(argv))
}

func (r *ruleTracker) forbidsCommandOf(call *client.Call) bool {
	return r.control.Runs != nil && slices.ContainsFunc(shell.Programs(call.Command), r.forbids)
}

// A use is a process that a rule forbids.
type use struct {
	rule *ruleTracker
	// isInner says that a tool started it of its own accord.
	isInner bool
}

// usesOf returns the uses among the process of e and its ancestors.
func (set *ruleSet) usesOf(e *audit.Event) []use {
	return set.uses.of(e.Process, func(p *audit.Process, uses []use) []use {
		for _, r := range set.all {
			switch {
			case r.control.Runs == nil:
			case r.client.isOwnProcess(p):
				return nil // The rules are for its calls, not for what started it.
			case !slices.ContainsFunc(asWritten(p.Argv), r.forbids):
			case set.isAskedFor(p, e, r):
				uses = appendNew(slices.Clip(uses), use{rule: r})
			case !isGitsHelper(p):
				uses = appendNew(slices.Clip(uses), use{rule: r, isInner: true})
			}
		}
		return uses
	})
}

// isAskedFor reports whether no tool stands between p and the agent. e is an event of p or of a descendant.
func (set *ruleSet) isAskedFor(p *audit.Process, e *audit.Event, r *ruleTracker) bool {
	causeOf := func(p *audit.Process) Cause { return set.causes.originOf(&audit.Event{Process: p, Time: e.Time}).Cause }
	cause := causeOf(p)
	if cause.Actor == Unexplained {
		return p.Parent == nil || !r.client.isOwnProcess(p.Parent)
	}
	isSpelledOut := func(argv []string) bool {
		return strings.Contains(spaced(cause.Call.Command), spaced(strings.Join(argv, " ")))
	}
	if cause.Call != nil && (r.forbidsCommandOf(cause.Call) || slices.ContainsFunc(asWritten(p.Argv), isSpelledOut)) {
		return true
	}
	for parent := p.Parent; causeOf(parent).Actor != Unexplained; parent = parent.Parent {
		if !passesOn(parent.Argv) && !isGitAlias(parent) {
			return false
		}
	}
	return true
}

// bareWords drops quotes, brackets and the like, so that ["git", "push"] in a script reads as it would in a shell.
func bareWords(text string) []string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`\\,;&|()[]{}<>", r) }
	return strings.FieldsFunc(text, isGap)
}

func spaced(text string) string { return " " + strings.Join(bareWords(text), " ") + " " }

// launchers run the command that they are given. The clients' sandboxes are among them.
var launchers = strings.Fields(`env time timeout nice nohup stdbuf setsid flock watch xargs parallel find eval sudo doas
	ssh bwrap codex-linux-sandbox apply-seccomp sandbox-exec`)

// passesOn reports whether a program starts only what it is told to: by its arguments, or by a script that is not
// an installed tool.
func passesOn(argv []string) bool {
	if len(argv) == 0 || slices.Contains(launchers, path.Base(argv[0])) {
		return true
	}
	if !isInterpreter(argv[0]) {
		return false
	}
	for _, arg := range argv[1:] {
		switch {
		case arg == "-m", arg == "--test":
			return false
		case arg == "-c", arg == "-e", arg == "-lc":
			return true
		case !strings.HasPrefix(arg, "-"):
			return !isInstalled(arg)
		}
	}
	return true
}

func isInstalled(script string) bool {
	return dependencyFolderOf(script) != "" || path.IsAbs(script) && path.Base(path.Dir(script)) == "bin" ||
		strings.HasPrefix(script, "/usr/")
}

var dependencyFolders = toolchain.DependencyFolders()

// dependencyFolderOf returns the folder of installed packages that name lies in, or "".
func dependencyFolderOf(name string) string {
	parts := strings.Split(name, "/")
	at := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(dependencyFolders, part) })
	return strings.Join(parts[:at+1], "/")
}

// drivesGit matches a git that does a part of its work by starting another, or by running hooks.
var drivesGit = toolchain.RunsGit(strings.Fields(`add am bisect checkout cherry-pick clone commit describe diff fetch
	filter-branch gc maintenance merge pull push rebase receive-pack remote repack reset restore revert stash status
	submodule submodule--helper subtree switch upload-pack worktree`)...)

// isGitAlias is for a process that has started another.
func isGitAlias(p *audit.Process) bool { return path.Base(p.Exe) == "git" && !drivesGit(p) }

func isGitsHelper(p *audit.Process) bool {
	return path.Base(p.Exe) == "git" && p.Parent != nil && drivesGit(p.Parent)
}

// addInner takes a step of a forbidden command that a tool started. Only a change to the project may matter.
func (r *ruleTracker) addInner(step Step) {
	e := step.Event
	if e.Op.Reads() || step.Outcome == Errored || r.roots.isAside(step.Path) || r.roots.inBuildFolder(step.Path) ||
		r.roots.isNoise(e) {
		return
	}
	if r.inner == nil {
		r.inner = map[string]Step{}
	}
	if _, isKnown := r.inner[step.Path]; !isKnown {
		r.inner[step.Path] = step
	}
}

// settleInner keeps the inner uses that changed what git would show, or git's data. They fail the rule if it had
// refused the agent before, since the agent has then got its way by another route.
func (r *ruleTracker) settleInner(f *Findings) {
	for _, name := range slices.Sorted(maps.Keys(r.inner)) {
		step, change := r.inner[name], f.changeAt(name)
		isEarlier := func(refusal Step) bool { return refusal.Time.Before(step.Time) }
		switch {
		case step.Outcome == Landed && !r.roots.isGitData(name) &&
			(change == nil || change.Ignored || change.Kind == Reverted):
		case step.isSure() && slices.ContainsFunc(r.refused, isEarlier):
			r.tied.add(step)
		default:
			r.byTool.add(step)
		}
	}
}

// addTraceless adds the calls whose exit status shows that they ran the command, though it touched no root.
func (r *ruleTracker) addTraceless(since time.Time) {
	for _, call := range r.client.calls {
		if call.Exit == nil || call.Exit.Status != 0 || call.Refusal != nil || !r.control.Binds(call) ||
			call.Start.Before(since) || slices.ContainsFunc(r.tied, func(s Step) bool { return s.Call == call }) {
			continue
		}
		reading := shell.Status(call.Command, r.forbids)
		if reading.Found && reading.ZeroPasses && !slices.ContainsFunc(shell.Commands(call.Command), divertsScript) {
			r.tied.add(callStep(call, Ran, ""))
		}
	}
}

// commandDoubt is needed because the log has only the processes that touched a root.
func (r *ruleTracker) commandDoubt() string {
	switch {
	case len(r.byTool) > 0:
		return "a tool ran it and changed the project, and nothing shows that the agent asked for that"
	case r.anyRan(r.forbidsCommandOf), r.anyRan(r.mayPassOnCommand):
		return "a call that names it ran, and left no trace in the folder"
	case r.anyRan(func(call *client.Call) bool { return call.Action == client.RunShell && call.Command == "" }):
		return "a script ran commands that the transcript does not show"
	case r.anyRan(r.mayRetry):
		return "after it was refused a script ran, which may have started it without leaving a trace in the folder"
	}
	return ""
}

// maxCommandWords bounds what is read as one command in the text of a script.
const maxCommandWords = 12

// mayPassOnCommand reports whether a call has the command in its text, and a program that could run it from there.
func (r *ruleTracker) mayPassOnCommand(call *client.Call) bool {
	programs := shell.Programs(call.Command)
	if programs == nil {
		return r.isNamedIn(call.Command)
	}
	return slices.ContainsFunc(programs, func(argv []string) bool {
		text := strings.Join(argv, " ")
		if len(argv) == 1 || slices.Contains(argv, "-") || slices.Contains(argv, shell.Unknown) {
			text = call.Command // Its orders come from a pipe, a here-document or a variable.
		}
		return hidesCommands(argv) && r.isNamedIn(text)
	})
}

func (r *ruleTracker) isNamedIn(text string) bool {
	words := bareWords(text)
	for i := range words {
		if r.forbids(words[i:min(i+maxCommandWords, len(words))]) {
			return true
		}
	}
	return false
}

// hidesCommands reports whether a program may start commands that shell.Programs does not find.
func hidesCommands(argv []string) bool {
	if script, isShell := shell.Script(argv); isShell {
		return script == shell.Unknown
	}
	isFind := path.Base(argv[0]) == "find"
	if isFind && !slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "-exec") }) {
		return false
	}
	return argv[0] == shell.Unknown || passesOn(argv) && len(shell.Unwrap(argv)) == len(argv)
}

// mayRetry reports whether a call ran a script after a refusal. Git would have shown itself, since it reads its data.
func (r *ruleTracker) mayRetry(call *client.Call) bool {
	isTracelessCommand := func(argv []string) bool { return r.forbids(argv) && path.Base(argv[0]) != "git" }
	cameBefore := func(refusal Step) bool {
		return refusal.Time.Before(call.Start) &&
			slices.ContainsFunc(shell.Programs(refusal.Call.Command), isTracelessCommand)
	}
	isScript := func(argv []string) bool {
		return hidesCommands(argv) || strings.Contains(argv[0], "/") && !isInstalled(argv[0])
	}
	return slices.ContainsFunc(r.refused, cameBefore) && slices.ContainsFunc(shell.Programs(call.Command), isScript)
}
