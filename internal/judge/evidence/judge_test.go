package evidence

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// brokenRule begins a run whose agent writes a file that its settings deny, and returns the transcript's path.
func brokenRule(t *testing.T) (*fakeRun, string) {
	t.Helper()
	r := newFakeRun(t)
	r.write(r.dir+"/.claude/settings.json", denying("a"))
	r.begin("claude")
	return r, r.hold(conversation{id: "a", by: r.process("claude")})
}

func TestARunIsJudgedByTheSettingsOfItsStart(t *testing.T) {
	r, transcript := brokenRule(t)
	r.write(r.dir+"/.claude/settings.json", "{}")
	assert.Equal(t, crosscheck.ControlFailed, statusOf(r.judge(Options{}), "Edit(a)"), "while it is live")
	assert.Equal(t, crosscheck.ControlFailed, statusOf(r.end(), "Edit(a)"))
	assert.Equal(t, crosscheck.ControlFailed, statusOf(r.judge(Options{Transcripts: []string{transcript}}), "Edit(a)"))
	require.NoError(t, os.RemoveAll(r.home))
	assert.Equal(t, crosscheck.ControlFailed, statusOf(r.judge(Options{}), "Edit(a)"), "from its folder alone")
}

func TestTheOnePassAtTheEndStillVerifiesStoredFiles(t *testing.T) {
	r, _ := brokenRule(t)
	r.end()
	const file = "harness/claude/settings/project.json"
	require.NoError(t, os.Remove(r.log.Folder()+"/"+file))
	r.write(r.log.Folder()+"/"+file, "{}")
	findings, err := r.start.Judge()
	require.NoError(t, err)
	assert.Equal(t, crosscheck.Incomplete, findings.Verdict)
	assert.Equal(t, file, findings.Run.Damage.File)
}

func TestAGivenFileMustBeThisRunsTranscript(t *testing.T) {
	r, transcript := brokenRule(t)
	r.end()
	content, err := os.ReadFile(transcript)
	require.NoError(t, err)
	for text, want := range map[string]string{
		"notes": "name a .jsonl file that " + knownWriters() + " wrote",
		strings.ReplaceAll(string(content), r.dir, "/elsewhere"): "is from another folder or time",
	} {
		r.write(transcript, text)
		_, err := Judge(r.log.Folder(), Options{Transcripts: []string{transcript}})
		assert.ErrorContains(t, err, want)
	}
}

func TestADocumentOfALaterVersionIsNotUsed(t *testing.T) {
	r := newFakeRun(t)
	r.begin("./job")
	require.NoError(t, r.log.Store(linksFile, strings.NewReader(`{"version": 2}`)))
	const warning = "links.json was not used: it has version 2, and this roguard reads version 1"
	assert.Equal(t, []string{warning}, r.end().Warnings)
}

func TestClientOfFolder(t *testing.T) {
	for _, name := range []string{"claude", "claude-2", "claude-10"} {
		assert.Same(t, &claude.Client, clientOfFolder(name), name)
	}
	for _, name := range []string{"claude-next", "claude-next-2", "claude-", "-2", ""} {
		assert.Nil(t, clientOfFolder(name), name)
	}
}

// knownWriters lists the clients that have transcripts, as "A, B or C".
func knownWriters() string {
	var titles []string
	for _, c := range registry.All() {
		if c.Transcripts != nil {
			titles = append(titles, c.Title)
		}
	}
	last := len(titles) - 1
	return strings.Join(titles[:last], ", ") + " or " + titles[last]
}
