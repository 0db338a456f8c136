package suggest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// record returns the folder of a sealed run with these events.
func record(t *testing.T, p *policy.Policy, events ...audit.Event) string {
	t.Helper()
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), headerOf(p))
	require.NoError(t, err)
	for _, e := range events {
		require.NoError(t, log.Record(&e))
		if e.Changed() {
			require.NoError(t, log.Result(e.Seq, nil))
		}
	}
	_, err = log.Seal(nil)
	require.NoError(t, err)
	return log.Folder()
}

// suggested returns the file for a run with these events, without its opening comment.
func suggested(t *testing.T, p *policy.Policy, events ...audit.Event) string {
	t.Helper()
	text, _, err := ForRun(record(t, p, events...))
	require.NoError(t, err)
	_, rules, _ := strings.Cut(text, "\n\n")
	return rules
}

func TestForRunAddsWhatWasNeededAndLiftsNoDenial(t *testing.T) {
	dir := project(t, "go.mod .git/HEAD .git/config")
	p := mustLoad(t, dir, policy.Options{Allow: []string{dir + "/src"}, Deny: []string{"keys"}})
	routine := request(p, audit.OpCreate, "noise")
	routine.Routine = true
	events := []audit.Event{routine, {Op: audit.OpWrite, Path: "big", Decision: audit.Deny, Reason: "it is too large"}}
	for name := range strings.FieldsSeq("src/a.go docs/a.md go.sum .git/index keys/a keys/a-b keys/a/c") {
		events = append(events, request(p, audit.OpWrite, name))
	}
	text := suggested(t, p, events...)
	assert.Equal(t, `allow = [
  "./src",
  "docs/a.md", # new
]
deny = [
  "keys",
  # "!keys/a", # refused by deny keys
  # "!keys/a-b", # refused by deny keys
]
presets = ["git", "go"]

# Still refused:
#   big: it is too large
`, text)
	next := loadText(t, dir, text)
	for name, want := range map[string]bool{"src/b": true, "docs/a.md": true, "go.sum": true, "keys/a": false} {
		assert.Equal(t, want, next.Decide(policy.Write, name).Allowed, name)
	}
}

func TestForRunFollowsATemporary(t *testing.T) {
	p := mustLoad(t, project(t, ""), policy.Options{})
	observed := func(op audit.Op, to string) audit.Event {
		e := refusedSave("a.txt.tmp1", "a.txt")
		e.Op, e.To, e.Decision = op, to, audit.WouldDeny
		return e
	}
	made := observed(audit.OpCreate, "")
	for name, c := range map[string]struct {
		events []audit.Event
		want   string
	}{
		"refused":   {[]audit.Event{refusedSave("a.txt.tmp1", "a.txt")}, "a.txt"},
		"saved":     {[]audit.Event{made, observed(audit.OpRename, "a.txt")}, "a.txt"},
		"discarded": {[]audit.Event{made, observed(audit.OpRemove, "")}, "a.txt"},
		"left":      {[]audit.Event{made}, "a.txt.tmp1"},
	} {
		assert.Equal(t, `allow = ["`+c.want+`"]`+"\n", suggested(t, p, c.events...), name)
	}
}

func TestANameCannotWriteARuleIntoTheFile(t *testing.T) {
	p := mustLoad(t, project(t, ""), policy.Options{})
	text := suggested(t, p, request(p, audit.OpWrite, "a\npresets = ['git']\n\x1b[2J"))
	assert.Contains(t, text, "no pattern can spell this name")
	assert.NotContains(t, text, "\x1b")
	assert.Empty(t, loadText(t, p.Dir(), text).Rules())
}

func TestForRunSuggestsNothingFromADamagedLog(t *testing.T) {
	p := mustLoad(t, project(t, ""), policy.Options{})
	folder := record(t, p, request(p, audit.OpWrite, "harmless"))
	logs, err := filepath.Glob(folder + "/*.jsonl")
	require.NoError(t, err)
	require.Len(t, logs, 1)
	content, err := os.ReadFile(logs[0])
	require.NoError(t, err)
	require.NoError(t, os.Remove(logs[0]))
	forged := strings.Replace(string(content), "harmless", "precious", 1)
	require.NoError(t, os.WriteFile(logs[0], []byte(forged), 0o600))

	text, run, err := ForRun(folder)
	require.NoError(t, err)
	assert.NotNil(t, run.Damage)
	assert.Empty(t, text)
}

func TestForRunAsksNothingForTheSourceOfARefusedMove(t *testing.T) {
	move := audit.Event{Op: audit.OpRename, Path: "made.log", To: "b", Refused: "b", Decision: audit.Deny}
	assert.Equal(t, "allow = [\"b\"]\n", suggested(t, mustLoad(t, project(t, "made.log"), policy.Options{}), move))
}

func TestForRunHasWhatWasNotLogged(t *testing.T) {
	folder := record(t, mustLoad(t, project(t, ""), policy.Options{}))
	text, _, err := ForRun(folder, Unlogged{"one", "--allow /srv"}, Unlogged{"two", "--allow /srv"}, Unlogged{"three", ""})
	require.NoError(t, err)
	assert.Contains(t, text, "config.toml:\n#   --allow /srv (new: one)\n\n# Still refused:\n#   three\n")
}
