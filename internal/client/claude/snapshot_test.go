package claude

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

func launch(t *testing.T, files map[string]string, argv ...string) client.Launch {
	t.Helper()
	base := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(base, name), []byte(content), 0o644))
	}
	return client.Launch{Dir: base + "/p", Argv: argv, ReadFile: os.ReadFile, Getenv: func(name string) string { return map[string]string{"HOME": base + "/home"}[name] }}
}

func TestSettingsFromSnapshotToControls(t *testing.T) {
	l := launch(t, map[string]string{
		"home/.claude/settings.json":    `{"env": {"MY_API_KEY": "abc", "EDITOR": "vi"}, "permissions": {"deny": ["Edit(/notes/**)"]}}`,
		"p/tools/lint.py":               "",
		"p/.claude/settings.local.json": `{"permissions":`,
		"p/.claude/settings.json": `{"permissions": {"deny": ["Bash(rm:*)"]}, "hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [
			{"command": "\"$CLAUDE_PROJECT_DIR\"/bin/check src/app.js && python3 tools/lint.py main.py; eslint x.js"}]}]}}`,
	}, "claude", "--settings", "ignored.json", "--settings", `{"permissions":{"deny":["Edit(a)"]}}`,
		"--disallowedTools", "Write,Bash(git commit:*)", "Edit(b)", "-p", "Hello")
	snapshot := controls{}.Snapshot(l)
	assert.Equal(t, []string{l.Dir + "/bin/check", l.Dir + "/tools/lint.py"}, snapshot.HookScripts())
	assert.Contains(t, string(snapshot.Files[0].Content), `{"MY_API_KEY": "***", "EDITOR": "***"}`)

	setup := controls{}.Setup(snapshot.Files)
	controls, warnings := setup.Controls, setup.Warnings
	var texts []string
	for _, control := range controls {
		text, _, _ := strings.Cut(control.Text, `: "`)
		texts = append(texts, text)
	}
	assert.Equal(t, []string{"Edit(/notes/**)", "Bash(rm:*)", "PreToolUse Edit", "Edit(a)", "Write", "Bash(git commit:*)", "Edit(b)"}, texts)
	assert.False(t, controls[0].Writes.Reaches(l.Dir), "in the user's settings, / is the settings' own folder")
	assert.True(t, controls[3].Writes.Reaches(l.Dir))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], ".claude/settings.local.json could not be read")
}

func TestWhatTheClientSkips(t *testing.T) {
	const guarded = `"permissions": {"deny": ["Bash"]}, "hooks": {"Stop": [{"hooks": [{"command": "check"}]}]}`
	for _, c := range []struct {
		project, managed string
		argv             []string
		rule, hook       bool
	}{
		{},
		{project: `"disableAllHooks": true`, hook: true},
		{project: `"disableAllHooks": true`, argv: []string{"--settings", `{"disableAllHooks": false}`}},
		{managed: `"disableAllHooks": true`, argv: []string{"--settings", `{"disableAllHooks": false}`}, hook: true},
		{managed: `"allowManagedHooksOnly": true`, hook: true},
		{managed: `"allowManagedPermissionRulesOnly": true`, rule: true},
		{argv: []string{"--bare"}, hook: true},
		{argv: []string{"--setting-sources", "project,local"}, rule: true, hook: true},
		{project: `"disableAllHooks": true`, argv: []string{"--setting-sources=user"}},
	} {
		l := launch(t, map[string]string{
			"home/.claude/settings.json": "{" + guarded + "}", "p/.claude/settings.json": "{" + c.project + "}", "managed.d/a.json": "{" + c.managed + "}",
		}, c.argv...)
		h := controls{managed: filepath.Join(l.Dir, "../managed.json")}
		setup := h.Setup(h.Snapshot(l).Files)
		assert.Equal(t, []bool{c.rule, c.hook}, []bool{setup.Controls[0].Doubt != "", setup.Controls[1].Doubt != ""}, "%+v", c)
		assert.Equal(t, c.rule || c.hook, setup.Warnings != nil, "%+v", c)
	}
}

func TestBelowTheTopOfARepositoryOnlyItsLocalSettingsApply(t *testing.T) {
	const denies = `{"permissions": {"deny": ["Edit(%s)"]}}`
	l := launch(t, map[string]string{
		".git/HEAD": "", ".git/config": "", ".claude/settings.json": fmt.Sprintf(denies, "shared"), localSettings: fmt.Sprintf(denies, "local"),
	}, "claude", "--add-dir", "..")
	controls := controls{}.Setup(controls{}.Snapshot(l).Files).Controls
	require.Len(t, controls, 1)
	assert.True(t, controls[0].Writes.Covers(filepath.Join(l.Dir, "../local")))
}

func TestToolsFlagTakesTheOthersAway(t *testing.T) {
	only := controls{}.Setup(controls{}.Snapshot(launch(t, nil, "claude", "--tools", "Read,Bash")).Files).Controls[0]
	assert.True(t, only.Calls(&client.Call{Tool: "Edit", Action: client.WriteFile}))
	assert.False(t, only.Calls(&client.Call{Tool: "Bash", Action: client.RunShell}))
	assert.False(t, only.Calls(&client.Call{Tool: "mcp__a__x", Server: "a"}))
}

func TestServersAreStoredWithoutSecrets(t *testing.T) {
	l := launch(t, map[string]string{
		"p/.mcp.json": `{"mcpServers": {"my.files": {"command": "serve", "args": ["${ROOT:-/srv}", "${API_KEY}"], "env": {"A": "hidden"}}, "far": {"url": "x"}}}`,
		"home/.claude.json": `{"primaryApiKey": "hidden", "mcpServers": {"user": {"command": "u"}},
			"projects": {"/": {"mcpServers": {"near": {"command": "n"}}}, "/other": {"mcpServers": {"other": {"command": "o"}}}}}`,
	}, "claude", "--mcp-config", `{"mcpServers": {"flag": {"command": "f"}}}`)
	files := controls{}.Snapshot(l).Files
	assert.Equal(t, []client.Server{
		{Name: "flag", Argv: []string{"f"}}, {Name: "my_files", Argv: []string{"serve", "/srv", "***"}},
		{Name: "user", Argv: []string{"u"}}, {Name: "near", Argv: []string{"n"}},
	}, controls{}.Setup(files).Servers)
	for _, file := range files {
		assert.NotContains(t, string(file.Content), "hidden")
	}
}

func TestKeepsNoSettings(t *testing.T) {
	for name, want := range map[string]bool{
		".claude/.cc-writes/a": true, ".git/info/.claude-sandbox-noreplace": true,
		".claude/settings.json": false, localSettings: false, scheduledTasks: false, ".git/config": false, ".git/worktrees/a/HEAD": false,
	} {
		assert.Equal(t, want, Client.Keeps(name), name)
	}
}

func TestProjectFolder(t *testing.T) {
	assert.Equal(t, "-demo-a-b-c-----", projectFolder("/demo/a.b_c é/😀"))
	// The expected hash is Java's "/aaa…".hashCode(), made positive, in base 36.
	assert.Equal(t, "-"+strings.Repeat("a", 199)+"-7upm6p", projectFolder("/"+strings.Repeat("a", 220)))
}

func TestConversations(t *testing.T) {
	l := launch(t, nil, "wrapper")
	dir := filepath.Join(Client.State(l).Folder, "projects", projectFolder(l.Dir))
	require.NoError(t, os.MkdirAll(dir+"/a/subagents", 0o755))
	for _, name := range []string{"old.jsonl", "a.jsonl", "b.jsonl", "a/subagents/agent-1.jsonl"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	require.NoError(t, os.Chtimes(dir+"/old.jsonl", at(0), at(0)))
	a := client.Conversation{Dir: dir, Files: []string{"a.jsonl", "a/subagents/agent-1.jsonl"}}
	assert.Equal(t, []client.Conversation{a, {Dir: dir, Files: []string{"b.jsonl"}}}, transcripts{}.Conversations(l, at(900)))
}

func TestConversationsAboveAndBelowTheFolder(t *testing.T) {
	near := nearFolders("/a/b")
	for dir, want := range map[string]bool{"/a/b": true, "/a": true, "/a/b/c": true, "/a/bc": false, "/a/c": false} {
		assert.Equal(t, want, near(projectFolder(dir)), dir)
	}
}
