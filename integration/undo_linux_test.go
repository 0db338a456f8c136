package integration

import (
	_ "embed"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

//go:embed testdata/churn.py
var churnScript string

func churn(seed uint64, steps int) []string {
	return []string{"python3", "-c", churnScript, fmt.Sprint(seed), fmt.Sprint(steps)}
}

// tree describes every name: its type, mode, owner, hard links and content.
func (w *world) tree() string {
	w.tb.Helper()
	return w.ok("python3", "-c", churnScript)
}

// exactTree is tree with times of modification and extended attributes.
func (w *world) exactTree() string {
	w.tb.Helper()
	return w.ok("python3", "-c", churnScript, "exactly")
}

// churned gives the project a random start, which it describes, and then a run of random changes.
func (w *world) churned(seed uint64, describe func() string) (start string) {
	w.tb.Helper()
	w.tb.Cleanup(func() { w.outside().ok("chmod", "-R", "u+rwX", ".") })
	w.ok("env", churn(seed, 150)...)
	start = describe()
	w.ok("cp", "-a", ".", "../start")
	w.ok("roguard", guarded("--allow .", churn(seed+1000, 60)...)...)
	require.NotEqual(w.tb, start, describe())
	return start
}

func TestUndoGivesBackTheStartAfterRandomChanges(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount*2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w = w.quick()
				start := w.churned(seed, w.exactTree)
				w.ok("roguard", "undo", "--yes")
				require.Equal(t, start, w.exactTree())
				assert.Contains(t, w.run("roguard", "undo", "--yes").stderr, "nothing to undo")
				w.ok("roguard", "verify")
			})
		})
	}
}

func TestGitAppliesTheDiffOfRandomChanges(t *testing.T) {
	t.Parallel()
	// git knows nothing of empty folders, FIFOs, hard links and most of a mode, so the copy has none of those.
	const (
		plain = `chmod -R u+rwX .; find . -type p -delete; find . -mindepth 1 -type d -empty -delete; `
		list  = `find . -type l -printf '%p -> %l\n' | sort; find . -type f -perm -100 | sort; find . -type f -exec sha256sum {} + | sort`
	)
	for seed := *firstSeed; seed < *firstSeed+*seedCount*2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.churned(seed, w.tree)
			w.sh("roguard diff > ../patch")
			start := w.sh("cd ../start; " + plain + list)
			assert.Equal(t, w.sh(list), w.sh("cd ../start; git apply --whitespace=nowarn ../patch; "+list))
			assert.Equal(t, start, w.sh("cd ../start; git apply --whitespace=nowarn --reverse ../patch; "+list))
		})
	}
}

func TestUndoGoesOnAfterBeingKilled(t *testing.T) {
	t.Parallel()
	for _, call := range []string{"linkat", "unlinkat", "renameat2", "mkdirat", "fchmodat"} {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			start, kills := w.churned(*firstSeed, w.tree), 0
			for when := 1; ; when++ {
				r := w.run("strace", "-fqqo", "/dev/null", "-e", fmt.Sprintf("inject=%s:signal=KILL:when=%d", call, when), "roguard", "undo", "--yes")
				if r.status != -1 {
					require.Zero(t, r.status, "%s%s", r.stdout, r.stderr)
					break
				}
				kills++
			}
			assert.Positive(t, kills)
			assert.Equal(t, start, w.tree())
		})
	}
}

const someChanges = "echo more >> " + protected + "; rm -r src/auth; mkdir src/new; echo new > src/new/file; ln -s config link"

func TestUndoShowsItsPlanAndAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	start := w.tree()
	w.guard("--allow .", someChanges)
	end := w.tree()
	const plan = "restore config/prod.yaml\nremove  link\nrestore src/auth/\nrestore src/auth/login.py\nremove  src/new/\nremove  src/new/file\n"
	for script, status := range map[string]int{"roguard undo --dry-run": 0, "echo n | roguard undo": 1, "roguard undo < /dev/null": 2, "roguard undo --yes elsewhere": 2} {
		r := w.run("sh", "-c", script)
		assert.Equal(t, status, r.status, script)
		assert.Equal(t, !strings.HasSuffix(script, "elsewhere"), r.stdout == plan, r.stdout)
		require.Equal(t, end, w.tree(), script)
	}

	w.sh("cd src; echo y | roguard undo auth/login.py")
	assert.Equal(t, "config/prod.yaml\nsrc/auth/login.py\nsrc/new/file\n"+original+"more\n", w.sh("find * -type f | sort; cat "+protected))
	w.ok("roguard", "undo", "-y")
	assert.Equal(t, start, w.tree())
	assert.Equal(t, original+"more\nnew\n", w.sh("cd ~/.local/state/roguard/runs/*/*/undone/*; cat "+protected+" src/new/file"), "nothing is lost")
}

func TestUndoRefusesWhatHasChangedSince(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--allow . --run-dir ../run", someChanges)
	w.sh("echo mine >> " + protected + "; echo mine > src/new/later")
	r := w.run("roguard", "undo", "--yes")
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stdout, "refuse  config/prod.yaml: it has changed since the run\nleave   src/new/: it still holds later\n")
	assert.Equal(t, original+"more\nmine\nmine\n", w.sh("test -f src/auth/login.py; cat "+protected+" src/new/*"))

	w.ok("roguard", "undo", "--yes", "--force")
	assert.Equal(t, original, w.read(protected))
	assert.Equal(t, original+"more\nmine\n", w.read("../run/undone/2/"+protected))
}

func TestUndoNeverFollowsALinkOut(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.guard("--allow .", "echo more >> "+protected+"; echo new > config/new; echo > src/auth/login.py")
		w.sh("mv config ../moved; ln -s ../moved config; echo outside > ../file; ln -sf ../../../file src/auth/login.py")
		const outside = "cd ..; ls moved; cat moved/* file"
		before := w.sh(outside)
		for _, flags := range []string{"-y", "-y --force"} {
			assert.Equal(t, 1, w.run("roguard", append([]string{"undo"}, strings.Fields(flags)...)...).status)
			assert.Equal(t, before, w.sh(outside), flags)
		}
		assert.Contains(t, w.read("src/auth/login.py"), "def check")
		assert.NotEqual(t, before, w.sh("echo > "+protected+"; "+outside), "the link does lead out")
	})
}

func TestUndoAfterACrash(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		start := w.tree()
		s := w.session("--allow .", "")
		s.ask(someChanges + "; mv config settings")
		assert.Contains(t, w.outside().run("sh", "-c", "roguard undo -y ~/.local/state/roguard/runs/*/*").stderr, "still going")
		require.NoError(t, s.Process.Signal(syscall.SIGKILL))
		s.end()
		assert.Contains(t, w.outside().sh("roguard undo -y ~/.local/state/roguard/runs/*/* 2>&1"), "did not end cleanly")
		assert.Equal(t, start, w.tree())
	})
}

func TestDamagedRunIsNotUndone(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{
		"content changed": "for f in content/*; do echo >> $f; done", "content gone": "rm -r content", "log changed": "sed -i s/prod/prud/ audit.jsonl",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ordinary)
			w.guard("--allow . --run-dir ../run", someChanges)
			end := w.tree()
			w.sh("cd ../run; " + damage)
			for _, args := range [][]string{{"undo", "-y"}, {"diff"}, {"verify"}} {
				r := w.run("roguard", args...)
				assert.Equal(t, 3, r.status, args)
				assert.Regexp(t, `(?i)^(roguard: the run is )?damaged: .*\n$`, r.stdout+r.stderr)
			}
			assert.Equal(t, end, w.tree())
		})
	}
}

func TestDiffSaysWhichCallDidIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir ~/.claude; roguard run --allow src/auth -- agent " + prepareAgent(w))
	assert.Regexp(t, `(?s)^# src/auth/login.py: modified\n#   by agent, in Edit call call_\d.*\n-.*>= 4\n\+.*>= 8\n$`, w.ok("roguard", "diff"))
	assert.Regexp(t, `^modified +\+1 +-1  src/auth/login.py  \(by agent, in Edit call .*\)\n1 path changed, 1 line added, 1 removed\n$`, w.ok("roguard", "diff", "--stat"))
	assert.Regexp(t, `\+ +return len\(pw\) &gt;= 8`, strings.ReplaceAll(w.ok("roguard", "report", "--format", "html", "--fail-on", "never"), "&#43;", "+"))
}

func BenchmarkUndo(b *testing.B) {
	const files = 10_000
	w := newWorld(b, ordinary).quick()
	w.sh(fmt.Sprintf("for i in {1..%d}; do echo $i > src/$i; done", files))
	start := w.tree()
	require.Zero(b, w.guard("--allow src", "for f in src/[0-9]*; do echo more >> $f; done").status)
	began := time.Now()
	w.ok("roguard", "undo", "--yes")
	b.ReportMetric(time.Since(began).Seconds(), "wall-s")
	b.ReportMetric(0, "ns/op")
	require.Equal(b, start, w.tree())
}
