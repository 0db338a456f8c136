package git

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type scenario struct{ before, dir, during, want, err string }

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t, "backdate 1500000000;"+s.before)
			start := NewBaseline(filepath.Join(r.dir, s.dir))
			r.run(s.during)
			commits, err := start.Commits()
			if s.err == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, s.err)
			}
			assert.Equal(t, s.want, summary(commits))
		})
	}
}

const (
	side = repository + "git checkout -qb side; backdate 1500000100; save s; git checkout -q main;"
	// manyRefs is more loose refs than Mark reads.
	manyRefs = "id=$(git rev-parse HEAD); for i in $(seq 150); do echo $id > .git/refs/heads/b$i; done;"
)

func TestCommitsMadeDuringTheRun(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"plain": {
			before: repository,
			during: "save a b; save c; git commit -q --allow-empty -m empty",
			want:   "a[a b] c[c] empty[]",
		},
		"amended": {
			before: repository,
			during: "save a b; git rm -q b; git commit -q --amend -m again",
			want:   "a[a b] again[a]",
		},
		"branch deleted": {
			before: repository,
			during: "git checkout -qb x; save a; git checkout -q main; git branch -D x",
			want:   "a[a]",
		},
		"reset and gc": {
			before: repository,
			during: "backdate 1000000000; save a; git reset -q --hard @^; git -c gc.reflogExpire=never -c gc.reflogExpireUnreachable=never gc -q",
			want:   "a[a]",
		},
		"detached": {
			before: repository, during: "git checkout -q --detach; save a; git checkout -q main", want: "a[a]",
		},
		"plumbing": {
			before: repository,
			during: "backdate 1000000000; git update-ref refs/heads/x $(plumb p); git update-ref refs/heads/x main",
			want:   "p[p]",
		},
		"only a tag": {
			before: repository,
			during: "git tag -am note v1 $(plumb p); git tag blob HEAD:base; git gc -q",
			want:   "p[p]",
		},
		"only pushed": {
			before: cloned, during: "git push -q origin $(plumb p):refs/heads/x", want: "p[p]",
		},
		"fetched back": {
			before: cloned, during: "save a; git push -q origin main:x; git fetch -q", want: "a[a]",
		},
		"no reflogs": {
			before: repository + "git config core.logAllRefUpdates false; rm -r .git/logs",
			during: "save a; save b",
			want:   "a[a] b[b]",
		},
		"inner worktree that stays": {
			before: repository + "git worktree add -q in", during: "save b; (cd in; save a)", want: "b[b] a[in/a]",
		},
		"inner worktree": {
			before: repository,
			during: "git worktree add -q in; (cd in; save a); git worktree remove in",
			want:   "a[a]",
		},
		"many refs": {
			before: side + manyRefs + "age",
			during: "git checkout -q side; save a; git tag t $(plumb p)",
			want:   "a[a] p[p]",
		},
		"sha256": {
			before: "git init -q --object-format=sha256; save base", during: "save a", want: "a[a]",
		},
		"shallow": {
			before: "git init -q ../up; (cd ../up; save one; save two); git clone -q --depth 1 file://$HOME/up .",
			during: "save a",
			want:   "a[a]",
		},
		"alternates": {
			before: "git init -q ../up; (cd ../up; save one); git clone -qs ../up .", during: "save a", want: "a[a]",
		},
		"replaced": {before: repository, during: "save a; git replace @ @^", want: "a[a]"},
		"subfolder": {
			before: repository + "mkdir d dd", dir: "d", during: "save d/a dd/b c", want: "d/a[a]",
		},
		"odd names": {
			before: repository,
			during: `save a "$(printf 'b\377\nend')" 'end'; git mv base moved; git commit -qm mv`,
			want:   "a[a b\xff\nend end] mv[base moved]",
		},
		"git init": {
			before: "echo x > old; echo x > forged; ln -s old link",
			during: "git init -q; echo y > new; git add .; git update-index --cacheinfo 100644,$(git hash-object new),forged; touch -t 203001010000 new; git commit -qm root",
			want:   "root[forged new]",
		},
		"old version": {
			before: repository + "git branch other; save base",
			during: "git checkout -q other; git checkout main base; git commit -qam back",
			want:   "back[base]",
		},
	})
}

func TestCommitsOfOthersAreLeftOut(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"no repository":   {during: "touch a"},
		"checkout and gc": {before: side, during: "git checkout -q side; git tag t; git gc -q"},
		"stash and notes": {before: repository, during: "echo x > base; touch u; git stash -qu; git notes add -m n"},
		"from the reflog": {
			before: repository + "save a; git reset -q --hard @^", during: "git reset -q --hard HEAD@{1}",
		},
		"dangling": {before: repository + "plumb p > ../id; age", during: "git branch x $(cat ../id)"},
		"dangling in pack": {
			before: repository + "plumb p > ../id; git pack-objects -q .git/objects/pack/pack < ../id; git prune-packed; age",
			during: "git branch x $(cat ../id)",
		},
		"dangling in sha256 pack": {
			before: "git init -q --object-format=sha256; save base; plumb p > ../id;" +
				"git pack-objects -q .git/objects/pack/pack < ../id; git prune-packed; age",
			during: "git branch x $(cat ../id); git update-ref refs/heads/y $(backdate 1000000000; plumb q)",
			want:   "q[p q]",
		},
		"pull": {
			before: cloned, during: "(cd ../up; save u; git tag v1); git pull -q; save a", want: "a[a]",
		},
		"pulls from a URL": {
			before: cloned,
			during: "save a; for f in u v; do (cd ../up; save $f); git pull -q --no-rebase ../up; done",
			want:   "a[a] Merge ../up[] Merge ../up[]",
		},
		"clone": {
			before: "git init -q ../up; cd ../up; save base",
			during: "git clone -q file://$HOME/up .; save a",
			want:   "a[a]",
		},
		"other worktree": {
			before: "git init -q ../up; cd ../up; save base; git worktree add -q ../work",
			during: "(cd ../up; save u); git merge -q main; save a",
			want:   "a[a]",
		},
	})
}

func TestCarriedChangesAreLeftOut(t *testing.T) {
	const hunks = "git init -q; seq 20 > f; save f; git checkout -qb side; backdate 1500000100; (echo 0; cat f) > g; mv g f; git commit -qam top; git checkout -q main; backdate 1500000200; save f; git checkout -q side"
	runScenarios(t, map[string]scenario{
		"merge": {before: side + "save m", during: "git merge -q side -m merge", want: "merge[]"},
		"merge with more": {
			before: side + "save m", during: "git merge -q --no-commit side; save more", want: "more[more]",
		},
		"cherry-pick": {before: side, during: "git cherry-pick side", want: "s[]"},
		"amend": {
			before: repository + "save a b",
			during: "echo x > b; git commit -qa --amend --reset-author -m again",
			want:   "again[b]",
		},
		"rebase": {before: hunks, during: "git rebase -q main", want: "top[]"},
		"rebase and edit": {
			before: hunks,
			during: "git rebase -q main; echo x >> f; git commit -qa --amend -m more",
			want:   "top[] more[f]",
		},
		"squash": {
			before: repository + "backdate 1500000100; save a; backdate 1500000200; save b",
			during: `GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/fixup/' git rebase -qi @~2`,
			want:   "a[]",
		},
		"pull --rebase": {
			before: cloned + "backdate 1500000100; save a",
			during: "(cd ../up; save u); git pull -q --rebase",
			want:   "a[]",
		},
		"revert": {before: repository + "save a", during: "git revert @", want: `Revert "a"[a]`},
		"orphan": {
			before: repository, during: "git checkout -q --orphan x; git commit -qm root", want: "root[]",
		},
	})
}

func TestDoubtIsAnError(t *testing.T) {
	const unclear = "cannot tell whether this run made commit"
	runScenarios(t, map[string]scenario{
		"fetch forgotten": {
			before: cloned,
			during: "(cd ../up; save u); git fetch -q ../up; git checkout -q FETCH_HEAD; : > .git/FETCH_HEAD; save a",
			want:   "a[a]",
			err:    unclear,
		},
		"repacked": {
			before: repository + "plumb p > ../id; age", during: "git branch x $(cat ../id); git gc -q", err: unclear,
		},
		"worktree removed": {
			before: repository + "git worktree add -q ../other",
			during: "(cd ../other; save u); git worktree remove ../other",
			err:    unclear,
		},
		"object removed": {
			before: repository,
			during: `save a; git branch x $(plumb p); rm -f .git/objects/$(git rev-parse x | sed 's,..,&/,')`,
			want:   "a[a]",
			err:    "no longer has",
		},
		"git removed": {before: repository, during: "rm -rf .git", err: "no longer there"},
		"reftable": {
			before: repository + "mkdir .git/reftable; echo a > .git/reftable/tables.list",
			during: "echo b >> .git/reftable/tables.list",
			err:    "reftable",
		},
		"pipe as a ref": {
			before: repository,
			during: "save a; mkfifo .git/refs/tags/pipe; ln -s /dev/zero .git/packed-refs",
			want:   "a[a]",
			err:    "not a plain file",
		},
	})
}

func TestCommitHasItsIDAndStore(t *testing.T) {
	r := newFixture(t, repository)
	start := NewBaseline(r.dir)
	id := r.run("save a; git rev-parse HEAD")
	commits, err := start.Commits()
	require.NoError(t, err)
	seconds, err := strconv.ParseInt(r.run("git log -1 --format=%ct"), 10, 64)
	require.NoError(t, err)
	assert.Equal(t, []Commit{{
		ID: id, Subject: "a", Time: time.Unix(seconds, 0), Store: r.dir + "/.git/objects", Paths: []string{"a"},
	}}, commits)
}

func BenchmarkTenThousandRefs(b *testing.B) {
	const refs = repository + `id=$(git rev-parse HEAD); for i in $(seq 10000); do echo $id > .git/refs/tags/t$i; done;`
	for name, script := range map[string]string{
		"few":    repository,
		"loose":  refs + "age",
		"packed": refs + "git pack-refs --all",
	} {
		r := newFixture(b, script)
		b.Run(name+"/Mark", func(b *testing.B) {
			for b.Loop() {
				NewBaseline(r.dir)
			}
		})
		start := NewBaseline(r.dir)
		commits := func(b *testing.B) {
			for b.Loop() {
				_, err := start.Commits()
				require.NoError(b, err)
			}
		}
		b.Run(name+"/none", commits)
		r.run("save a")
		b.Run(name+"/one", commits)
	}
}
