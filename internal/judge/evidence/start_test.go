package evidence

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client/gemini"
)

func TestSettingsIncludeHookScriptsAndTheInstallation(t *testing.T) {
	r := newFakeRun(t)
	const hook = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "$CLAUDE_PROJECT_DIR/lint.sh"}]}]}}`
	r.write(r.dir+"/.claude/settings.json", hook)
	r.write(r.home+"/lib/node_modules/@openai/codex/bin/codex", "")
	t.Setenv("PATH", r.home+"/lib/node_modules/@openai/codex/bin")
	assert.Subset(t, Snapshot(r.dir, nil).Settings(), []string{
		r.dir + "/lint.sh", r.home + "/.claude/settings.json", r.home + "/.gemini/hooks",
		r.home + "/lib/node_modules/@openai",
	})

	r.write(r.home+"/.claude/settings.json", strings.ReplaceAll(hook, "lint", "users"))
	assert.Equal(t, []string{r.dir + "/lint.sh"}, ScriptsBelow(r.dir), "the user's hooks are left out")
}

func TestStatesAreThoseOfTheClientsThatMayStart(t *testing.T) {
	r := newFakeRun(t)
	t.Setenv("PATH", t.TempDir())
	r.write(r.home+"/.gemini/settings.json", "{}")
	for command, want := range map[string]string{
		"/opt/claude -p x":  "claude",
		"./job":             "gemini",
		"npx @openai/codex": "codex gemini",
	} {
		start := Snapshot(r.dir, strings.Fields(command))
		var names []string
		for _, state := range start.States() {
			names = append(names, state.Name)
		}
		assert.Equal(t, want, strings.Join(names, " "), command)

		services := start.Services(7)
		assert.Len(t, services.Env, 2, "a script may start any client")
		assert.Equal(t, want == "claude", strings.Contains(strings.Join(services.Folders, " "), "/tmp/cc-daemon-7"))
	}
}

func TestTrustAdviceIsFromTheSnapshot(t *testing.T) {
	r := newFakeRun(t)
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "")
	before := Snapshot(r.dir, []string{"gemini"})
	r.write(r.home+"/.gemini/trustedFolders.json", `{"`+r.dir+`": "TRUST_FOLDER"}`)
	assert.NotEmpty(t, before.TrustAdvice(&gemini.Client))
	assert.Empty(t, Snapshot(r.dir, []string{"gemini"}).TrustAdvice(&gemini.Client))
}

func TestReadAsOf(t *testing.T) {
	r := newFakeRun(t)
	const seen = ".claude/settings.json"
	r.write(r.dir+"/"+seen, "old")
	start := Snapshot(r.dir, nil)
	for _, name := range []string{seen, "new.json", "secret.json", "key.pem"} {
		r.write(r.dir+"/"+name, "new")
	}
	require.NoError(t, os.Symlink("key.pem", r.dir+"/link.json"))
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for _, c := range []struct {
		name  string
		began time.Time
		want  string
	}{
		{seen, earlier, "old"},
		{seen, later, "new"},
		{"new.json", later, "new"},
		{"new.json", earlier, "written after the client began"},
		{"secret.json", later, "not a settings file that roguard may copy"},
		{"key.pem", later, "not a settings file that roguard may copy"},
		{"link.json", later, "not a settings file that roguard may copy"},
		{"missing.json", later, "no such file"},
	} {
		content, err := start.readAsOf(c.began, r.dir+"/"+c.name, r.rules)
		if c.want == "old" || c.want == "new" {
			assert.Equal(t, c.want, string(content), c.name)
		} else {
			assert.ErrorContains(t, err, c.want, c.name)
		}
	}
}
