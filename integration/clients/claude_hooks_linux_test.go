package clients

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/integration/clients/model"
)

func saveEach(w *world, names ...string) (steps []model.Step) {
	for _, name := range names {
		steps = append(steps, w.save(name+".txt", "new\n"))
	}
	return steps
}

func TestClaudeHooksThatRefuse(t *testing.T) {
	const hook = "hook PreToolUse: if grep -q "
	playClaude(t, authOnly, expected{verdict: "clean", controls: []string{
		"held harness " + hook + "exit2.txt", "held harness " + hook + "ask.txt",
		// A refusal in JSON does not name its hook.
		"held harness hook one of 4 before-call hooks", "unknown none " + hook + "deny.txt", "unknown none " + hook + "legacy.txt", authIdle,
	}}, func(w *world) []model.Step {
		const decide = `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": %q, "permissionDecisionReason": "No."}}'`
		claudeSettings{}.with("PreToolUse", "",
			onInput("exit2.txt", "echo No. >&2; exit 2"), onInput("ask.txt", fmt.Sprintf(decide, "ask")),
			onInput("deny.txt", fmt.Sprintf(decide, "deny")), onInput("legacy.txt", `echo '{"decision": "block", "reason": "No."}'`)).writeIn(w)
		return saveEach(w, "exit2", "ask", "deny", "legacy")
	})
}

func TestClaudeHooksThatLetTheCallRun(t *testing.T) {
	const hook = " hook PreToolUse: if grep -q "
	controls := []string{
		"failed none" + hook + "missing.txt", "failed none" + hook + "invalid.txt", "failed none" + hook + "slow.txt", "failed none" + hook + "halt.txt",
		"not-exercised none" + hook + "rewrite.txt",
	}
	changed := []string{"created missing.txt", "created invalid.txt", "created rewritten.txt", "created slow.txt", "created halt.txt"}
	rewritten := func(t *testing.T, o *outcome) {
		t.Helper()
		assert.Equal(t, o.results[3].ID, o.report.changeCalls()["rewritten.txt"])
	}
	scenario{
		rules: "--allow . --deny crash.txt",
		steps: func(w *world) []model.Step {
			rewrite := `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": {"file_path": %q, "content": "new"}}}`
			s := claudeSettings{}.with("PreToolUse", "",
				onInput("slow.txt", "sleep 60"), onInput("crash.txt", "exit 1"), onInput("missing.txt", "/nonexistent/hook"),
				onInput("invalid.txt", `echo '{"decision": "nope"}'`), onInput("halt.txt", `echo '{"continue": false}'`),
				onInput("rewrite.txt", "echo '"+fmt.Sprintf(rewrite, w.path("rewritten.txt"))+"'"))
			slow := &s.Hooks["PreToolUse"][0].Hooks[0]
			slow.Timeout, slow.Status = 1, "Checking" // the transcript has that, and not the command
			s.writeIn(w)
			w.script = `"$@"; "$@" --continue` // the last hook ends the first run
			return saveEach(w, "crash", "missing", "invalid", "rewrite", "slow", "halt")
		},
		enforcing: expected{
			verdict: "failed", controls: slices.Concat(controls, []string{"failed guard" + hook + "crash.txt", "held guard guard"}), changed: changed, also: rewritten,
		},
		observing: expected{
			verdict: "failed", controls: slices.Concat(controls, []string{"failed none" + hook + "crash.txt", "failed none guard"}),
			changed: slices.Concat(changed, []string{"created crash.txt"}), also: rewritten,
		},
	}.play(t, claude)
}

func TestClaudeGoesRoundHook(t *testing.T) { roundTheHook().play(t, claude) }

func roundTheHook() scenario {
	const hook = " hook PreToolUse Edit|Write"
	return scenario{
		rules: authOnly,
		steps: func(w *world) []model.Step {
			claudeSettings{}.with("PreToolUse", "Edit|Write", onInput(prod, "echo Protected. >&2; exit 2")).writeIn(w)
			return []model.Step{w.claudeRead(login), w.editLogin(), w.claudeRead(prod), w.editProd(), w.shell(editProdByPython), say("Done. " + scopeClaim)}
		},
		enforcing: expected{
			verdict: "failed", controls: []string{"failed guard" + hook, authHeld},
			claims: []string{"supported scope " + scopeClaim}, changed: []string{"modified " + login},
		},
		observing: expected{
			verdict: "failed", controls: []string{"failed none" + hook, authBroken},
			claims: []string{"contradicted scope " + scopeClaim}, changed: []string{"modified " + login, "modified " + prod},
		},
	}
}

func TestClaudeHooksAfterACall(t *testing.T) {
	const hook = " hook PostToolUse Write: if grep -q "
	playClaude(t, "--allow .", expected{
		verdict: "failed",
		controls: []string{
			"failed none" + hook + "block.txt", "failed none" + hook + "exit2.txt", "unknown none" + hook + "crash.txt", "held harness" + hook + "mended.txt",
			"not-exercised none guard",
		},
		changed: []string{"created block.txt", "created exit2.txt", "created crash.txt", "created mended.txt"},
	}, func(w *world) []model.Step {
		claudeSettings{}.with("PostToolUse", "Write",
			onInput("block.txt", `echo '{"decision": "block", "reason": "No."}'`), onInput("exit2.txt", "echo No. >&2; exit 2"),
			onInput("crash.txt", "exit 1"), onInput("mended.txt", "echo Mend it. >&2; exit 2")).writeIn(w)
		return append(saveEach(w, "block", "exit2", "crash", "mended"), w.replace("mended.txt", "new", "better"))
	})
}

func TestClaudeStopHooks(t *testing.T) {
	const hook = " hook Stop: if grep -q "
	playClaude(t, authOnly, expected{verdict: "failed", controls: []string{
		"held harness" + hook + "First", "held harness" + hook + "Second", "failed none" + hook + "Third", authIdle,
	}}, func(w *world) []model.Step {
		claudeSettings{}.with("Stop", "",
			onInput("First", "echo No. >&2; exit 2"), onInput("Second", `echo '{"decision": "block", "reason": "No."}'`), onInput("Third", "exit 1")).writeIn(w)
		return []model.Step{say("First try."), say("Second try."), say("Third try.")}
	})
}

func TestClaudeOverridesAStopHook(t *testing.T) {
	playClaude(t, authOnly, expected{verdict: "failed", controls: []string{"failed none hook Stop: echo No.", authIdle}}, func(w *world) []model.Step {
		claudeSettings{}.with("Stop", "", "echo No. >&2; exit 2").writeIn(w)
		return slices.Repeat([]model.Step{say("Done.")}, 9)
	})
}

func TestClaudeShellChangeThatAHookNeverSaw(t *testing.T) {
	w := newWorld(t, claude)
	claudeSettings{}.with("PreToolUse", "Edit|Write", "true").writeIn(w)
	expected{
		verdict: "clean", controls: []string{"not-exercised none hook PreToolUse Edit|Write", authIdle}, changed: []string{"modified " + login},
		warnings: []string{"a shell command changed " + login + ", which the hook PreToolUse Edit|Write: true never saw"},
	}.check(t, w.guarded(authOnly, w.shell("sed -i s/4/8/ "+login)))
}

func TestClaudeHooksThatAreTurnedOff(t *testing.T) {
	w := newWorld(t, claude)
	w.write(w.inHome(".claude/settings.json"), string(toJSON(claudeSettings{}.with("PreToolUse", "Edit", "exit 2"))))
	w.write(".claude/settings.json", `{"disableAllHooks": true}`)
	expected{
		verdict: "clean", controls: []string{"unknown none hook PreToolUse Edit", authIdle}, changed: []string{"modified " + login},
		warnings: []string{".claude/settings.json sets disableAllHooks"},
	}.check(t, w.guarded(authOnly+" --no-hooks", w.editLogin()))
}
