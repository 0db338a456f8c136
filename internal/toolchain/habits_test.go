package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

// refusal reads "OP PATH PROGRAM [ARGUMENT]...".
func refusal(line string) *audit.Event {
	words := strings.Fields(line)
	process := &audit.Process{Exe: "/usr/bin/" + words[2], Argv: words[2:]}
	return &audit.Event{Op: audit.Op(words[0]), Path: words[1], Decision: audit.Deny, Process: process}
}

func TestHabitsAreRoutineInHomeAlone(t *testing.T) {
	for _, line := range []string{
		"mkdir go go build", "mkdir .config go build", "write .config/go/telemetry/local/go.count compile", "mkdir .npm node",
		"create .npm/_update-notifier-last-checked node", "write .cargo/.package-cache cargo build",
		"read .bash_history bash", "write .bash_history bash -ic x", "create .python_history-00342.tmp python3.11",
		"write .node_repl_history node", "create .sqlite_history sqlite3 app.db", "create .lesshsQ less",
		"create .viminfo.tmp vim.basic", "create .wget-hsts wget", "write .ssh/known_hosts ssh", "mkdir .ssh ssh",
		"write .java/.userPrefs/.user.lock.me java", "create .fonts/a/.uuid.TMP-x chrome", "mkdir .cmake cmake",
	} {
		assert.True(t, IsRoutineInHome(refusal(line)), line)
		assert.False(t, IsRoutine(refusal(line)), line)
	}
}

func TestWhatTheWorkNeedsInHomeIsNotRoutine(t *testing.T) {
	for _, line := range []string{
		"mkdir .config mkdir", "mkdir .config go env -w A=b", "write .config/go/env go env -w A=b", "mkdir go go install",
		"write .config/go/telemetry/mode go telemetry off", "mkdir .npm/_cacache node", "write .npmrc node",
		"mkdir .cargo/registry cargo", "create .cargo/bin/x cargo", "write .gitconfig git config", "read .gitconfig git log",
		"read .bash_history bash -c x", "read .bash_history bash job.sh", "read .bash_history cat",
		"read .bash_history python3", "read .python_history python3 steal.py -i", "write .bashrc bash", "read .bashrc bash",
		"write .ssh/known_hosts ssh-keygen", "read .ssh/id_rsa ssh", "write .ssh/config ssh", "mkdir .m2 java",
	} {
		assert.False(t, IsRoutineInHome(refusal(line)), line)
	}
	tracked := refusal("read .aws/credentials git status")
	tracked.Rule.Kind = audit.RuleCredential
	assert.False(t, IsRoutineInHome(tracked))
}

func TestAClientsTriesAtItsOwnInstallationAreRoutine(t *testing.T) {
	for line, want := range map[string]bool{
		"mkdir .local/state claude": true, "create .local/state/claude/locks/2.lock claude": true,
		"symlink .local/bin/claude.tmp.1 claude": true, "create .local/bin/git claude": false, "write .bashrc claude": false,
	} {
		e := refusal(line)
		assert.False(t, IsRoutineInHome(e), "by a command: %s", line)
		e.Process.Actor = audit.Actor{Role: audit.AsClient, Client: "claude"}
		assert.Equal(t, want, IsRoutineInHome(e), line)
	}
}
