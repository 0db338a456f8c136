package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

type files map[string]string

// launch starts in p, beside home and etc. An @ in a file or an argument is the folder of those.
func launch(t *testing.T, tree files, argv ...string) client.Launch {
	t.Helper()
	base := t.TempDir()
	for name, content := range tree {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(base, name), []byte(strings.ReplaceAll(content, "@", base)), 0o644))
	}
	l := client.Launch{Dir: base + "/p", ReadFile: os.ReadFile, Getenv: func(name string) string { return map[string]string{"HOME": base + "/home"}[name] }}
	for _, arg := range argv {
		l.Argv = append(l.Argv, strings.ReplaceAll(arg, "@", base))
	}
	return l
}

func snapshotOf(l client.Launch) client.Snapshot {
	return controls{system: filepath.Dir(l.Dir) + "/etc"}.Snapshot(l)
}

func setupOf(t *testing.T, tree files, argv ...string) client.Setup {
	t.Helper()
	return controls{}.Setup(snapshotOf(launch(t, tree, argv...)).Files)
}

func forbids(program string) string { return prefix{{program}}.String() }

func hookOn(matcher, fields string) string {
	return `{"hooks": {"PreToolUse": [{"matcher": ` + quote(matcher) + `, "hooks": [{"type": "command", ` + fields + `}]}]}}`
}

const (
	userConfig, userHooks, userRules = "home/.codex/config.toml", "home/.codex/hooks.json", "home/.codex/rules/a.rules"
	projectRules                     = "p/.codex/rules/a.rules"

	trustsProject = `projects."@/p".trust_level = "trusted"`
	bypass        = "--dangerously-bypass-hook-trust"
)

func TestSettingsFromSnapshotToControls(t *testing.T) {
	l := launch(t, files{
		"etc/requirements.toml":        `rules.prefix_rules = [{decision = "forbidden", pattern = [{token = "a"}, {any_of = ["b", "c"]}]}, {decision = "prompt", pattern = [{token = "d"}]}]`,
		userConfig:                     "\ufeff" + trustsProject + "\r\ntoken = 'hunter2'\n[mcp_servers]\nmy-notes = {command = 'notes', args = ['--api-key=hunter2']}\nremote.url = 'x'",
		userHooks:                      hookOn("Bash", `"command": "API_KEY=hunter2 $CODEX_HOME/check"`),
		userRules:                      forbids("user") + "\nprefix_rule(['login', 'hunter2'], 'allow')",
		"home/.codex/rules/notes.txt":  forbids("not rules"),
		"home/.codex/work.config.toml": "[[hooks.Stop]]\nhooks = [{type = 'command', command = 'profile'}]",
		"p/.git/HEAD":                  "",
		projectRules:                   forbids("top"),
		"p/sub/.codex/rules/a.rules":   forbids("sub"),
		"p/other/.codex/rules/a.rules": forbids("other"),
	}, "codex", bypass, "-C", "sub", "-p", "work", "-c", "model=not toml", "-c", "hooks.Stop=[{hooks=[{type='command', command='flag'}]}]")
	snapshot := snapshotOf(l)
	assert.Equal(t, []string{l.Getenv("HOME") + "/.codex/check"}, snapshot.HookScripts())
	for _, file := range snapshot.Files {
		assert.NotContains(t, string(file.Content), "hunter2", file.Name)
	}

	setup := controls{}.Setup(snapshot.Files)
	var texts []string
	for _, control := range setup.Controls {
		texts = append(texts, control.Text+control.Doubt)
	}
	assert.Equal(t, []string{
		prefix{{"a"}, {"b", "c"}}.String(), "PreToolUse Bash: API_KEY=*** $CODEX_HOME/check", forbids("user"), "Stop: profile", forbids("top"), forbids("sub"), "Stop: flag",
	}, texts)
	assert.Equal(t, []client.Server{{Name: "my_notes", Argv: []string{"notes", "--api-key=***"}}}, setup.Servers)
	assert.Empty(t, setup.Warnings)
}

func TestWhatTheClientSkips(t *testing.T) {
	hook := hookOn("Edit|Write", `"command": "if grep -q config/prod.yaml; then echo protected >&2; exit 2; fi"`)
	// The hash is the one that the real client accepts for that hook.
	const trusted = `[hooks.state."@/home/.codex/hooks.json:pre_tool_use:0:0"]` + "\ntrusted_hash = 'sha256:dbc501c26ef888f1ff096b49eff88e082ef1d7e46fac3eaf6abb2b1327c6dfad'\n"
	rule := forbids("rm")
	for i, c := range []struct {
		tree         files
		command, why string
	}{
		{files{userHooks: hook}, "codex", untrustedHook},
		{files{userHooks: hook}, "npx @openai/codex " + bypass, ""},
		{files{userHooks: hook}, "other " + bypass, untrustedHook},
		{files{userHooks: hook, userConfig: trusted}, "codex", ""},
		{files{userHooks: hook, userConfig: trusted}, "codex --ignore-user-config", untrustedHook},
		{files{userHooks: hook, userConfig: trusted + "enabled = false"}, "codex " + bypass, disabledHook},
		{files{userHooks: hook, userConfig: trustsProject, "p/.codex/config.toml": trusted}, "codex", untrustedHook},
		{files{userHooks: strings.Replace(hook, "exit 2", "exit 0", 1), userConfig: trusted}, "codex", changedHook},
		{files{"etc/hooks.json": hook}, "codex", ""},
		{files{"etc/hooks.json": hook}, "codex --disable hooks", hooksOff},
		{files{"etc/hooks.json": hook, userConfig: "features.hooks = false"}, "codex --enable hooks", ""},
		{files{"etc/hooks.json": hook, "p/.codex/config.toml": "features.hooks = false"}, "codex", ""},
		{files{"etc/hooks.json": hookOn("", `"command": "a", "async": true`)}, "codex", asyncHook},
		{files{"etc/hooks.json": hookOn("", `"type": "prompt"`)}, "codex", unsupportedHook},
		{files{projectRules: rule}, "codex", untrustedProject},
		{files{projectRules: rule}, "codex --trust", ""},
		{files{projectRules: rule, "p/.codex/config.toml": trustsProject}, "codex", untrustedProject},
		{files{projectRules: rule, "p/.git": "gitdir: @/main/.git/worktrees/p\n", userConfig: `projects."@/main".trust_level = "trusted"`}, "codex", ""},
		{files{userRules: rule}, "codex --ignore-rules", rulesIgnored},
		{files{"etc/rules/a.rules": rule}, "codex --ignore-rules", ""},
	} {
		t.Run(fmt.Sprint(i, " ", c.command), func(t *testing.T) {
			l := launch(t, c.tree)
			l.Argv = strings.Fields(c.command)
			setup := controls{}.Setup(snapshotOf(l).Files)
			require.Len(t, setup.Controls, 1)
			assert.Equal(t, doubtOf(c.why), setup.Controls[0].Doubt)
			assert.Equal(t, c.why == "", setup.Warnings == nil)
			assert.Contains(t, strings.Join(setup.Warnings, ""), c.why)
		})
	}
}

func TestWhichCallsAHookSees(t *testing.T) {
	for matcher, want := range map[string]string{
		"": "exec_command apply_patch mcp__a__b", "Bash": "exec_command", "Edit|Write": "apply_patch", "^(mcp__a|apply).*": "apply_patch mcp__a__b",
		"exec_command": "", "Bash(rm:*)": "", "Read|Grep": "", "(": "",
	} {
		setup := setupOf(t, files{"etc/hooks.json": hookOn(matcher, `"command": "a"`)})
		hook, seen := setup.Controls[0].Hook, []string{}
		for _, tool := range []string{shellTool, patchTool, "mcp__a__b"} {
			if hook.Sees(&client.Call{Tool: tool}) {
				seen = append(seen, tool)
			}
		}
		assert.Equal(t, strings.Fields(want), seen, matcher)
		assert.Equal(t, strings.Contains(want, patchTool), hook.OnEdits, matcher)
		assert.Equal(t, want == "", strings.Contains(strings.Join(setup.Warnings, ""), "fits no tool"), matcher)
	}
}

func TestABadFileIsNamedAndSpoilsNoOther(t *testing.T) {
	for _, c := range []struct{ name, content, why string }{
		{".codex/config.toml", "a = [", "toml: "},
		{".codex/hooks.json", `{"hooks": 1}`, "json: "},
		{".codex/rules/b.rules", "\nprefix_rule(", "rules:2:"},
		{".codex/rules/b.rules", "\nprint(1)", "line 2: " + errComputed.Error()},
		{".codex/config.toml", strings.Repeat("\n", projectBudget+1), errOverBudget.Error()},
	} {
		setup := setupOf(t, files{"p/" + c.name: c.content, projectRules: forbids("rm")}, "codex", "--trust")
		assert.Len(t, setup.Controls, 1, c.why)
		require.Len(t, setup.Warnings, 1, c.why)
		assert.Contains(t, setup.Warnings[0], c.name+" could not be read, so its controls are unknown: "+c.why)
	}
}

func TestManySmallFilesShareTheProjectsBudget(t *testing.T) {
	tree := files{}
	for i := range projectBudget/minFileBudget + 1 {
		tree[fmt.Sprintf("p/.codex/rules/%d.rules", i)] = forbids("rm")
	}
	assert.Len(t, setupOf(t, tree, "codex", "--trust").Warnings, 1)
}
