package integration

import (
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// beside runs a script at a terminal. Where that says `meanwhile`, the user runs theirs outside.
func (w *world) beside(rules, script, users string) result {
	w.tb.Helper()
	master, terminal, err := pty.Open()
	require.NoError(w.tb, err)
	defer master.Close()
	defer terminal.Close()
	cmd := w.command("roguard", guarded(rules, "bash", "-ec", "meanwhile() { echo waiting; read; }; "+script)...)
	cmd.Stdin = terminal
	p := w.start(cmd)
	p.stdout.await(w.tb, "waiting\n")
	w.sh(users)
	_, err = master.WriteString("\n")
	require.NoError(w.tb, err)
	return p.wait()
}

func TestUsersFetchNeedsNoReviewButTheirCommitDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(gitIdentity + `git init -q; git add .; git commit -qm first; git clone -q . ../origin; git remote add origin ../origin
		cd ../origin; echo more >> ` + protected + `; git commit -qam theirs; git tag v1; git branch topic/a`)
	w.beside("", "meanwhile", "git fetch -q; git status")
	report := w.scanned().String()
	assert.Regexp(t, `^clean, `, report)
	assert.Contains(t, report, "created .git/refs/remotes/origin/topic/a (routine)")

	w.beside("", "meanwhile", "git commit -qm mine --allow-empty; git tag -f v1")
	report = w.scanned().String()
	assert.Regexp(t, `^review, .*modified \.git/refs/heads/main, modified \.git/refs/tags/v1,`, report)
}

func TestUsersEditIsNotHeldAgainstACommitThatTakesItAlong(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(gitIdentity + "git init -q; git add .; git commit -qm first; roguard init")
	r := w.beside("--require true", "meanwhile; touch src/new; git add -A; git commit -qm all; roguard gate",
		"sed -i s/30/60/ "+protected)
	require.Zero(t, r.status, r.stdout+r.stderr)
	assert.Contains(t, r.stdout, "changed outside the rules: nothing\n")
	assert.Contains(t, r.stdout, "so leave it as it is: "+protected)
	assert.Equal(t, protected+"\nroguard.toml\nsrc/new\n", w.ok("git", "show", "--format=", "--name-only"))
	assert.Equal(t, "review, modified "+protected, w.scanned().String())
	w.ok("roguard", "gate")

	w.beside("", "meanwhile; git rm -q --cached roguard.toml; git commit -qm less", "echo >> "+protected)
	assert.Equal(t, "failed", w.report().Verdict, "the user's edit excuses no other path")
}

func TestGateTellsARequirementThatTheUserBroke(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo 'date > src/built; test ! -e src/mine' > check; chmod +x check")
	r := w.beside("--allow src --require ./check", "touch src/new; roguard gate; meanwhile; roguard gate", "touch src/mine")
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stdout, "so leave it as it is: src/mine")
	assert.Contains(t, r.stdout, "so the agent may stop")
}
