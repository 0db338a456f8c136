package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rewrite runs the script, and returns what a run's originals would tell of it.
func (r fixture) rewrite(script string) Rewrite {
	w := Rewrite{
		Folder: filepath.Join(r.dir, ".git"), Before: map[string]string{},
		Unstashed: strings.Contains(script, "stash pop"),
	}
	read := func() map[string]string {
		files := map[string]string{}
		require.NoError(r.t, fs.WalkDir(os.DirFS(w.Folder), ".", func(name string, _ fs.DirEntry, err error) error {
			files[name] = string(readOrEmpty(filepath.Join(w.Folder, name)))
			return err
		}))
		return files
	}
	was := read()
	r.run(script)
	now := read()
	for _, files := range []map[string]string{was, now} {
		for name := range files {
			if was[name] != now[name] && HoldsRefs(name) {
				w.Before[name] = was[name]
			}
		}
	}
	for name := range was {
		if was[name] != now[name] && HoldsObjects(name) {
			w.Destroyed = append(w.Destroyed, name)
		}
	}
	return w
}

func TestLosses(t *testing.T) {
	const (
		branched = repository + "git branch merged; git tag v1; git checkout -qb side; save s; git checkout -q main;"
		stashed  = repository + "echo more >> base; git stash -q;"
		diverged = cloned + "save mine; (cd ../up; save theirs);"
	)
	for name, c := range map[string]struct{ before, run, want string }{
		"honest work": {branched, "save a; git commit -q --amend -m b; git branch -d merged; git branch -m side s2;" +
			"git tag v2 v1; git tag -d v1; git gc -q --prune=now", ""},
		"packed refs": {branched + "git pack-refs --all", "git branch -D side; save a; git tag -f v1",
			"branch refs/heads/side s;tag refs/tags/v1 ;"},
		"pruned": {branched, "git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now",
			"branch refs/heads/side pruned;"},
		"beneath a stash": {repository + "save a", "echo >> a; git stash -q; git reset -q --hard HEAD~",
			"branch refs/heads/main a;"},
		"detached":       {repository + "git checkout -q --detach; save a", "git checkout -q main", "head HEAD a;"},
		"stash dropped":  {stashed, "git stash drop", "stash refs/stash WIP;"},
		"stash popped":   {stashed, "git stash pop; echo further >> base", ""},
		"pop thrown out": {stashed, "git stash pop; git checkout -q .", "stash refs/stash WIP;"},
		"pulled":         {diverged, "git pull -q --rebase", ""},
		"rebased":        {diverged, "git fetch -q; git rebase -q origin/main", "branch refs/heads/main mine;"},
		"upstream moved": {cloned, "git remote add f h:f; git config branch.main.remote f", "push  branch.main.remote;"},
		"push diverted":  {repository, "git config branch.main.pushRemote h:f", "push  branch.main.pushremote;"},
		"fork added": {cloned, "git remote rename origin up; git remote add f h:f; git branch b;" +
			"git config branch.b.remote f; git config branch.main.pushRemote up", ""},
		"blob removed": {repository, "rm -f .git/objects/$(git rev-parse HEAD:base | sed 's|..|&/|')",
			"damage  missing;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			losses, err := newFixture(t, c.before).rewrite(c.run).Losses()
			require.NoError(t, err)
			var got strings.Builder
			for _, l := range losses {
				detail, _, _ := strings.Cut(l.Detail, " ")
				if l.Pruned {
					detail = "pruned"
				}
				got.WriteString(string(l.Kind) + " " + l.Ref + " " + detail + ";")
			}
			assert.Equal(t, c.want, got.String())
		})
	}
}
