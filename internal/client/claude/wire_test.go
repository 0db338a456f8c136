package claude

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

var ownHook = client.OwnHook{Command: "roguard hook claude", Timeout: time.Minute, File: "/tmp/hooks.json"}

func TestWirePutsOneFlagAfterTheClient(t *testing.T) {
	for argv, want := range map[string]string{
		"claude -p go":                          "claude --settings S -p go",
		"timeout 60 claude --settings={} -p go": "timeout 60 claude --settings S -p go",
		"npx @anthropic-ai/claude-code@2 --settings {} --settings {} -- --settings": "npx @anthropic-ai/claude-code@2 --settings S -- --settings",
	} {
		wired := hooks{}.Wire(launch(t, nil, strings.Fields(argv)...), ownHook)
		require.Empty(t, wired.Obstacle)
		for i, arg := range wired.Argv {
			if strings.Contains(arg, ownHook.Command) {
				assert.NotContains(t, arg, "Stop", "there is no goal")
				assert.NotContains(t, arg, "PreToolUse")
				wired.Argv[i] = "S"
			}
		}
		assert.Equal(t, want, strings.Join(wired.Argv, " "))
		assert.Empty(t, wired.Env)
	}
}

func TestWireKeepsAFilesMeaningAndItsSecrets(t *testing.T) {
	l := launch(t, map[string]string{"p/[ci]/s.json": "\ufeff" + `{"env": {"KEY": "hush"}, "permissions": {"deny": ["Edit(/a)", "Read(//b)", "Edit(c)", "Bash(/bin/rm)"]},
		"sandbox": {"filesystem": {"denyWrite": ["./d", "/e", "~/f"]}}}`}, "claude", "--settings", "[ci]/s.json")
	wired := hooks{}.Wire(l, ownHook)
	assert.Equal(t, []string{"claude", "--settings", ownHook.File}, wired.Argv)
	var s settings
	require.NoError(t, client.Decode(wired.File, &s))
	assert.Equal(t, []string{"Edit(/" + l.Dir + `/\[ci\]/a)`, "Read(//b)", "Edit(c)", "Bash(/bin/rm)"}, s.Permissions.Deny)
	assert.Equal(t, []string{filepath.Join(l.Dir, "[ci]/d"), "/e", "~/f"}, s.Sandbox.Filesystem.DenyWrite)
	assert.Contains(t, string(wired.File), "hush")
}

func TestWireRespectsWhatIsNotTheProjects(t *testing.T) {
	const off = `{"disableAllHooks": true}`
	for want, l := range map[string]client.Launch{
		"home/.claude/settings.json sets": launch(t, map[string]string{"home/.claude/settings.json": off, "p/.claude/settings.json": off}, "claude"),
		"--settings sets":                 launch(t, nil, "claude", "--settings", off),
		"--bare turns hooks off":          launch(t, nil, "claude", "--bare"),
		"no such file":                    launch(t, nil, "claude", "--settings", "missing.json"),
		"nothing can be added":            launch(t, nil, "claude", "--settings", `{"hooks":`),
	} {
		wired := hooks{}.Wire(l, ownHook)
		assert.Contains(t, wired.Obstacle, want)
		assert.Nil(t, wired.Argv)
	}
}

func TestWireRaisesTheCapOnObjections(t *testing.T) {
	for _, c := range []struct {
		turns       int
		given, want string
	}{{8, "", ""}, {20, "", "20"}, {20, "50", ""}, {5, "2", "5"}} {
		l, hook := launch(t, nil, "claude"), ownHook
		l.Getenv, hook.Turns = func(name string) string { return map[string]string{blockCapVariable: c.given}[name] }, c.turns
		assert.Equal(t, c.want, strings.TrimPrefix(strings.Join(hooks{}.Wire(l, hook).Env, ""), blockCapVariable+"="), c)
	}
}
