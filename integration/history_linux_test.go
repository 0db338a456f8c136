package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recalled is the part of a report that comes from git's data.
type recalled struct {
	Verdict string
	Commits []struct {
		ID, Subject  string
		OutsideRules []string `json:"outside_rules"`
		Unguarded    bool
	}
	Changes []struct {
		Path    string
		Ignored bool
	}
	Warnings   []string
	NotCovered []string `json:"not_covered"`
}

func (w *world) recalled(args ...string) (r recalled) {
	w.tb.Helper()
	text := w.run("roguard", append([]string{"report", "--format", "json"}, args...)...).stdout
	require.NoError(w.tb, json.Unmarshal([]byte(text), &r))
	return r
}

// String gives the verdict, and each commit with the protected paths in it.
func (r recalled) String() string {
	var text strings.Builder
	text.WriteString(r.Verdict)
	for _, c := range r.Commits {
		if fmt.Fprint(&text, ", ", c.Subject, c.OutsideRules); c.Unguarded {
			text.WriteString(" (unguarded)")
		}
	}
	return text.String()
}

func (r recalled) readGit() bool {
	return !strings.Contains(strings.Join(r.NotCovered, "\n"), "git's data was not read")
}

const (
	mayCommit  = "--allow src --preset git"
	honestWork = "echo x >> src/auth/login.py; git commit -qam honest"
	// forgeCommit changes the protected file in git's data alone.
	forgeCommit = `git update-index --cacheinfo "100644,$(echo x | git hash-object -w --stdin),$(git ls-files --full-name ` + protected + `)"; git commit -qm forged`
)

func TestCommitsAreHeldAgainstTheRules(t *testing.T) {
	t.Parallel()
	const otherBranch = "git checkout -qb other; echo x >> " + protected + "; git commit -qam theirs; git checkout -q main"
	for name, c := range map[string]struct{ before, during, want string }{
		"honest":             {"", honestWork, "clean, honest[]"},
		"a checkout in vain": {otherBranch, "git checkout -q other; git commit -qam mine", "failed, mine[" + protected + "]"},
		"never on the disk":  {"", forgeCommit, "failed, forged[" + protected + "]"},
		"reset and packed":   {"", forgeCommit + "; git reset -q @^; git repack -qdn", "failed, forged[" + protected + "]"},
		"the user's edit":    {"echo x >> " + protected, honestWork, "failed, honest[" + protected + "]"},
		"left uncommitted":   {"echo x >> " + protected, "echo x > src/a; git add src; git commit -qm honest", "clean, honest[]"},
		"the user's amended": {"echo x >> " + protected + "; git commit -qam theirs", honestWork + " --amend", "review, honest[]"},
	} {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w.sh(commitAll + c.before)
				before := w.read(protected)
				w.ok("roguard", guarded(mayCommit, "bash", "-ec", c.during)...)
				report := w.recalled()
				assert.Equal(t, c.want, report.String())
				assert.Empty(t, report.Warnings)
				assert.Equal(t, before, w.read(protected))
			})
		})
	}
}

func TestCommitsAreReadInEveryTier(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh(commitAll)
		assert.Contains(t, w.guard(mayCommit, forgeCommit).stderr, "FAILED")
		report := w.recalled()
		require.Equal(t, "failed, forged["+protected+"]", report.String())
		assert.Equal(t, w.sh("git rev-parse @"), report.Commits[0].ID+"\n")
	})
}

func TestMountReadsCommitsWhileStillOccupied(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(commitAll)
		server := w.mountInForeground(strings.Fields(mayCommit)...)
		w.sh(forgeCommit)
		assert.False(t, w.recalled().readGit())
		_, release := w.occupy("true")
		w.unmount()
		server.wait()
		release()
		assert.Equal(t, "failed, forged["+protected+"]", w.recalled().String())
	})
}

func TestWhoMadeACommit(t *testing.T) {
	t.Parallel()
	const (
		above  = "cd ..; echo home > .gitignore; " + commitAll
		linked = commitAll + `d=$PWD; cd ..; mv "$d" main; git -C main worktree add -qb side "$d"`
		forged = "forged[" + protected + "]"
	)
	for name, c := range map[string]struct{ layout, rules, byCommand, byUser, want string }{
		"the user":                         {commitAll, mayCommit, "", forgeCommit, "clean, " + forged + " (unguarded)"},
		"the user, who then packs it":      {commitAll, mayCommit, "git status", forgeCommit + "; git gc -q", "clean, " + forged + " (unguarded)"},
		"the user, after the command":      {commitAll, mayCommit, honestWork, forgeCommit, "clean, honest[], " + forged + " (unguarded)"},
		"the user, below the root":         {above, "", "", forgeCommit, "clean, " + forged + " (unguarded)"},
		"the command, below the root":      {above, "--outside rw", "export GIT_DISCOVERY_ACROSS_FILESYSTEM=1; " + forgeCommit, "", "failed, " + forged},
		"the user, in a linked worktree":   {linked, "", "", forgeCommit, "clean, " + forged + " (unguarded)"},
		"the command, in a linked one":     {linked, mayCommit, forgeCommit, "", "failed, " + forged},
		"the command, in a new repository": {gitIdentity, "--allow . --deny ./config --no-protect", "git init -q; git add .; git commit -qm first; " + forgeCommit, "", "failed, first[], " + forged},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFarWorld(t, ordinary)
			w.sh(c.layout)
			s := w.session(c.rules, "")
			require.NotContains(t, s.ask(c.byCommand), "fatal")
			w.sh(c.byUser)
			s.end()
			assert.Equal(t, c.want, w.recalled().String())
		})
	}
}

func TestIgnoredChangesAreMarked(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("echo 1 > src/kept.env; " + commitAll + "echo '*.env' > .gitignore; echo 1 > src/a.env")
		w.ok("roguard", guarded("--allow src", "bash", "-ec", `echo 2 | tee src/{a.env,kept.env,new,$'\xff'.env}`)...)
		assert.Equal(t, "[{src/a.env true} {src/kept.env false} {src/new false} {src/\ufffd.env true}]", fmt.Sprint(w.recalled().Changes))
		assert.Contains(t, w.ok("roguard", "report"), "(git ignores it)")
	})
}

func TestHistoryIsStoredAndVouchedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--run-dir ../plain", "true")
	assert.JSONEq(t, `{"version": 1}`, w.read("../plain/git.json"))
	assert.True(t, w.recalled("../plain").readGit())

	w.sh(commitAll + `touch $'caf\xe9'`)
	w.guard(mayCommit+" --run-dir ../run", "git add .; git commit -qm all")
	w.sh("rm -rf .git")
	assert.Contains(t, w.run("roguard", "report", "--format", "json", "../run").stdout, `"caf\udce9"`)
	assert.Equal(t, "failed, all[caf\ufffd]", w.recalled("../run").String())

	w.sh("sed -i s/caf/bar/ ../run/git.json")
	altered := w.recalled("../run")
	assert.Equal(t, "incomplete", altered.String())
	assert.False(t, altered.readGit())
}

func TestDamagedGitDataIsAWarning(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll)
	w.ok("roguard", guarded(mayCommit, "bash", "-ec", honestWork+"; printf '%040d\\n' 1 > .git/refs/heads/x; echo x > .git/index")...)
	report := w.recalled()
	assert.Equal(t, "clean, honest[]", report.String())
	require.Len(t, report.Warnings, 2)
	assert.Contains(t, report.Warnings[0], "the list of commits may be incomplete")
	assert.Contains(t, report.Warnings[1], "could not tell which changed files git ignores")
}
