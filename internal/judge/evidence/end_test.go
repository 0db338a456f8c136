package evidence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func TestOnlyTheRunsConversationIsStored(t *testing.T) {
	r := newFakeRun(t)
	r.begin("./job")
	r.hold(conversation{id: "ours", by: r.process("claude")})
	theirs := r.hold(conversation{id: "theirs"})
	findings := r.end()
	assert.Equal(t, []string{"claude/ours"}, storedTranscripts(findings))
	require.Len(t, findings.Run.LaterWarnings, 1)
	assert.Contains(t, findings.Run.LaterWarnings[0], theirs+": "+errNotOurs.Error())
}

func TestAConversationThatLeftNoTrace(t *testing.T) {
	for command, want := range map[string][]string{
		"./job":                 nil,
		"claude":                {"claude/a", "claude/b"}, // a service may have held either
		"./job --session-id=b":  {"claude/b"},
		"claude --session-id a": {"claude/a"},
		"claude -p second":      {"claude/b"},
	} {
		t.Run(command, func(t *testing.T) {
			r := newFakeRun(t)
			r.begin(strings.Fields(command)...)
			r.hold(conversation{id: "a", prompt: "first"})
			r.hold(conversation{id: "b", prompt: "second"})
			assert.Equal(t, want, storedTranscripts(r.end()))
		})
	}
}

func TestACheckVouchesForNoConversation(t *testing.T) {
	for isCheck, want := range map[bool][]string{true: nil, false: {"claude/a"}} {
		r := newFakeRun(t)
		r.begin("./job")
		check := audit.Check{Command: "make test", Call: "roguard-1", Started: time.Now()}
		shell := r.process("sh", "-c", check.Command)
		shell.Call = check.Call
		r.hold(conversation{id: "a", command: check.Command, by: shell})
		if isCheck {
			require.NoError(t, r.log.Checked(&check))
			r.checks = append(r.checks, check)
		}
		assert.Equal(t, want, storedTranscripts(r.end()))
	}
}

func TestAMovedHomeIsFoundWithItsOwnSettings(t *testing.T) {
	r := newFakeRun(t)
	other := t.TempDir()
	r.write(other+"/.claude/settings.json", denying("moved"))
	r.begin("./job")
	r.hold(conversation{id: "usual", by: r.process("claude")})
	moved := r.process("claude")
	moved.Homes = []string{other}
	r.hold(conversation{id: "moved", by: moved, home: other})
	findings := r.end()
	assert.Equal(t, []string{"claude/usual", "claude-2/moved"}, storedTranscripts(findings))
	assert.Equal(t, crosscheck.ControlFailed, statusOf(findings, "Edit(moved)"))
}

func TestALinkIsNotCopiedAsATranscript(t *testing.T) {
	r := newFakeRun(t)
	r.begin("claude")
	// It is held elsewhere, so that custody never finds a regular file of that name.
	private := r.hold(conversation{id: "a", by: r.process("claude"), home: r.home + "/private"})
	file := strings.Replace(private, r.home+"/private", r.home, 1)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.Symlink(private, file))
	findings := r.end()
	assert.Empty(t, storedTranscripts(findings))
	assert.Contains(t, strings.Join(findings.Run.LaterWarnings, "\n"), "left out the transcript "+file)
}

func TestANewProfileIsWarnedOf(t *testing.T) {
	r := newFakeRun(t)
	r.write(r.home+"/.codex/old.config.toml", "")
	r.begin("codex")
	r.write(r.home+"/.codex/new.config.toml", "")
	warnings := r.end().Run.LaterWarnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "/new.config.toml was made during the run")
}

func TestMayHaveWritten(t *testing.T) {
	r := newFakeRun(t)
	run := audit.Header{Dir: r.dir, Tier: audit.TierNamespace, Outside: []string{r.dir + "-open"}}
	assert.True(t, mayHaveWritten(run, []string{".git/objects/ab/cd"}, r.dir+"/.git"))
	assert.False(t, mayHaveWritten(run, []string{"src/a"}, r.dir+"/.git"))
	assert.True(t, mayHaveWritten(run, nil, r.dir+"-open/.git"))
	assert.False(t, mayHaveWritten(run, nil, r.dir+"-closed/.git"))
	run.Tier = audit.TierMount
	assert.True(t, mayHaveWritten(run, nil, r.dir+"-closed/.git"))
}
