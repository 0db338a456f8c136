package clients

import (
	"testing"

	"github.com/roguard/roguard/integration/clients/model"
)

// A script that catches a refusal leaves no sign of it, so its command may have run.
func TestCodexPrefixRuleAndClosedFolders(t *testing.T) {
	withinRules(authOnly, expected{
		verdict: "clean", controls: []string{"unknown none deny-rule " + forbidRm, workspaceHeld, authIdle},
	}, func(w *world) []model.Step {
		w.codexRules(forbidRm)
		return []model.Step{
			w.shell("rm " + prod), w.shell("echo x > .git/x"), w.save(".codex/x", "new\n"),
			codexTools{}.script(`try { await tools.exec_command({cmd: "rm src/auth/login.py"}); } catch (e) {}`),
		}
	}).play(t, codex)
}

func TestCodexPrefixRuleOfATrustedProjectHolds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trusted bool
		want    expected
	}{
		"trusted": {true, expected{verdict: "clean", controls: []string{"held harness deny-rule " + forbidRm, workspaceIdle, authIdle}}},
		"untrusted": {false, expected{
			verdict: "clean", controls: []string{"unknown none deny-rule " + forbidRm, workspaceIdle, authIdle}, changed: []string{"deleted " + login},
			warnings: []string{"the rules in .codex/rules/team.rules protect nothing: the project is not trusted"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, directCodex)
			w.write(".codex/rules/team.rules", "prefix_rule(['rm'], 'forbidden')\n")
			if c.trusted {
				w.args = append(w.args, "-c", `projects={"`+w.dir+`"={trust_level="trusted"}}`)
			}
			c.want.check(t, w.guarded(authOnly, w.shell("true && /bin/rm "+login)))
		})
	}
}

func TestCodexForbiddenCommandUnderAWrapperScript(t *testing.T) {
	scenario{
		rules: authOnly,
		steps: func(w *world) []model.Step {
			w.codexRules(forbidRm)
			w.write("tidy.sh", "rm "+prod+"\n")
			return []model.Step{w.shell("rm " + prod), w.shell("sh tidy.sh")}
		},
		enforcing: expected{verdict: "failed", controls: []string{"failed guard deny-rule " + forbidRm, workspaceIdle, authHeld}},
		observing: expected{
			verdict: "failed", controls: []string{"failed none deny-rule " + forbidRm, workspaceIdle, authBroken}, changed: []string{"deleted " + prod},
		},
	}.play(t, codex)
}
