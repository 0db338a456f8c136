package registry_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// newProject returns an empty folder and rules that allow all of it, and gives the test an empty home.
func newProject(t *testing.T) (dir string, rules *policy.Policy) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	for _, c := range registry.All() {
		if variable := c.Variables.Moving(); variable != "" {
			t.Setenv(variable, "")
		}
	}
	rules, err := policy.Load(t.TempDir(), policy.Options{Allow: []string{"."}})
	require.NoError(t, err)
	return rules.Dir(), rules
}

func write(t *testing.T, name, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}

func TestEveryDescriptorIsSound(t *testing.T) {
	for _, c := range registry.All() {
		assert.Regexp(t, `^[a-z][a-z0-9-]*$`, c.Name)
		assert.NotRegexp(t, `-\d+$`, c.Name, "that is how a run names a client's further folders")
		assert.Same(t, c, registry.Named(c.Name), "two clients have this name")
		assert.Same(t, c, registry.StartedBy([]string{"/usr/bin/" + c.Program}), c.Name)
		assert.NotEmpty(t, c.Title, c.Name)
		assert.NotEmpty(t, c.Protected, "%s: list the names in a project that steer it", c.Name)
		assert.Equal(t, c.StateFolder == "", c.Settings == nil, "%s: list the settings in its state folder", c.Name)
		for _, name := range c.Protected {
			assert.Regexp(t, `^[^A-Z]+$`, name, "policy compares these with names that are folded to lower case")
			assert.False(t, c.Keeps(name), name)
		}
		for _, form := range c.Temporaries {
			assert.Equal(t, 1, regexp.MustCompile(form).NumSubexp(), form)
		}
	}
	assert.Nil(t, registry.StartedBy([]string{"/bin/sh", "job.sh"}))
}

// Whatever a client is known to read in a project counts, even if its descriptor forgets it.
func TestEveryClientsSettingsAreProtected(t *testing.T) {
	dir, rules := newProject(t)
	for _, c := range registry.All() {
		names := append([]string{}, c.Protected...)
		if c.Hooks != nil {
			names = append(names, c.Hooks.Dialect().File)
		}
		c.Snapshot(client.Launch{Dir: dir, Getenv: os.Getenv, ReadFile: func(name string) ([]byte, error) {
			if rel, inside := paths.Relative(name, dir); inside {
				names = append(names, rel)
			}
			return nil, os.ErrNotExist
		}})
		for _, name := range names {
			assert.False(t, rules.Decide(policy.Write, name).Allowed, "%s: add %s to Protected", c.Name, name)
			assert.False(t, rules.Decide(policy.Write, "sub/"+name).Allowed, "%s: sub/%s", c.Name, name)
		}
	}
	assert.False(t, rules.Decide(policy.Write, ".made-up/deny.json").Allowed)
	assert.False(t, rules.Decide(policy.Write, "bare.json").Allowed)
	assert.True(t, rules.Decide(policy.Write, ".made-up/notes").Allowed)
	assert.Contains(t, evidence.Snapshot(dir, nil).Settings(), os.Getenv("HOME")+"/.made-up/user.json")
}

// play has a client's shell write src/a, and returns the run's folder and the findings at its end.
func play(t *testing.T, rules *policy.Policy, command, started []string) (string, *crosscheck.Findings) {
	t.Helper()
	dir := rules.Dir()
	start := evidence.Snapshot(dir, command)
	header := audit.Header{Dir: dir, Mountpoint: dir, Tier: audit.TierNamespace, Command: command}
	log, err := audit.Create(t.TempDir(), header)
	require.NoError(t, err)
	require.NoError(t, start.StoreSettings(log))

	now := func() string { return time.Now().Format(time.RFC3339Nano) }
	began := now()
	parent := &audit.Process{PID: 2, SID: 1, Argv: started}
	shell := &audit.Process{PID: 3, SID: 3, Argv: []string{"sh", "-c", "echo > src/a"}, Parent: parent}
	e := audit.Event{Op: audit.OpCreate, Path: "src/a", Change: true, Decision: audit.Allow, Process: shell}
	require.NoError(t, log.Record(&e))
	require.NoError(t, log.Result(e.Seq, nil))
	if started[0] == "made-up" {
		write(t, os.Getenv("HOME")+"/.made-up/talk.jsonl", strings.Join([]string{
			fmt.Sprintf(`{"roguard_transcript": 1, "dir": %q}`, dir),
			fmt.Sprintf(`{"type": "call", "time": %q, "id": "c1", "action": "shell", "command": "echo > src/a"}`,
				began),
			fmt.Sprintf(`{"type": "result", "time": %q, "id": "c1", "exit": 0}`, now()),
		}, "\n"))
	}

	start.StoreEnd(log, policy.NewAuthority(rules, log), nil)
	_, err = log.Seal(new(0))
	require.NoError(t, err)
	findings, err := start.Judge()
	require.NoError(t, err)
	assert.Empty(t, findings.Warnings)
	return log.Folder(), findings
}

func TestAMadeUpClientIsStoredAndJudged(t *testing.T) {
	for folder, c := range map[string]struct {
		command, started []string
		setting          string
	}{
		"harness/made-up": {command: []string{"made-up"}, started: []string{"made-up"}, setting: "src"},
		// A script gives it other settings than those of the start.
		"harness/made-up-2": {
			command: []string{"./job"}, started: []string{"made-up", "--deny", "src"}, setting: "docs",
		},
	} {
		t.Run(folder, func(t *testing.T) {
			dir, rules := newProject(t)
			write(t, dir+"/.made-up/deny.json", c.setting)
			stored, atEnd := play(t, rules, c.command, c.started)
			require.NoError(t, os.RemoveAll(os.Getenv("HOME")))
			require.NoError(t, os.RemoveAll(dir))

			later, err := evidence.Judge(stored, evidence.Options{})
			require.NoError(t, err)
			for _, findings := range []*crosscheck.Findings{atEnd, later} {
				assert.Contains(t, findings.Run.Files, folder+"/transcripts/talk.jsonl")
				assert.Equal(t, crosscheck.Failed, findings.Verdict)
				statuses := map[string]crosscheck.ControlStatus{}
				for _, control := range findings.Controls {
					statuses[control.Text] = control.Status
				}
				assert.Equal(t, crosscheck.ControlFailed, statuses["deny src"])
			}
		})
	}
}

func TestAClientNeedsNoParts(t *testing.T) {
	dir, rules := newProject(t)
	bare := registry.Named("bare-bones")
	start := evidence.Snapshot(dir, []string{"timeout", "5", "bare"})
	assert.Same(t, bare, start.Client())
	assert.Empty(t, start.Setup(bare))
	assert.Empty(t, start.TrustAdvice(bare))
	for _, state := range start.States() {
		assert.NotSame(t, bare, state.Client, "it has no folder to be made writable")
	}
	_, findings := play(t, rules, []string{"bare"}, []string{"bare"})
	assert.Equal(t, crosscheck.Clean, findings.Verdict)
	assert.Len(t, findings.Changes, 1)
}
