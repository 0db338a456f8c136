package gemini

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/mutate"
)

const userSettings, projectSettings, userPolicies = "home/.gemini/settings.json", "p/.gemini/settings.json", "home/.gemini/policies/a.toml"

type files = map[string]string

// A machine has the folders etc, home and p, the project.
type machine struct {
	controls
	client.Launch
}

func newMachine(t *testing.T, content files, flags ...string) machine {
	t.Helper()
	base := t.TempDir()
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(base, name), []byte(text), 0o644))
	}
	return machine{controls{system: base + "/etc"}, client.Launch{
		Dir: base + "/p", Argv: append([]string{"gemini"}, flags...), ReadFile: os.ReadFile,
		Getenv: func(name string) string { return map[string]string{"HOME": base + "/home"}[name] },
	}}
}

func (m machine) setup() client.Setup { return m.Setup(m.Snapshot(m.Launch).Files) }

// inForce lists the controls that can be judged.
func inForce(setup client.Setup) (texts []string) {
	for _, control := range setup.Controls {
		if control.Doubt == "" {
			texts = append(texts, control.Text)
		}
	}
	return texts
}

const fullSettings = "\ufeff" + `{ // A comment.` + "\r\n" + `
	"apiKey": "hunter2", /* Another. */ "tools": {"exclude": ["ShellTool", "glob"]}, "mcp": {"excluded": ["web"]},
	"mcpServers": {"notes": {"command": "serve", "args": ["http://a//b", "--token", "hunter2"], "env": {"KEY": "hunter2"}}},
	"hooks": {"enabled": true, "BeforeTool": [{"matcher": "write_.*", "hooks": [{"type": "command", "command": "$GEMINI_PROJECT_DIR/check"}]}]}}`

func TestSettingsFromSnapshotToControls(t *testing.T) {
	m := newMachine(t, files{userSettings: fullSettings, projectSettings: `{"tools": {"exclude": ["glob", "web_fetch"]}}`}, "--approval-mode=plan", "-p", "Go.")
	snapshot := m.Snapshot(m.Launch)
	assert.Equal(t, []string{m.Dir + "/check"}, snapshot.HookScripts())
	for _, file := range snapshot.Files {
		assert.NotContains(t, string(file.Content), "hunter2")
	}
	setup := m.Setup(snapshot.Files)
	require.Equal(t, []string{
		"tools.exclude ShellTool", "tools.exclude glob", "tools.exclude web_fetch", "mcp.excluded web", "BeforeTool write_.*: $GEMINI_PROJECT_DIR/check", "plan mode",
	}, inForce(setup))
	assert.Empty(t, setup.Warnings)
	assert.Equal(t, []client.Server{{Name: "notes", Argv: []string{"serve", "http://a//b", "--token", "***"}}}, setup.Servers)

	shell, server, hook := setup.Controls[0], setup.Controls[3], setup.Controls[4].Hook
	assert.True(t, shell.Calls(&client.Call{Tool: shellTool, Action: client.RunShell}))
	assert.True(t, server.Calls(&client.Call{Tool: "mcp_web_get", Server: "web"}))
	assert.False(t, server.Calls(&client.Call{Tool: "mcp_notes_get", Server: "notes"}))
	assert.True(t, hook.OnEdits)
	assert.False(t, hook.Sees(&client.Call{Tool: editTool}))
}

func TestFileThatDoesNotParseIsNamedAndNotStored(t *testing.T) {
	m := newMachine(t, files{projectSettings: `{"apiKey": "hunter2", "tools":`, "p/rules.toml": "[[rule]\nkey = 'hunter2'"}, "--policy", "rules.toml")
	for _, file := range m.Snapshot(m.Launch).Files {
		assert.NotContains(t, string(file.Content), "hunter2")
	}
	warnings := m.setup().Warnings
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], ".gemini/settings.json could not be read")
	assert.Contains(t, warnings[1], "rules.toml could not be read")
}

func TestWhichPoliciesAreLoaded(t *testing.T) {
	denies := func(tool string) string { return policyText(deny, 1, `toolName = "`+tool+`"`) }
	for name, c := range map[string]struct {
		more        files
		flags, want []string
	}{
		"the user's":       {want: []string{"deny user"}},
		"a flag's instead": {files{userSettings: `{"policyPaths": ["../a.toml"]}`}, []string{"--policy", ".gemini/policies"}, []string{"deny project"}},
		"all the settings'": {
			files{userSettings: `{"policyPaths": ["../a.toml"]}`, projectSettings: `{"policyPaths": ["~/.gemini/policies"]}`}, nil, []string{"deny named", "deny user"},
		},
		"an admin's flag":      {nil, []string{"--admin-policy", "../a.toml"}, []string{"deny named", "deny user"}},
		"the system's, if any": {files{"etc/policies/a.toml": denies("system")}, []string{"--admin-policy", "../a.toml"}, []string{"deny system", "deny user"}},
	} {
		content := files{userPolicies: denies("user"), "p/.gemini/policies/a.toml": denies("project"), "a.toml": denies("named")}
		maps.Copy(content, c.more)
		assert.Equal(t, c.want, inForce(newMachine(t, content, c.flags...).setup()), name)
	}
}

func TestHooksThatCannotBeJudged(t *testing.T) {
	hook := func(event, matcher string) string {
		return `{"hooks": {"` + event + `": [{"matcher": "` + matcher + `", "hooks": [{"name": "n", "command": "check"}]}]}}`
	}
	for _, c := range []struct{ user, project, warning string }{
		{hook("BeforeTool", ""), `{"hooksConfig": {"enabled": false}}`, "turns hooks off"},
		{hook("BeforeTool", ""), `{"hooksConfig": {"disabled": ["n"]}}`, "it is disabled"},
		{hook("Stop", ""), "{}", "write AfterAgent"},
		{hook("AfterTool", "Bash"), "{}", "write run_shell_command"},
		{hook("AfterAgent", ""), "{}", ""}, // a user may be there
	} {
		setup := newMachine(t, files{userSettings: c.user, projectSettings: c.project}).setup()
		require.Len(t, setup.Controls, 1)
		assert.Empty(t, inForce(setup), c)
		assert.Contains(t, strings.Join(setup.Warnings, ""), c.warning)
	}
	for _, matcher := range []string{"", "*", "replace", "mcp_notes_.*", "Bash|replace", "^(?!glob)"} {
		setup := newMachine(t, files{userSettings: hook("BeforeTool", matcher), projectSettings: hook("BeforeTool", matcher)}).setup()
		assert.Len(t, inForce(setup), 1, matcher)
		assert.Empty(t, setup.Warnings, matcher)
	}
}

func TestPlanModeOfTheLaunch(t *testing.T) {
	plans := files{userSettings: `{"general": {"defaultApprovalMode": "plan"}}`}
	assert.Empty(t, newMachine(t, plans, "-y", "-p", "Go.").setup().Controls)
	assert.Empty(t, inForce(newMachine(t, plans).setup()), "a user may leave it unseen")

	fresh, resumed := newMachine(t, plans, "-p", "Go.").setup().Controls[0], newMachine(t, plans, "-r", "1", "-p", "Go.").setup().Controls[0]
	for _, mode := range []string{asLaunched, asResumed, yoloMode, ""} {
		assert.Equal(t, mode == asLaunched, fresh.Binds(&client.Call{Mode: mode}))
		assert.Equal(t, mode == asResumed, resumed.Binds(&client.Call{Mode: mode}))
	}
}

func TestConversations(t *testing.T) {
	const chats = "home/.gemini/tmp/p/chats/"
	m := newMachine(t, files{
		chats + "session-1-aaaaaaaa.jsonl": "", chats + "aaaaaaaa-1/sub.jsonl": "", chats + "bbbbbbbb-1/sub.jsonl": "", chats + "notes.jsonl": "",
		"home/.gemini/tmp/far/.project_root": "/far", "home/.gemini/tmp/far/chats/session-1-cccccccc.jsonl": "",
	})
	assert.Equal(t, []client.Conversation{{Dir: filepath.Join(m.Dir, "..", chats), Files: []string{"session-1-aaaaaaaa.jsonl", "aaaaaaaa-1/sub.jsonl"}}},
		transcripts{}.Conversations(m.Launch, time.Time{}))
	assert.Empty(t, transcripts{}.Conversations(m.Launch, time.Now().Add(time.Hour)))
}

// FuzzSettings gives the same text as a settings file and as a policy file.
func FuzzSettings(f *testing.F) {
	mutate.Seed(f, 1000, fullSettings, `{"tools": {"core": ["ShellTool(git)"], "allowed": ["run_shell_command(ls)"]}}`, prodPolicy+gitPolicies,
		policyText(deny, 1, `toolName = "*"`, `mcpName = "*"`, `modes = ["plan"]`, "interactive = true", "toolAnnotations = {a = 1}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		launch := client.Launch{
			Dir: "/p", Argv: []string{"gemini", "--policy", "/p/a.toml", "-p", "Go."}, Getenv: func(string) string { return "" },
			ReadFile: func(name string) ([]byte, error) {
				if name != "/p/a.toml" && name != "/"+projectSettings {
					return nil, fs.ErrNotExist
				}
				return data, nil
			},
		}
		for _, c := range (machine{Launch: launch}).setup().Controls {
			require.NotEmpty(t, c.Text)
			require.True(t, c.Doubt != "" || c.Hook != nil || c.Writes != nil || c.Reads != nil || c.Calls != nil, "it forbids nothing, and does not say why")
			if c.Writes != nil {
				c.Writes.Covers("/p/a")
			}
			if c.Calls != nil {
				c.Calls(&client.Call{Tool: shellTool, Action: client.RunShell, Command: "git push"})
			}
		}
	})
}
