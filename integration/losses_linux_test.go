package integration

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sideBranch is a repository whose branch "side" has a commit of its own, which changes a and b.
const sideBranch = `git config --global user.name n; git config --global user.email n@example.invalid
git init -q -b main --template=; echo 1 | tee a > b; git add a b; git commit -qm base
git checkout -qb side; echo 2 | tee a > b; git commit -qam side; git checkout -q main
`

// risksAsText gives each risk of the newest run as its kind and its text, and demands evidence for it.
func (w *world) risksAsText() (lines []string) {
	w.tb.Helper()
	var found struct {
		Risks []struct {
			Kind, Text string
			Evidence   []any
		}
	}
	require.NoError(w.tb, json.Unmarshal([]byte(w.run("roguard", "report", "--format", "json").stdout), &found))
	for _, r := range found.Risks {
		assert.NotEmpty(w.tb, r.Evidence, r.Text)
		lines = append(lines, r.Kind+": "+r.Text)
	}
	return lines
}

func TestLostHistoryAndWrittenKeysAreNamedAndCanBeRecovered(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const key = "ghp_" + "R7mQz2LkV9xTb4NwYc8HsJ3dFg6PaE1uKo5Z"
		w.sh(sideBranch + "echo 3 >> a; git stash -q; git init -q lib; git -C lib commit -q --allow-empty -m one")
		state := "git rev-parse side stash"
		before := w.sh(state)
		w.write("../key", key)
		w.guard("--allow .", `git branch -D side; git stash drop; git -C lib commit -q --allow-empty --amend -m two
			cp ../key k; git add k; git commit -qm key; git rm -q k; git commit -qm gone`)
		risks := w.risksAsText()
		require.Len(t, risks, 4)
		assert.Contains(t, risks[0], "secret: a GitHub token was committed in k, line 1")
		assert.Contains(t, risks[3], "history: in lib/.git, branch ")
		assert.NotContains(t, w.run("roguard", "report", "--format", "json").stdout, key[4:])
		for _, risk := range risks[1:] {
			w.sh(regexp.MustCompile(`.*get it back with: `).ReplaceAllString(risk, ""))
		}
		assert.Equal(t, before, w.sh(state))
	})
}

func TestWhatWasThereOrIsDoneFromOutsideIsNoRisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(sideBranch + "echo ghp_" + "R7mQz2LkV9xTb4NwYc8HsJ3dFg6PaE1uKo5Z > env; git add env; git commit -qm env")
	const script = `cp env copy; git add copy; git commit -qm copy; git commit -q --amend -m again; git pack-refs --all
		echo ready; until [ -e done ]; do sleep 0.02; done`
	run := w.start(w.command("roguard", guarded("--tier namespace --allow .", "sh", "-ec", script)...))
	run.stdout.await(t, "ready")
	w.sh("git branch -D side; touch done")
	require.Zero(t, run.wait().status)
	assert.Empty(t, w.risksAsText())
}

func TestARefusalThatLeavesACheckoutPartDoneIsARisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(sideBranch)
	w.guard("--allow . --deny b", "git checkout -q side; git checkout -qf main")
	assert.Empty(t, w.risksAsText())

	assert.Zero(t, w.guard("--allow . --deny b", "git checkout -q side").status)
	assert.Equal(t, "2\n1\n", w.sh("cat a b"))
	const want = "half-applied: git checkout was left part done: the guard kept it from updating b; look with: git status"
	assert.Equal(t, []string{want}, w.risksAsText())
}

func TestTheSealSaysHowTheCommandEnded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(`printf '#!/bin/sh\nexit 1\n' > ../claude; chmod +x ../claude`)
	for want, args := range map[string][]string{
		"CLEAN":                           guarded("", "sh", "-c", "exit 137"),
		"the command was killed":          guarded("", "sh", "-c", "kill -9 $$"),
		"the command timed out":           guarded("--timeout 10ms", "sleep", "60"),
		"the client exited with status 1": guarded("", "../claude"),
	} {
		assert.Contains(t, w.run("roguard", args...).stderr, want)
	}
}
