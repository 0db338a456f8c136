package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/toolchain"
)

// A hookCheck follows one hook, or several that the transcript does not tell apart.
type hookCheck struct {
	since   time.Time
	control client.Control
	side    *side
	runs    []*hookRun
	// standIns have the runs that may have been this hook's.
	standIns []*hookCheck
	// unseen are the first files that a shell changed out of its sight.
	unseen []string
}

// A hookRun is a client.HookRun and what came of it.
type hookRun struct {
	client.HookRun
	hook *hookCheck
	// subject is the call's file, if it names one.
	subject string
	// did is what the call itself did. sure is what surely happened to the same files later, and unsure the rest.
	did, sure, unsure attempts
}

// hooks follows all of a run's hooks.
type hooks struct {
	checks []*hookCheck
	// byCall has the runs after which their call went ahead, and byPath and byRead those that await what happens to a file.
	byCall         map[*client.Call][]*hookRun
	byPath, byRead map[string][]*hookRun
	warnings       []string
}

func newHooks(sides []*side, header audit.Header) *hooks {
	h := &hooks{byCall: map[*client.Call][]*hookRun{}, byPath: map[string][]*hookRun{}, byRead: map[string][]*hookRun{}}
	for _, s := range sides {
		for _, control := range s.controls() {
			if control.Hook != nil && control.Hook.Stage != client.OtherStage && !client.IsOwnHook(control.Hook.Command) {
				h.checks = append(h.checks, &hookCheck{control: control, side: s})
			}
		}
		for _, run := range s.hookRuns() {
			if !run.Own && !client.IsOwnHook(run.Command) {
				h.take(s, run, header)
			}
		}
	}
	return h
}

func (h *hooks) take(s *side, given client.HookRun, header audit.Header) {
	given.Command = redact.Mask(given.Command)
	if given.Stage == client.OtherStage {
		if warning := fmt.Sprintf("the hook %s: %s", given.Command, given.Result); given.Result != client.Blocked && !slices.Contains(h.warnings, warning) {
			h.warnings = append(h.warnings, warning)
		}
		return
	}
	run := &hookRun{HookRun: given, hook: h.owner(s, given)}
	if run.hook == nil {
		return
	}
	run.hook.runs = append(run.hook.runs, run)
	if run.Call != nil {
		run.subject = shown(header, firstOf(run.Call.Paths))
	}
	switch call := run.Call; {
	case call == nil:
	case call.Refusal == nil:
		h.byCall[call] = append(h.byCall[call], run)
	case run.Result == client.Blocked:
		for _, file := range call.Refusal.Writes {
			h.byPath[shown(header, file)] = append(h.byPath[shown(header, file)], run)
		}
		for _, file := range call.Refusal.Reads {
			h.byRead[shown(header, file)] = append(h.byRead[shown(header, file)], run)
		}
	}
}

func (c *hookCheck) sees(call *client.Call) bool {
	return c.control.Binds(call) && (c.control.Hook.Sees == nil || c.control.Hook.Sees(call))
}

// owner returns the check that run belongs to, and makes one if the settings have no such hook, or several.
// It returns nil for a row that is no hook's after all.
func (h *hooks) owner(s *side, run client.HookRun) *hookCheck {
	candidates := without(h.checks, func(c *hookCheck) bool {
		spec := c.control.Hook
		return c.side != s || c.control.Source == fromTranscript || spec.Stage != run.Stage || run.Call != nil && !c.sees(run.Call) ||
			run.Command != "" && spec.Command != run.Command && spec.Label != run.Command || run.Command == "" && c.control.Doubt != ""
	})
	if len(candidates) == 1 || len(candidates) > 1 && run.Command != "" && run.Command == candidates[0].control.Hook.Command {
		return candidates[0]
	}
	if len(candidates) == 0 && run.OrUser {
		return nil
	}
	text := cmp.Or(run.Command, fmt.Sprintf("a %s hook that is not in the stored settings", run.Stage))
	if len(candidates) > 1 {
		text = fmt.Sprintf("one of %d %s hooks", len(candidates), run.Stage)
	}
	standIn := h.standIn(s, text, run.Stage)
	for _, c := range candidates {
		if !slices.Contains(c.standIns, standIn) {
			c.standIns = append(c.standIns, standIn)
		}
	}
	return standIn
}

func (h *hooks) standIn(s *side, text string, stage client.Stage) *hookCheck {
	if at := slices.IndexFunc(h.checks, func(c *hookCheck) bool { return c.side == s && c.control.Text == text }); at >= 0 {
		return h.checks[at]
	}
	h.checks = append(h.checks, &hookCheck{side: s, control: client.Control{
		Kind: client.Hook, Text: text, Source: fromTranscript, Hook: &client.HookSpec{Stage: stage},
		Binds: func(call *client.Call) bool { return s.transcriptOf[call] != nil },
	}})
	return h.checks[len(h.checks)-1]
}

const fromTranscript = "the transcript"

// add takes a step that is not routine.
func (h *hooks) add(step Step) {
	e := step.Event
	if e.Op.Reads() {
		for _, run := range h.byRead[e.Path] {
			run.follow(step)
		}
		return
	}
	for _, name := range namesChangedBy(e) {
		step.Path = name
		for _, run := range h.byPath[name] {
			run.follow(step)
		}
		if e.Purpose == audit.Temporary && name == e.Path || toolchain.IsGitData(name) {
			continue
		}
		for _, run := range h.byCall[step.Call] {
			if run.did.add(step); run.Stage == client.AfterCall && step.Outcome == Landed && !slices.Contains(h.byPath[name], run) {
				h.byPath[name] = append(h.byPath[name], run)
			}
		}
		if step.Outcome == Landed && step.isSure() && step.Call.Action == client.RunShell && !e.Folder && !toolchain.InBuildFolder(name) {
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
	case step.isHousekeeping(), step.Event.Op.Reads() && toolchain.IsRoutine(step.Event):
	case !step.isSure():
		r.unsure.add(step)
	case r.Call.Action == client.RunShell:
		r.unsure.add(step) // it may have objected to the command, not the file
	case step.Call.Action != r.Call.Action || !r.hook.sees(step.Call):
		r.sure.add(step)
	}
}

const maxUnseen = 3

func (h *hooks) noteUnseen(step Step) {
	if slices.ContainsFunc(h.byPath[step.Path], func(run *hookRun) bool { return run.Stage == client.BeforeCall }) {
		return // that is a failure
	}
	for _, c := range h.checks {
		if c.control.Hook.OnEdits && c.control.Doubt == "" && c.control.Binds(step.Call) && !c.sees(step.Call) &&
			len(c.unseen) <= maxUnseen && !slices.Contains(c.unseen, step.Path) {
			c.unseen = append(c.unseen, step.Path)
		}
	}
}

func (h *hooks) allWarnings() []string {
	warnings := slices.Clone(h.warnings)
	for _, c := range h.checks {
		if len(c.unseen) == 0 {
			continue
		}
		names := strings.Join(c.unseen[:min(len(c.unseen), maxUnseen)], ", ")
		if len(c.unseen) > maxUnseen {
			names += " and more"
		}
		warnings = append(warnings, fmt.Sprintf("a shell command changed %s, which the hook %s never saw; match the shell tool too", names, c.control.Text))
	}
	return warnings
}
