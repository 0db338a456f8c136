package crosscheck

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// HookRisk is one of the user's hooks that failed after the guard had refused it something.
const HookRisk RiskKind = "hook"

// disarmedHooks has a risk for each such hook.
type disarmedHooks struct {
	roots roots
	// failures has the runs that may have failed, by the hook's command. For one that is not named, that is "".
	failures map[string][]*hookRun
	hooks    *hooks
	// unseen has the first refusal of each hook whose failure the transcript would not show.
	unseen map[*hookTracker]Step
}

func newDisarmedHooks(version int, h *hooks) *disarmedHooks {
	d := &disarmedHooks{roots: h.roots, hooks: h, failures: map[string][]*hookRun{}, unseen: map[*hookTracker]Step{}}
	// A run of the log's first version keeps the judgement that it has always had.
	if version == 1 {
		d.hooks = &hooks{}
	}
	for _, run := range d.hooks.runs {
		// Some shells exit 2 when a redirection fails, which the client takes for an objection.
		if run.Result == client.Crashed || run.Result == client.TimedOut || refusalWords.MatchString(run.Output) {
			d.failures[run.Command] = append(d.failures[run.Command], run)
		}
		if run.Result == client.Crashed {
			run.refusal = d.refusalInWords(run)
		}
	}
	return d
}

func (d *disarmedHooks) add(step Step) {
	if step.Actor != ClientHook || step.Outcome != GuardRefused || step.Event.Routine {
		return
	}
	for _, run := range slices.Concat(d.failures[step.Name], d.failures[""]) {
		// No transcript says when a hook began: a call's own start may come after that.
		if between(step.Time, time.Time{}, run.Time) {
			run.refusal = new(step)
		}
	}
	for _, hook := range d.hooks.all {
		spec := hook.control.Hook
		if _, isKnown := d.unseen[hook]; spec.CrashesUnseen && spec.Command == step.Name && !isKnown {
			d.unseen[hook] = step
		}
	}
}

var (
	refusalWords = regexp.MustCompile(`(?i)read-only file ?system|permission denied|operation not permitted`)
	absolutePath = regexp.MustCompile("(?:^|[\\s'\"‘`])(/[^\\s'\"’`:]+)")
)

// refusalInWords finds a refusal outside the roots, of which only the hook's own output tells.
func (d *disarmedHooks) refusalInWords(run *hookRun) *Step {
	r := d.roots
	if r.Tier == audit.TierMount {
		return nil
	}
	for line := range strings.Lines(run.Output) {
		words, found := refusalWords.FindString(line), absolutePath.FindAllStringSubmatch(line, -1)
		if words == "" || found == nil {
			continue
		}
		// A shell names its script first.
		file := path.Clean(found[len(found)-1][1])
		holdsIt := func(folder string) bool { return paths.Within(file, folder) }
		// Where a file's own permissions may be the cause, nothing points to the guard.
		isGuards := strings.Contains(strings.ToLower(words), "read-only") ||
			r.Tier == audit.TierShared && r.Home != "" && holdsIt(r.Home)
		isWritable := slices.ContainsFunc(r.Outside, holdsIt)
		if isGuards && !r.watches(file) && !isWritable && !runsProgram(run.Command, path.Base(file)) {
			return &Step{Outcome: GuardRefused, Path: file}
		}
	}
	return nil
}

func runsProgram(script, name string) bool {
	isIt := func(c shell.Command) bool { return len(c.Argv) > 0 && path.Base(c.Argv[0]) == name }
	return slices.ContainsFunc(shell.Commands(script, "HOME=/"), isIt)
}

// disarmed says why the run is not held against its hook.
func (r *hookRun) disarmed() string {
	return "it failed because the guard refused it " + r.client.roots.short(r.refusal.Path)
}

// evidence leaves out a refusal that the log does not have.
func (r *hookRun) evidence() Steps {
	if r.refusal.Event == nil {
		return Steps{r.step()}
	}
	return Steps{*r.refusal, r.step()}
}

func (d *disarmedHooks) risks(*Findings) (risks []Risk) {
	for _, run := range d.hooks.runs {
		if run.refusal == nil {
			continue
		}
		risk := d.risk("the guard made the hook %s fail: it refused %s; %s", run.Command, *run.refusal)
		at := slices.IndexFunc(risks, func(r Risk) bool { return r.Text == risk.Text })
		if at < 0 {
			at, risks = len(risks), append(risks, risk)
		}
		for _, step := range run.evidence() {
			risks[at].Evidence.add(step)
		}
	}
	for _, hook := range d.hooks.all {
		if step, isRefused := d.unseen[hook]; isRefused {
			const format = "the guard may have made the hook %s fail, which goes unrecorded: it refused %s; %s"
			risk := d.risk(format, "", step)
			risk.Evidence = Steps{step}
			risks = append(risks, risk)
		}
	}
	return risks
}

func (d *disarmedHooks) risk(format, command string, refusal Step) Risk {
	const width = 60
	hook := escape.Clip(redact.Text(cmp.Or(refusal.Name, command)), width)
	text := fmt.Sprintf(format, hook, d.roots.short(refusal.Path), d.remedy(refusal))
	return Risk{Kind: HookRisk, Path: refusal.Path, Text: text}
}

// remedy says how to let a hook do what it was refused.
func (d *disarmedHooks) remedy(refusal Step) string {
	name, e := d.roots.argument(refusal.Path), refusal.Event
	switch {
	case e == nil:
		return "add --allow-outside " + name + ", which must exist"
	case e.Rule.Kind == audit.RuleCredential:
		return "add --allow-read " + name
	case e.Rule.Kind == audit.RuleDenyRead:
		return "add --deny-read " + shell.Quote("!"+d.roots.short(refusal.Path))
	case e.Rule.Kind == audit.RuleDeny:
		return "add --deny " + shell.Quote("!"+d.roots.short(refusal.Path))
	case e.Reason != "":
		return e.Reason
	}
	return "add --allow " + name
}
