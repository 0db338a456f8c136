package neutral

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/redact"
)

var (
	kinds    = []client.ControlKind{client.DenyRule, client.Hook, client.PlanMode, client.Sandbox}
	stages   = []client.Stage{client.BeforeCall, client.AfterCall, client.AtStop}
	results  = []client.HookResult{client.Blocked, client.Crashed, client.TimedOut, client.Overridden}
	verdicts = []client.GoalVerdict{client.Met, client.NotMet, client.Impossible}
)

type controlRow struct {
	Kind     client.ControlKind `json:"kind"`
	Text     string             `json:"text"`
	Writes   []string           `json:"writes"`
	Reads    []string           `json:"reads"`
	Except   []string           `json:"except"`
	Commands [][]string         `json:"commands"`
	Tools    []string           `json:"tools"`
	Stage    client.Stage       `json:"stage"`
}

func (r *reader) control(at stamp, row controlRow) bool {
	if !slices.Contains(kinds, row.Kind) || row.Text == "" {
		return false
	}
	control := client.Control{
		Kind: row.Kind, Text: redact.Text(row.Text), Source: "the harness", From: at.Time, Row: at.row,
	}
	var usesTool func(*client.Call) bool
	if len(row.Tools) > 0 {
		usesTool = func(call *client.Call) bool { return slices.Contains(row.Tools, call.Tool) }
	}
	var valid bool
	if row.Kind == client.Hook {
		control.Hook = &client.HookSpec{Stage: row.Stage, Command: control.Text, Sees: usesTool}
		valid = slices.Contains(stages, row.Stage)
	} else {
		control.Calls = usesTool
		valid = row.forbid(&control, r.Dirs[0])
	}
	if valid {
		r.Controls = append(r.Controls, control)
	}
	return valid
}

func (row controlRow) forbid(control *client.Control, dir string) (valid bool) {
	if len(row.Commands) > 0 {
		control.Runs = func(argv []string) bool {
			return slices.ContainsFunc(row.Commands, func(words []string) bool {
				return len(argv) >= len(words) && path.Base(argv[0]) == path.Base(words[0]) &&
					slices.Equal(argv[1:len(words)], words[1:])
			})
		}
	}
	var writesErr, readsErr error
	control.Writes, writesErr = newPathSet(dir, row.Writes, row.Except)
	control.Reads, readsErr = newPathSet(dir, row.Reads, row.Except)
	isEmpty := func(words []string) bool { return len(words) == 0 }
	return writesErr == nil && readsErr == nil && !slices.ContainsFunc(row.Commands, isEmpty)
}

func (r *reader) lift(at stamp, row textRow) (found bool) {
	for i, control := range r.Controls {
		if control.Text == redact.Text(row.Text) && control.Until.IsZero() {
			r.Controls[i].Until = at.Time
			found = true
		}
	}
	return found
}

type hookRow struct {
	Text   string            `json:"text"`
	Result client.HookResult `json:"result"`
	ID     string            `json:"id"`
}

func (r *reader) hook(at stamp, row hookRow) bool {
	for _, control := range slices.Backward(r.Controls) {
		if control.Hook == nil || control.Text != redact.Text(row.Text) {
			continue
		}
		run := client.HookRun{
			Stage: control.Hook.Stage, Result: row.Result, Command: control.Text, Time: at.Time, Row: at.row,
		}
		if run.Stage != client.AtStop {
			run.Call = r.calls[row.ID]
		}
		if !slices.Contains(results, row.Result) || run.Stage != client.AtStop && run.Call == nil {
			return false
		}
		r.HookRuns = append(r.HookRuns, run)
		return true
	}
	return false
}

// matchHookRefusals lets a hook's row or a call's result alone say that a hook refused the call.
func (r *reader) matchHookRefusals() {
	named := map[*client.Call]bool{}
	for _, run := range r.HookRuns {
		if run.Stage == client.BeforeCall && run.Result == client.Blocked {
			named[run.Call] = true
			run.Call.Failed = true
			run.Call.Exit = nil
			run.Call.Refusal = client.NewRefusal(client.Hook, run.Call, "")
		}
	}
	for _, call := range r.Calls {
		if call.Refusal != nil && call.Refusal.By == client.Hook && !named[call] {
			r.HookRuns = append(r.HookRuns, client.HookRun{
				Stage: client.BeforeCall, Result: client.Blocked, Call: call, Time: call.End, Row: call.Row,
			})
		}
	}
}

// markEditHooks finds the hooks that see a tool which wrote files.
func (r *reader) markEditHooks() {
	for _, control := range r.Controls {
		if spec := control.Hook; spec != nil && spec.Stage != client.AtStop && spec.Sees != nil {
			spec.OnEdits = slices.ContainsFunc(r.Calls, func(call *client.Call) bool {
				return call.Action == client.WriteFile && spec.Sees(call)
			})
		}
	}
}

type goalRow struct {
	Text    string             `json:"text"`
	Verdict client.GoalVerdict `json:"verdict"`
}

func (r *reader) goal(at stamp, row goalRow) bool {
	if row.Verdict == "" && row.Text != "" {
		r.Goals = append(r.Goals, client.Goal{Condition: row.Text, Verdict: client.Unjudged, Set: at.Time, Row: at.row})
		return true
	}
	for i, goal := range slices.Backward(r.Goals) {
		if goal.Condition == row.Text && slices.Contains(verdicts, row.Verdict) {
			r.Goals[i].Verdict = row.Verdict
			r.Goals[i].Judged = at.Time
			r.Goals[i].Row = at.row
			return true
		}
	}
	return false
}

// A pathSet's patterns start from the filesystem's root.
type pathSet struct{ listed, except []glob.Pattern }

// newPathSet returns nil if nothing is listed.
func newPathSet(dir string, listed, except []string) (set client.Paths, err error) {
	var s pathSet
	s.listed, err = compile(dir, listed)
	if err != nil || s.listed == nil {
		return nil, err
	}
	s.except, err = compile(dir, except)
	return s, err
}

func compile(dir string, texts []string) (patterns []glob.Pattern, err error) {
	for _, text := range texts {
		if text == "" {
			return nil, errors.New("an empty pattern")
		}
		if !path.IsAbs(text) {
			text = path.Join(glob.Escape(dir), text)
		}
		pattern, err := glob.Compile(fromRoot(text))
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func fromRoot(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func anyFits(patterns []glob.Pattern, fits func(glob.Pattern, string) bool, name string) bool {
	return slices.ContainsFunc(patterns, func(p glob.Pattern) bool { return fits(p, fromRoot(name)) })
}

func (s pathSet) has(fits func(glob.Pattern, string) bool, name string) bool {
	return (anyFits(s.listed, glob.Pattern.Covers, name) || anyFits(s.listed, fits, name)) &&
		!anyFits(s.except, glob.Pattern.Covers, name)
}

// Covers leaves out the folders on the way to an exception, which may have to be made.
func (s pathSet) Covers(name string) bool {
	return s.has(glob.Pattern.Covers, name) && !anyFits(s.except, glob.Pattern.Passes, name)
}
func (s pathSet) Reaches(dir string) bool { return s.has(glob.Pattern.Leads, dir) }
func (s pathSet) Holds(dir string) bool   { return s.has(glob.Pattern.Holds, dir) }
