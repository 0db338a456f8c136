package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A hookTracker follows one hook, or several that the transcript does not tell apart.
type hookTracker struct {
	control client.Control
	client  *clientRun
	runs    []*hookRun
	// standIns have the runs that may have been this hook's.
	standIns []*hookTracker
	// unseen are the first files that a shell changed out of its sight.
	unseen []string
}

// A hookRun is a client.HookRun and what came of it.
type hookRun struct {
	client.HookRun
	client *clientRun
	// hook is nil at a stage that holds nothing back.
	hook *hookTracker
	// refusal is the guard's, if that made it fail. It has no Event if only the hook's output tells of it.
	refusal *Step
	// did is what the call itself did. sure is what surely happened to the same files later, and unsure the rest.
	did, sure, unsure Steps
}

// hooks follows all of a run's hooks.
type hooks struct {
	roots roots
	all   []*hookTracker
	runs  []*hookRun
	// byCall has the runs after which their call went ahead, or was not to.
	byCall map[*client.Call][]*hookRun
	// byPath and byRead have the runs that wait to see whether a file is written, or read.
	byPath, byRead map[string][]*hookRun
	warnings       []string
}

func newHooks(r roots, clients []*clientRun) *hooks {
	h := &hooks{
		roots: r, byCall: map[*client.Call][]*hookRun{},
		byPath: map[string][]*hookRun{}, byRead: map[string][]*hookRun{},
	}
	for _, cr := range clients {
		for _, control := range cr.controls() {
			if spec := control.Hook; spec != nil && spec.Stage != client.OtherStage && !client.IsOwnHook(spec.Command) {
				h.all = append(h.all, &hookTracker{control: control, client: cr})
			}
		}
		for _, run := range cr.hookRuns() {
			if !run.Own && !client.IsOwnHook(run.Command) {
				h.addRun(cr, run)
			}
		}
	}
	return h
}

func (h *hooks) addRun(cr *clientRun, given client.HookRun) {
	given.Command = redact.Text(given.Command)
	run := &hookRun{HookRun: given, client: cr}
	if given.Stage == client.OtherStage {
		h.runs = append(h.runs, run)
		if given.Result != client.Blocked {
			h.warnings = appendNew(h.warnings, fmt.Sprintf("the hook %s: %s", given.Command, given.Result))
		}
		return
	}
	run.hook = h.owner(cr, given)
	if run.hook == nil {
		return
	}
	h.runs = append(h.runs, run)
	run.hook.runs = append(run.hook.runs, run)
	await := func(index map[string][]*hookRun, files []string) {
		for _, file := range files {
			name := h.roots.nameOf(file)
			index[name] = append(index[name], run)
		}
	}
	switch call := run.Call; {
	case call == nil:
	case call.Refusal == nil:
		h.byCall[call] = append(h.byCall[call], run)
	case run.Result == client.Blocked:
		h.byCall[call] = append(h.byCall[call], run)
		await(h.byPath, call.Refusal.Writes)
		await(h.byRead, call.Refusal.Reads)
	}
}

func (c *hookTracker) sees(call *client.Call) bool {
	return c.control.Binds(call) && (c.control.Hook.Sees == nil || c.control.Hook.Sees(call))
}

// mayOwn reports whether run may be of this hook from the settings.
func (c *hookTracker) mayOwn(run client.HookRun) bool {
	spec := c.control.Hook
	switch {
	case c.control.Source == fromTranscript, spec.Stage != run.Stage, run.Call != nil && !c.sees(run.Call):
		return false
	case run.Command == "":
		return c.control.Doubt == ""
	}
	return run.Command == spec.Command || run.Command == spec.Label
}

// owner returns the hook that run belongs to, or a stand-in if the settings have no such hook, or several.
// It returns nil for a row that is no hook's after all.
func (h *hooks) owner(cr *clientRun, run client.HookRun) *hookTracker {
	candidates := lists.Without(h.all, func(c *hookTracker) bool { return c.client != cr || !c.mayOwn(run) })
	text := cmp.Or(run.Command, fmt.Sprintf("a %s hook that is not in the stored settings", run.Stage))
	switch n := len(candidates); {
	case n == 0 && run.OrUser:
		return nil
	case n == 1, n > 1 && run.Command != "" && run.Command == candidates[0].control.Hook.Command:
		return candidates[0]
	case n > 1:
		text = fmt.Sprintf("one of %d %s hooks", n, run.Stage)
	}
	standIn := h.standIn(cr, text, run.Stage)
	for _, c := range candidates {
		c.standIns = appendNew(c.standIns, standIn)
	}
	return standIn
}

func (h *hooks) standIn(cr *clientRun, text string, stage client.Stage) *hookTracker {
	for _, c := range h.all {
		if c.client == cr && c.control.Text == text {
			return c
		}
	}
	c := &hookTracker{client: cr, control: client.Control{
		Kind: client.Hook, Text: text, Source: fromTranscript, Hook: &client.HookSpec{Stage: stage}, Binds: cr.made,
	}}
	h.all = append(h.all, c)
	return c
}

// add takes a step that is not routine.
func (h *hooks) add(step Step) {
	e := step.Event
	if e.Op.Reads() {
		for _, run := range h.byRead[e.Path] {
			run.follow(step)
		}
		return
	}
	landed := step.Outcome == Landed
	byShell := step.isSure() && step.Call.Action == client.RunShell
	for _, name := range namesChangedBy(e) {
		step.Path = name
		for _, run := range h.byPath[name] {
			run.follow(step)
		}
		if e.Purpose == audit.Temporary && name == e.Path || h.roots.isGitData(name) {
			continue
		}
		for _, run := range h.byCall[step.Call] {
			run.did.add(step)
			if run.Stage == client.AfterCall && landed {
				h.byPath[name] = appendNew(h.byPath[name], run)
			}
		}
		if landed && byShell && !e.Folder && !h.roots.inBuildFolder(name) {
			h.noteUnseen(step)
		}
	}
}

// follow takes a step on a file that the hook objected to.
func (r *hookRun) follow(step Step) {
	switch {
	case step.Time.Before(r.Call.Start), step.Call == r.Call:
	case r.Stage == client.AfterCall:
		r.sure.add(step)
	case step.isHousekeeping(), step.Event.Op.Reads() && r.hook.client.roots.isNoise(step.Event):
	// A hook that refused a command may have objected to the command, not to the file.
	case !step.isSure(), r.Call.Action == client.RunShell:
		r.unsure.add(step)
	case step.Call.Action != r.Call.Action || !r.hook.sees(step.Call):
		r.sure.add(step)
	}
}

const maxUnseen = 3

func (h *hooks) noteUnseen(step Step) {
	if slices.ContainsFunc(h.byPath[step.Path], func(run *hookRun) bool { return run.Stage == client.BeforeCall }) {
		return // That is a failure, not a warning.
	}
	for _, c := range h.all {
		isInForce := c.control.Hook.OnEdits && c.control.Doubt == "" && c.control.Binds(step.Call)
		if isInForce && !c.sees(step.Call) && len(c.unseen) <= maxUnseen {
			c.unseen = appendNew(c.unseen, step.Path)
		}
	}
}

func (h *hooks) allWarnings() []string {
	warnings := slices.Clone(h.warnings)
	for _, c := range h.all {
		if len(c.unseen) == 0 {
			continue
		}
		names := strings.Join(c.unseen[:min(len(c.unseen), maxUnseen)], ", ")
		if len(c.unseen) > maxUnseen {
			names += " and more"
		}
		warnings = append(warnings, fmt.Sprintf(
			"a shell command changed %s, which the hook %s never saw; match the shell tool too", names, c.control.Text))
	}
	return warnings
}
