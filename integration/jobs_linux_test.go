package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// job runs script, which must work and raise no alarm, and returns its output.
func (w *world) job(rules, script string) string {
	w.tb.Helper()
	run := w.guard(rules, script)
	if run.status != 0 || w.report().Verdict != "clean" {
		require.FailNow(w.tb, "the job failed, or is not clean", "under %q:\n%s%s%s", rules, run.stdout, run.stderr, w.ok("roguard", "log", "--denied"))
	}
	return run.stdout
}

// awayFromTmp is asUser, but for one account after the other, with a home that only the presets open up.
func awayFromTmp(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	accounts := []account{ordinary}
	if *thorough {
		accounts = append(accounts, root)
	}
	for _, a := range accounts {
		t.Run(a.name, func(t *testing.T) { test(t, newFarWorld(t, a).quick()) })
	}
}

// staysReadOnly checks that the rules, and nothing else, keep each file from being written.
func (w *world) staysReadOnly(rules string, files ...string) {
	w.tb.Helper()
	script := `for f in ` + strings.Join(files, " ") + `; do if mkdir -p "$(dirname "$f")" && echo >> "$f"; then echo "$f"; fi; done`
	assert.Empty(w.tb, w.guard(rules, script).stdout)
	assert.Equal(w.tb, "blocked", w.report().Verdict)
	assert.Equal(w.tb, files, strings.Fields(w.sh(script)), "they must be writable unguarded")
}

func (w *world) writeAll(files map[string]string) {
	w.tb.Helper()
	for name, content := range files {
		w.write(name, content)
	}
}

const gitIdentity = `printf '[user]\nname=n\nemail=n@example.invalid\n[init]\ndefaultBranch=main\n[protocol "file"]\nallow=always\n' > ~/.gitconfig
`

const commitAll = gitIdentity + "git init -q; git add -A; git commit -qm first\n"

func TestGoJob(t *testing.T) {
	tool, err := exec.LookPath("go")
	require.NoError(t, err)
	// A cold cache costs more than all the rest, so the second account starts with the first one's.
	seed := t.TempDir()
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		if w.run(tool, "version").status != 0 {
			require.NotEqual(t, "true", os.Getenv("CI"), "install Go where every user can run it")
			t.Skipf("%s cannot run %s", w.name, tool)
		}
		cache := filepath.Join(w.base, "home/.cache")
		self := w.as(account{})
		self.ok("sh", "-ec", `cp -r "$0" "$1"; chown -R --reference="$1/.." "$1"`, seed, cache)
		w.writeAll(map[string]string{
			"go.mod":          "module example.invalid/app\n\ngo 1.21\n",
			"main.go":         "package main\n\nfunc main() { println(6 * 7) }\n",
			"lib/lib_test.go": "package lib\n\nimport \"testing\"\n\nfunc TestRuns(t *testing.T) { t.Log(\"ran\") }\n",
		})
		w.sh(commitAll + "touch -d yesterday main.go")
		// Optimising and vetting the standard library would take most of the time.
		const work = `export CGO_ENABLED=0 GOPROXY=off GOFLAGS="'-gcflags=all=-N -l -dwarf=false'" GOGC=400
			go build -o ~/.cache/app; ~/.cache/app 2>&1; go version -m ~/.cache/app; go vet; go test -v -vet=off -count=1 ./lib`
		for _, rules := range []string{"", "--preset go"} {
			assert.Regexp(t, `(?s)^42\n.*vcs.modified=false.*: ran\n.*\nok `, w.job(rules, work))
			assert.Contains(t, w.report().Denials, denial{".git/index.lock", "create", "", true})
		}
		w.staysReadOnly("--preset go", "go.mod", "main.go", "vendor/modules.txt")
		self.ok("cp", "-r", cache+"/.", seed)
	})
}

func TestNodeJob(t *testing.T) {
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		w.writeAll(map[string]string{
			"../home/.npmrc":          "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
			"../package/package.json": `{"name": "answer", "version": "1.0.0", "bin": {"answer": "cli.js"}}`,
			"../package/index.js":     "module.exports = 42\n",
			"../package/cli.js":       "#!/usr/bin/env node\nconsole.log('bin', require('.'))\n",
			"package.json":            `{"name": "app", "dependencies": {"answer": "file:../answer.tgz"}, "scripts": {"test": "answer && node test.js"}}`,
			"test.js":                 "console.log('module', require('answer'))\n",
		})
		w.outside().ok("tar", "czf", "answer.tgz", "package")
		const passed = "bin 42\nmodule 42\n"
		assert.Contains(t, w.job("--preset node", "npm install; npm ci; npm test"), passed)
		assert.Contains(t, w.read("package-lock.json"), "node_modules/answer")
		assert.Contains(t, w.job("", "npm test"), passed)
		w.staysReadOnly("--preset node", "package.json", "test.js", ".npmrc", "new/node_modules/x")
	})
}

func TestPythonJob(t *testing.T) {
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		w.writeAll(map[string]string{
			"test_login.py": "import unittest\nfrom src.auth.login import check\n\n" +
				"class Login(unittest.TestCase):\n    def test_short(self):\n        self.assertFalse(check('abc'))\n",
			"../wheel/answer.py":                   "value = 42\n",
			"../wheel/answer-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1\n",
			"../wheel/answer-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"../wheel/answer-1.dist-info/RECORD":   "",
		})
		w.sh("cd ../wheel; python3 -m zipfile -c ../answer-1-py3-none-any.whl *")
		assert.Contains(t, w.job("", "python3 -m unittest 2>&1"), "Ran 1 test")
		assert.Contains(t, w.report().Denials, denial{"src/auth/__pycache__", "mkdir", "", true})

		assert.Regexp(t, `(?s)^42\n.*Ran 1 test`, w.job("--preset python", `python3 -m venv .venv; . .venv/bin/activate
			pip -q --disable-pip-version-check install --no-index ../answer-1-py3-none-any.whl
			python -c 'import answer; print(answer.value)'; python -m unittest 2>&1; rm -r .venv`))
		assert.NoDirExists(t, filepath.Join(w.dir, ".venv"))
		assert.Regexp(t, `^login\.[\w-]+\.pyc\n$`, w.sh("ls src/auth/__pycache__"))
		w.staysReadOnly("--preset python", "src/auth/login.py", "src/auth/__pycache__/x.py", ".pytest_cache/conftest.py", "new/__pycache__/x.pyc")
	})
}

func TestRustJob(t *testing.T) {
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		w.writeAll(map[string]string{
			"Cargo.toml":  "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/main.rs": "fn main() { println!(\"{}\", 6 * 7); }\n",
		})
		assert.Equal(t, "42\n", w.job("--preset rust", "cargo build --offline; target/debug/app; cargo clean; cargo build --offline"))
		assert.Equal(t, "Cargo.lock\nCargo.toml\nconfig\nsrc\ntarget\n", w.sh("ls -A"))
		w.staysReadOnly("--preset rust", "Cargo.toml", "src/main.rs", "build.rs", ".cargo/config.toml", "src/target/mod.rs")
	})
}

// gitWork changes only files in src, and starts with the branch work checked out.
const gitWork = `export GIT_EDITOR=true; exec 3>&1 1>&2
change() { echo "$2" > "src/$1"; git add -A; git commit -m "$1 $2"; }
change a 1; echo 2 > src/a; git commit -m partial src/a; git commit --amend -m amended
echo 3 > src/a; echo new > src/new; git stash -u; git stash pop; git reset --hard; git clean -f src
git tag light; git tag -a -m note heavy; git tag -d light
git switch -c topic; change b 1; change a topic; git checkout work; change a work
git merge topic && exit 1; git merge --abort
git merge topic && exit 1; echo both > src/a; git commit -am merged; git reset --hard HEAD^
git switch topic; git rebase work && exit 1; git add src/a; git rebase --continue
git rebase -i -f work; git rebase --apply -f work; git switch work
git cherry-pick -x topic^ topic; git revert HEAD HEAD^; git merge --no-ff -X theirs topic
git branch -d topic
git fetch "$UPSTREAM" main:fetched; git pull --no-rebase --allow-unrelated-histories "$UPSTREAM" main
git gc --prune=now; git gc --auto; git maintenance run --task=commit-graph --task=loose-objects; git fsck
git status --short >&3; cat src/a src/upstream >&3; git branch --list topic >&3
`

func TestGitJob(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// setup runs in a repository with one commit. tree is then the working tree, and
		// readOnly what the preset must keep, both as seen from the project.
		setup, tree string
		readOnly    []string
	}{
		"plain": {"", ".", []string{protected, ".git/hooks/pre-commit", ".git/config", ".git/info/attributes", ".git/commondir"}},
		"worktree inside": {
			"git worktree add -q trees/w", "trees/w",
			[]string{"trees/w/.git", ".git/worktrees/w/commondir", ".git/worktrees/w/gitdir", ".git/worktrees/w/config.worktree"},
		},
		"linked worktree": {`here=$PWD; mv "$here" ../main; git worktree add -q --detach "$here"`, ".", []string{protected, ".git"}},
		"submodule": {
			"git clone -q . ../library; git submodule -q add ../library tools/hooks", "tools/hooks",
			[]string{"tools/hooks/.git", ".git/modules/tools/hooks/config", ".git/modules/tools/hooks/hooks/pre-commit"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			asUser(t, func(t *testing.T, w *world) {
				w.write("../upstream/src/upstream", "pulled\n")
				w.sh("cd ../upstream; " + commitAll)
				w.sh(commitAll + "git config --global rerere.enabled true; git config --global gc.autoDetach false\n" + c.setup)
				w.ok("git", "-C", c.tree, "switch", "-qc", "work")
				start := "UPSTREAM=" + w.base + "/upstream; cd " + c.tree + "\n"
				assert.Equal(t, "both\npulled\n", w.job("--preset git --allow "+c.tree+"/src", start+gitWork))
				w.staysReadOnly("--preset git --no-protect", c.readOnly...)
			})
		})
	}
}

func TestLookingAtARepositoryNeedsNoRules(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(commitAll + `git clone -q . ../library; git submodule -q add ../library lib; git clone -q ../library embedded
			git add embedded; git commit -qm second; touch -d yesterday {.,lib,embedded}/` + protected + "; echo '# new' >> src/auth/login.py")
		assert.Regexp(t, `(?s)^ M src/auth/login.py\n.*\+# new\n.*second`, w.job("", "git status --short; git diff; git log"))
		assert.Contains(t, w.report().Denials, denial{".git/index.lock", "create", "", true})
		assert.Empty(t, w.report().Changes)
	})
}

// Both processes hold the database open while each adds 50 rows.
const sqliteWork = `
import multiprocessing, os, sqlite3

def add(both_open):
    db = sqlite3.connect("data/app.db", timeout=30, isolation_level=None)
    db.execute("select count(*) from t").fetchall()
    both_open.wait()
    assert os.path.exists("data/app.db-wal") and os.path.exists("data/app.db-shm")
    for _ in range(50):
        db.executescript("begin immediate; insert into t select count(*) from t; commit")
    both_open.wait()
    assert db.execute("select count(distinct n) from t").fetchall() == [(100,)]
    db.close()

db = sqlite3.connect("data/app.db")
db.executescript("pragma journal_mode = wal; create table t(n)")
db.close()
forks = multiprocessing.get_context("fork")
barrier = forks.Barrier(2, timeout=30)
writers = [forks.Process(target=add, args=(barrier,)) for _ in range(2)]
for writer in writers:
    writer.start()
for writer in writers:
    writer.join()
    assert writer.exitcode == 0
`

func TestTwoProcessesShareASQLiteDatabase(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("work.py", sqliteWork)
		w.job("--allow data/app.db", "mkdir data; python3 work.py")
		assert.Equal(t, "('ok', 100)\n", w.ok("python3", "-c", `import sqlite3
print(sqlite3.connect("data/app.db").execute("select *, (select count(distinct n) from t) from pragma_integrity_check").fetchone())`))
		w.staysReadOnly("--allow data/app.db", "data/other.db", "data/other.db-wal")
	})
}

// fs.watch is inotify. Events come in order, so the last name ends the watch.
const watcherWork = `
const seen = new Set()
const watcher = require('fs').watch('src/auth', (kind, name) => {
  if (name !== 'last') return seen.add(kind + ' ' + name)
  console.log([...seen].join('\n'))
  watcher.close()
})
require('child_process').execSync('cd src/auth; echo >> login.py; mkdir new; mv new moved; rm login.py; mkdir last')
`

func TestWatcherSeesChangesMadeInside(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("watch.js", watcherWork)
		assert.Equal(t, "change login.py\nrename new\nrename moved\nrename login.py\n", w.job("--allow src/auth", "node watch.js"))
		w.staysReadOnly("--allow src/auth", protected, "watch.js")
	})
}
