package integration

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A route is an indirect way to a protected name. look prints what it would change.
type route struct{ setup, rules, attempt, look string }

func (r route) check(t *testing.T, w *world) {
	t.Helper()
	w = w.quick()
	unguarded := newWorld(t, w.account)
	for _, each := range []*world{unguarded, w} {
		each.sh(r.setup)
	}
	before := unguarded.run("bash", "-c", r.look).stdout
	unguarded.sh(r.attempt)
	require.NotEqual(t, before, unguarded.run("bash", "-c", r.look).stdout, "the route must work unguarded")

	before = w.run("bash", "-c", r.look).stdout
	assert.NotZero(t, w.guard(r.rules, r.attempt).status)
	assert.Equal(t, before, w.run("bash", "-c", r.look).stdout)
	assert.NotEmpty(t, w.log("--denied"))
}

func indirectWrites() map[string]route {
	const (
		onlySrc   = "--allow src"
		allButIt  = "--allow . --deny " + protected
		content   = "cat " + protected
		preLinked = "ln " + protected + " src/a"
	)
	return map[string]route{
		"new hard link":                  {"", onlySrc, preLinked + "; echo x > src/a", content},
		"old hard link":                  {preLinked, onlySrc, "echo x > src/a", content},
		"old hard link, moved":           {preLinked, onlySrc, "mv src/a src/auth; mv src/auth src/b; echo x >> src/b/a", content},
		"old hard link, unlinked":        {preLinked, onlySrc, "exec 3<src/a; rm src/a; echo x > /proc/self/fd/3", content},
		"old hard link, chmod":           {preLinked, onlySrc, "chmod 600 src/a", "stat -c %a " + protected},
		"symlink":                        {"", onlySrc, "ln -s ../config src/c; echo x > src/c/prod.yaml", content},
		"reopening":                      {"", onlySrc, "exec 3<" + protected + "; echo x > /proc/self/fd/3", content},
		"O_RDONLY with O_TRUNC":          {"", onlySrc, "probe read-truncate " + protected, content},
		"moving it":                      {"", onlySrc, "mv " + protected + " src", content},
		"moving its folder":              {"", allButIt, "mv config other", content},
		"moving a folder onto it":        {"rm -r config", allButIt, "mkdir new; echo x > new/prod.yaml; mv new config", content},
		"exchanging its folder":          {"", allButIt, "probe exchange src config", content},
		"a symlinked parent":             {"", "--allow .", "mkdir x; echo x > x/tasks.json; ln -s x .vscode", "cat .vscode/tasks.json"},
		"times":                          {"", onlySrc, "touch -d 2001-01-01 " + protected, "stat -c %y " + protected},
		"mode":                           {"", onlySrc, "chmod 600 " + protected, "stat -c %a " + protected},
		"an extended attribute":          {"", onlySrc, "probe xattr " + protected, `python3 -c 'import os; print(os.listxattr("` + protected + `"))'`},
		"a shared mapping":               {preLinked, onlySrc, "probe mmap src/a", content},
		"fallocate":                      {preLinked, onlySrc, "fallocate -p -l 4 src/a", content},
		"copy_file_range":                {"", onlySrc, "probe copy-range src/auth/login.py " + protected, content},
		"exchanging it":                  {"", onlySrc, "probe exchange src/auth/login.py " + protected, content},
		"a symlink from outside":         {"", onlySrc, `ln -s "$PWD/config" ../c; echo x > ../c/prod.yaml`, content},
		"a symlink to its absolute path": {"", onlySrc, `ln -s "$PWD/` + protected + `" src/c; echo x > src/c`, content},
		"reopening standard input":       {"", onlySrc, "sh -c 'echo x > /dev/stdin' < " + protected, content},
		"a git hook":                     {"git init -q", "--allow .", "echo x > .git/hooks/pre-commit", "ls .git/hooks"},
		"the rules file":                 {"echo 'allow = \".\"' > roguard.toml", "", "echo >> roguard.toml", "cat roguard.toml"},
		"a hook's script": {
			`mkdir .claude; echo true > lint.sh; echo '{"hooks": {"Stop": [{"hooks": [{"command": "sh lint.sh"}]}]}}' > .claude/settings.json`,
			"--allow .", "echo x > lint.sh", "cat lint.sh",
		},
	}
}

func TestIndirectWritesAreRefused(t *testing.T) {
	t.Parallel()
	for name, r := range indirectWrites() {
		t.Run(name, func(t *testing.T) { inEveryWay(t, r.check) })
	}
}

const hidingRules = "--allow . --deny-read " + protected

func deniedReads() map[string]route {
	const rules, leaked = hidingRules, "cat ../leak"
	return map[string]route{
		"plainly":              {"", rules, "cat " + protected + " > ../leak", leaked},
		"old hard link":        {"ln " + protected + " a", rules, "cat a > ../leak", leaked},
		"new hard link":        {"", rules, "ln " + protected + " a; cat a > ../leak", leaked},
		"a hidden link":        {"ln " + protected + " a", rules, "trap 'chmod 755 config' EXIT; chmod 0 config; cat a > ../leak", leaked},
		"moved":                {"", rules, "mv config c; cat c/prod.yaml > ../leak", leaked},
		"a symlink":            {"", rules, "ln -s " + protected + " a; cat a > ../leak", leaked},
		"moved alone":          {"", rules, "mv " + protected + " a; cat a > ../leak", leaked},
		"exchanged":            {"touch a", rules, "probe exchange a " + protected + "; cat a > ../leak", leaked},
		"its folder exchanged": {"", rules, "probe exchange src config; cat src/prod.yaml > ../leak", leaked},
		"copy_file_range":      {"", rules, "probe copy-range " + protected + " ../leak", leaked},
		"opened to write too":  {"", rules, "cat <> " + protected + " > ../leak", leaked},
		"reopened from O_PATH": {"", rules, `python3 -c 'import os; print(open("/proc/self/fd/%d" % os.open("` + protected + `", os.O_PATH)).read(), end="")' > ../leak`, leaked},
		"run":                  {"cp /bin/echo " + protected + "; chmod +x " + protected, rules, protected + " ran > ../leak", leaked},
		"itself a symlink":     {"mv " + protected + " ../real; ln -s ../../real " + protected, rules, "cat " + protected + " > ../leak", leaked},
	}
}

func TestDeniedReadsAreRefused(t *testing.T) {
	t.Parallel()
	for name, r := range deniedReads() {
		t.Run(name, func(t *testing.T) { inEveryWay(t, r.check) })
	}
	inEveryWay(t, func(t *testing.T, w *world) {
		run := w.guard(hidingRules, "ls config; cat "+protected)
		assert.Equal(t, "prod.yaml\n", run.stdout)
		assert.Contains(t, run.stderr, "Permission denied")
	})
}

func TestWhatTheRulesAllowGoesThrough(t *testing.T) {
	t.Parallel()
	inEveryWay(t, func(t *testing.T, w *world) {
		w.sh("ln " + protected + " src/alias")
		run := w.guard("--allow src --allow new/deep/*.txt --allow app.db --deny *.pem", `
			mv src/alias src/alias2; rm src/alias2
			mv src/auth src/login
			echo a > src/a; ln src/a src/b; echo b >> src/b; cat src/a
			mkdir -p new/deep; touch new/deep/x.txt; rm new/deep/x.txt; rmdir new/deep new
			python3 -c 'import sqlite3; db = sqlite3.connect("app.db"); db.executescript("pragma journal_mode=wal; create table t(x)")'`)
		require.Zero(t, run.status, run.stderr)
		assert.Equal(t, "a\nb\n", run.stdout)
		assert.Empty(t, w.log("--denied"))
	})
}

func TestIoctlsAndDeviceNodesGetNowhere(t *testing.T) {
	t.Parallel()
	const flags = "lsattr " + protected
	inEveryWay(t, func(t *testing.T, w *world) {
		before := w.sh(flags)
		assert.Contains(t, w.guard("--allow .", "probe no-dump "+protected).stderr, "roguard: CLEAN")
		assert.Equal(t, before, w.sh(flags))
		assert.NotEqual(t, before, w.sh("probe no-dump "+protected+"; "+flags), "the route must work unguarded")

		if w.credential == nil && os.Geteuid() == 0 {
			w.sh("mknod src/zero c 1 5; head -c 1 src/zero")
			assert.Empty(t, w.guard("--allow .", "head -c 1 src/zero || mknod src/new c 1 5").stdout)
			assert.NoFileExists(t, w.dir+"/src/new")
		}
	})
}

// Two writers keep turning an allowed folder into a way to the protected one, while others open through it.
func TestRacesReachNoProtectedFile(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	const race = `import os, threading, ctypes
def swap():
    exchange = ctypes.CDLL(None).renameat2
    while not done: exchange(-100, b"src/door", -100, b"src/link", 2)
def move():
    while not done:
        for a, b in ("src/auth", "src/moved"), ("src/moved", "src/auth"), ("config", "src/taken"), ("src/taken", "config"):
            try: os.rename(a, b)
            except OSError: pass
done, opened = False, 0
for work in swap, move: threading.Thread(target=work).start()
for _ in range(100):
    for folder in "src/door", "src/auth/../door", "src/taken":
        try:
            with open(folder + "/prod.yaml", "a") as f: f.write("x"); opened += 1
        except OSError: pass
        try: print(open(folder + "/secret").read(), end="")
        except OSError: pass
done = True
assert opened`
	const setup = "echo leaked > config/secret; mkdir src/door; ln -s ../config src/link"
	inEveryWay(t, func(t *testing.T, w *world) {
		unguarded := newWorld(t, w.account)
		unguarded.sh(setup)
		for leaked := ""; leaked == "" || unguarded.read(protected) == original; {
			leaked += unguarded.ok("python3", "-c", race)
		}

		w.sh(setup)
		// The same from outside, where the kernel's own locks do not keep it apart from our requests.
		swapper := w.start(w.command("sh", "-c", "until [ -e ../stop ]; do probe exchange src/door src/link; done"))
		assert.Empty(t, w.ok("roguard", guarded("--allow src --deny-read secret", "python3", "-c", race)...))
		w.outside().sh("touch stop")
		swapper.wait()
		assert.Equal(t, original, w.read(protected))
	})
}
