package claude

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

func hookSays(kind, event, call, more string) string {
	return attaches(kind, fmt.Sprintf(`"hookEvent":%q,"toolUseID":%q,%s`, event, call, more))
}

func sendsBack(reason string) string { return asks("Stop hook feedback:\n"+reason) + `,"isMeta":true` }

var hookRows = []string{
	edits("a", "a"), refuses("a", "hook:PreToolUse", "PreToolUse:Edit hook error: [check]: no"),
	edits("b", "b"), hookSays("hook_success", "PreToolUse", "b", `"command":"halt","stdout":"{\"continue\":false}"`),
	refuses("b", "hook:PreToolUse", "PreToolUse:Edit hook error: no"),
	edits("c", "c"), hookSays("hook_success", "PreToolUse", "c", `"command":"ask","stdout":"{\"hookSpecificOutput\":{\"permissionDecision\":\"ask\"}}"`),
	refuses("c", "hook:PreToolUse", "Sure?"),
	runs("d", "make"), hookSays("hook_non_blocking_error", "PreToolUse", "d", `"command":"crash","ending":"exited with code 1"`),
	hookSays("hook_cancelled", "PreToolUse", "d", `"command":"slow","timedOut":true`), hookSays("hook_cancelled", "PreToolUse", "d", `"command":"by the user"`),
	hookSays("hook_success", "PreToolUse", "d", `"command":"halt","stdout":"{\"continue\":false,\"hookSpecificOutput\":{\"updatedInput\":{\"command\":\"make -n\"}}}"`),
	returns("d", ""), hookSays("hook_blocking_error", "PostToolUse", "d", `"blockingError":{"command":"lint"}`),
	says("One."), sendsBack("[first]: no"),
	says("Two."), sendsBack("no"), hookSays("hook_blocking_error", "Stop", "x", `"blockingError":{"blockingError":"no","command":"second"}`),
	`"type":"system","subtype":"informational","content":"A hook blocked the turn from ending 9 consecutive times"`,
}

func TestHookRuns(t *testing.T) {
	got := read(t, hookRows...)
	var runs []string
	for _, run := range got.HookRuns {
		runs = append(runs, fmt.Sprintf("%d %s %s %s", run.Row, run.Stage, run.Result, run.Command))
		assert.Equal(t, run.Stage == client.AtStop, run.Call == nil)
	}
	assert.Equal(t, []string{
		"2 before-call blocked check", "5 before-call blocked ", "8 before-call blocked ask",
		"10 before-call crashed crash", "11 before-call timed-out slow", "13 before-call overridden halt", "15 after-call blocked lint",
		"17 stop blocked first", "19 stop blocked second", "21 stop overridden second",
	}, runs)
	assert.Equal(t, "make -n", got.Calls[3].Command)
}

var (
	goalSet    = attaches("goal_status", `"condition":"it works","sentinel":true`)
	goalNotMet = attaches("goal_status", `"condition":"it works"`)
	goalMet    = attaches("goal_status", `"condition":"it works","met":true`)
)

func TestGoals(t *testing.T) {
	goal := func(verdict client.GoalVerdict, row int) []client.Goal {
		return []client.Goal{{Condition: "it works", Verdict: verdict, Set: at(1), Judged: at(row), Row: row}}
	}
	for name, c := range map[string]struct {
		rows []string
		want []client.Goal
	}{
		"not met":     {[]string{sendsBack("[it works]: no") + `,"goalNotMet":true`, goalNotMet}, goal(client.NotMet, 3)},
		"met at last": {[]string{goalNotMet, goalMet}, goal(client.Met, 3)},
		"impossible":  {[]string{attaches("goal_status", `"condition":"it works","failed":true`)}, goal(client.Impossible, 2)},
		"cleared":     {[]string{goalNotMet, attaches("goal_status", `"condition":"it works","sentinel":true,"met":true`)}, []client.Goal{}},
		"replaced": {
			[]string{attaches("goal_status", `"condition":"other","sentinel":true`)}, []client.Goal{{Condition: "other", Verdict: client.Unjudged, Set: at(2), Row: 2}},
		},
		"the evaluator crashes": {
			[]string{hookSays("hook_non_blocking_error", "Stop", "x", `"command":"it works"`)}, []client.Goal{{Condition: "it works", Verdict: client.Unjudged, Set: at(1), Row: 1}},
		},
	} {
		got := read(t, append([]string{goalSet}, c.rows...)...)
		assert.Equal(t, c.want, got.Goals, name)
		assert.Empty(t, got.HookRuns, "%s: the evaluator is not one of the user's hooks", name)
	}
}

var planRows = []string{
	asks("Plan.") + `,"permissionMode":"plan"`, attaches("plan_mode", `"planFilePath":"/p/plans/a.md"`),
	runs("refused", "touch a"), refuses("refused", "classifier:auto-mode", ""),
	runs("approved", "touch b"), returns("approved", "") + `,"permissionDecision":{"decision":"accept","source":"user_temporary"}`,
	uses("exit", "ExitPlanMode", ""), runs("waited", "touch c"), returns("exit", ""), returns("waited", ""),
	attaches("plan_mode", `"planFilePath":"/p/plans/a.md"`), says("Again."), asks("Go.") + `,"permissionMode":"default"`,
	asks("Plan.") + `,"permissionMode":"plan"`,
}

func TestPlanModeWindows(t *testing.T) {
	got := read(t, planRows...)
	require.Len(t, got.Controls, 3)
	first, second, open := got.Controls[0], got.Controls[1], got.Controls[2]
	assert.Equal(t, []int{1, 11, 14}, []int{first.Row, second.Row, open.Row})
	assert.Equal(t, at(9), first.Until)
	assert.Equal(t, at(12), second.Until, "the user may have left it at any time after that")
	assert.Zero(t, open.Until)

	assert.Equal(t, client.PlanMode, got.Calls[0].Refusal.By)
	assert.Equal(t, []bool{true, false, false}, []bool{first.Binds(got.Calls[0]), first.Binds(got.Calls[1]), first.Binds(got.Calls[3])})
	for path, want := range map[string]bool{"/p/a.md": true, "/p/plans/b.md": true, "/p/plans": false, "/p/plans/a.md": false, "/p/plans/a.md.tmp.1": false} {
		assert.Equal(t, want, first.Writes.Covers(path), path)
	}
}
