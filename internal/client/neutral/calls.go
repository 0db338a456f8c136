package neutral

import (
	"cmp"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

type callRow struct {
	ID      string   `json:"id"`
	Tool    string   `json:"tool"`
	Action  string   `json:"action"`
	Paths   []string `json:"paths"`
	Command string   `json:"command"`
	Dir     string   `json:"dir"`
}

var actions = map[string]client.Action{
	"read": client.ReadFile, "write": client.WriteFile, "shell": client.RunShell,
	"delegate": client.Delegate, "other": client.Other,
}

func (r *reader) call(at stamp, row callRow) bool {
	action, known := actions[row.Action]
	if !known || row.ID == "" || r.calls[row.ID] != nil {
		return false
	}
	call := &client.Call{
		ID:      row.ID,
		Tool:    cmp.Or(row.Tool, row.Action),
		Action:  action,
		Command: row.Command,
		Dir:     paths.Absolute(r.Dirs[0], row.Dir),
		Start:   at.Time,
		Row:     at.row,
	}
	for _, file := range row.Paths {
		call.Paths = append(call.Paths, paths.Absolute(call.Dir, file))
	}
	r.calls[row.ID] = call
	r.Calls = append(r.Calls, call)
	return true
}

type resultRow struct {
	ID      string `json:"id"`
	Exit    *int   `json:"exit"`
	Failed  bool   `json:"failed"`
	Refused string `json:"refused"`
}

var refusers = map[string]client.ControlKind{
	"deny-rule": client.DenyRule, "hook": client.Hook, "plan-mode": client.PlanMode, "sandbox": client.Sandbox,
	"other": "",
}

func (r *reader) result(at stamp, row resultRow) bool {
	call := r.calls[row.ID]
	if call == nil || at.Time.Before(call.Start) {
		return false
	}
	if row.Refused != "" {
		by, known := refusers[row.Refused]
		if !known || row.Exit != nil || !call.End.IsZero() {
			return false
		}
		call.Refusal = client.NewRefusal(by, call, "")
	} else if call.Refusal != nil {
		return false
	}
	if row.Exit != nil {
		call.Exit = &client.Exit{Status: *row.Exit, Time: at.Time}
	}
	// A later result is the end of a command in the background.
	if call.End.IsZero() {
		call.End = at.Time
		call.Failed = row.Failed || call.Refusal != nil || row.Exit != nil && *row.Exit != 0
	}
	return true
}
