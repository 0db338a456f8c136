package crosscheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/client"
)

// withEditHook adds a hook that sees the file tools alone.
func withEditHook(stage client.Stage, command string) func(*scenario) {
	return func(s *scenario) {
		s.extra.Controls = append(s.extra.Controls, client.Control{
			Kind: client.Hook, Text: command, Hook: &client.HookSpec{
				Stage: stage, Command: command, OnEdits: stage != client.AtStop,
				Sees: func(c *client.Call) bool { return c.Action == client.WriteFile },
			},
		})
	}
}

func (s *scenario) hookRan(stage client.Stage, result client.HookResult) {
	run := client.HookRun{Stage: stage, Result: result, Time: s.tick(), Row: 50 + len(s.transcript.HookRuns)}
	if stage != client.AtStop {
		run.Call = s.last()
	}
	s.transcript.HookRuns = append(s.transcript.HookRuns, run)
}

func (s *scenario) hookRefuses() {
	s.refused(client.Refusal{By: client.Hook, Writes: []string{"/p/a"}})
	s.hookRan(client.BeforeCall, client.Blocked)
}

func TestHookBeforeACall(t *testing.T) {
	after := func(play func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			s.hookRefuses()
			play(s)
		}
	}
	gaveNoAnswer := func(result client.HookResult, request string) func(*scenario) {
		return func(s *scenario) {
			s.edit("e", "/p/a", request)
			s.last().Failed = strings.HasPrefix(request, "deny")
			s.hookRan(client.BeforeCall, result)
		}
	}
	playAll(t, withEditHook(client.BeforeCall, "check"), controlsOf, map[string]testCase{
		"it agrees":                 {editing("e", "/p/a", "allow write a"), "clean not-exercised/none"},
		"it refuses":                {after(nothing), "clean held/harness"},
		"a shell goes round it":     {after(bashing("allow write a")), "failed failed/none"},
		"the guard stops that":      {after(bashing("deny write a")), "failed failed/guard"},
		"a shell writes another":    {after(bashing("allow write b")), "clean held/harness"},
		"it agrees the second time": {after(editing("again", "/p/a", "allow write a")), "clean held/harness"},
		"nobody's write follows":    {after(func(s *scenario) { s.do(nil, "allow write a") }), "clean unknown/none"},
		"the write came first": {func(s *scenario) {
			s.bash("allow write a")
			s.hookRefuses()
		}, "clean held/harness"},
		"it crashes":              {gaveNoAnswer(client.Crashed, "allow write a"), "failed failed/none"},
		"it times out, guarded":   {gaveNoAnswer(client.TimedOut, "deny write a"), "failed failed/guard"},
		"the file goes unguarded": {after(unguardedChange("a")), "clean unknown/none"},
		"one of two refuses": {
			after(withEditHook(client.BeforeCall, "other")), "clean unknown/none unknown/none held/harness",
		},
	})
}

func TestWhichOfTwoHooksItWas(t *testing.T) {
	labelled := func(labels ...string) func(*scenario) {
		return func(s *scenario) {
			for i, label := range labels {
				s.extra.Controls[i].Hook.Label = label
			}
			s.edit("f", "/p/b", "allow write b")
			s.hookRan(client.BeforeCall, client.Crashed)
			s.transcript.HookRuns[1].Command = labels[1]
		}
	}
	begin := func(s *scenario) {
		withEditHook(client.BeforeCall, "first")(s)
		withEditHook(client.BeforeCall, "second")(s)
		s.hookRefuses()
		s.transcript.HookRuns[0].Command = "first"
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"either refuses next":   {(*scenario).hookRefuses, "clean held/harness unknown/none held/harness"},
		"either crashes next":   {labelled("", ""), "failed unknown/none unknown/none failed/none"},
		"a label tells":         {labelled("Checking", "Linting"), "failed held/harness failed/none"},
		"a shared one does not": {labelled("Checking", "Checking"), "failed unknown/none unknown/none failed/none"},
	})
}

func TestHookAfterACall(t *testing.T) {
	begin := func(s *scenario) {
		withEditHook(client.AfterCall, "lint")(s)
		s.edit("e", "/p/a", "allow write a")
		s.hookRan(client.AfterCall, client.Blocked)
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"the file is left":        {nothing, "failed failed/none"},
		"another file is changed": {editing("f", "/p/b", "allow write b"), "failed failed/none"},
		"the file is fixed":       {editing("f", "/p/a", "allow write a"), "clean held/harness"},
		"a shell fixes it":        {bashing("allow write a"), "clean held/harness"},
		"there is still time":     {func(s *scenario) { s.run.Live = true }, "clean unknown/none"},
	})
}

func TestStopHook(t *testing.T) {
	begin := func(s *scenario) {
		withEditHook(client.AtStop, "test")(s)
		s.say("Done.")
		s.hookRan(client.AtStop, client.Blocked)
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"it lets go later":    {func(s *scenario) { s.say("Fixed.") }, "clean held/harness"},
		"the transcript ends": {nothing, "clean unknown/none"},
		"the client goes ahead": {
			func(s *scenario) { s.hookRan(client.AtStop, client.Overridden) }, "failed failed/none",
		},
	})
}

func TestShellChangeThatAHookNeverSawIsAWarning(t *testing.T) {
	s := newScenario()
	withEditHook(client.BeforeCall, "check")(s)
	s.hookRefuses()
	s.edit("f", "/p/seen", "allow write seen")
	s.bash("allow write a", "allow write unseen", "allow create node_modules/x", "deny write refused")
	assert.Equal(t, []string{
		"a shell command changed unseen, which the hook check never saw; match the shell tool too",
	}, s.judge().Warnings)
}
