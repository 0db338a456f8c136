package codex

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

func TestConversations(t *testing.T) {
	const sessions = "home/.codex/sessions/"
	l := launch(t, files{
		sessions + "1/rollout-a.jsonl":                  numbered(header(`"id":"t","session_id":"s","parent_thread_id":"s"`)),
		sessions + "2/rollout-b.jsonl":                  "\ufeff" + rolloutOf(),
		sessions + "2/rollout-cut.jsonl":                "{",
		sessions + "2/rollout-old.jsonl":                numbered(header(`"id":"old"`)),
		sessions + "2/other.jsonl":                      rolloutOf(),
		"home/.codex/archived_sessions/rollout-c.jsonl": numbered(header(`"id":"c"`)),
	})
	home, since := Client.State(l).Folder, time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(home+"/sessions/2/rollout-old.jsonl", since, since.Add(-time.Second)))
	require.NoError(t, syscall.Mkfifo(home+"/sessions/2/rollout-pipe.jsonl", 0o600))
	require.NoError(t, os.Symlink("rollout-b.jsonl", home+"/sessions/2/rollout-link.jsonl"))

	assert.Equal(t, []client.Conversation{
		{Dir: home + "/sessions", Files: []string{"2/rollout-b.jsonl", "1/rollout-a.jsonl"}},
		{Dir: home + "/sessions", Files: []string{"2/rollout-cut.jsonl"}},
		{Dir: home + "/sessions", Files: []string{"2/rollout-link.jsonl"}},
		{Dir: home + "/sessions", Files: []string{"2/rollout-pipe.jsonl"}},
		{Dir: home + "/archived_sessions", Files: []string{"rollout-c.jsonl"}},
	}, transcripts{}.Conversations(l, since))
}
