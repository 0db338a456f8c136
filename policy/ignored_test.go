package policy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// scripted returns a project that a script has made. In it, `mk NAME...` makes empty files and their folders.
func scripted(t *testing.T, ignores, script string) string {
	t.Helper()
	dir := project(t, map[string]string{".gitignore": strings.Join(strings.Fields(ignores), "\n")})
	const mk = `mk() { for f; do case $f in */*) [ -d "${f%/*}" ] || mkdir -p "${f%/*}";; esac; : >> "$f"; done; }; `
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", mk+script)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}

func TestAutoOpensNewIgnoredNamesAndBuildOutput(t *testing.T) {
	dir := scripted(t, `dist/ /coverage/* .env* *.db* notes logs /app /secret *.log .eslintcache cmake-* run/*.pid *.pem
		CMakeCache.txt .claude`, `
		git init -q
		mk dist/old.js dist/keep dist/gone coverage/.keep coverage/a.html .env app.db app.db-wal notes/a notes/build/b \
			notes/000003.log test.log kept.log .eslintcache build/.env build/run.sh cmake-debug/CMakeCache.txt cmake-debug/a \
			lib/CMakeCache.txt lib/.env lib/a.c .hypothesis2/a mine/a secret web/a
		printf '\177ELF' > app
		printf '# Created by a tool\n*\n' > .hypothesis2/.gitignore; echo '*' > mine/.gitignore; echo /gen > web/.gitignore
		echo /private >> .git/info/exclude
		git add -f dist/keep dist/gone coverage/.keep kept.log build/run.sh lib/a.c; rm dist/gone`)
	options := presets("auto")
	options.Deny = []string{"*.pem"}
	p := load(t, dir, options)
	expect(t, p, policy.Write,
		".env.test new.db new.db-wal notes/new logs/a/b web/gen/a.go private mine/new run/a.pid",
		"new.txt gen/a.go .gitignore web/.gitignore .git/logs/HEAD logs/a.pem .claude/settings.json dist-wal")
	expect(t, p, policy.Write,
		"dist dist/old.js dist/a/new.js coverage/a.html test.log .eslintcache app cmake-debug/a .hypothesis2/a",
		"dist/keep dist/gone coverage/.keep kept.log")
	expect(t, p, policy.Write, "", `.env app.db app.db-wal app.db-journal notes notes/a notes/build/b notes/000003.log
		build/.env lib/.env mine/a secret notes/CACHEDIR.TAG notes/.gitignore notes/.git`)
	expect(t, p, policy.Folder, "dist web/dist logs run .hypothesis2", "notes mine other . .git/logs")
	expect(t, p, policy.Write, "", "web/dist run run/other")
	expect(t, p, policy.Symlink, "dist/link logs", "web/dist .claude")
	assert.Equal(t, "new, and ignored by web/.gitignore:1: /gen", p.Decide(policy.Write, "web/gen").Rule.Origin)

	assert.True(t, p.Generated()("dist/old.js"))
	assert.False(t, p.Generated()(".env.test"), "a diff must show it")
	assert.False(t, p.Disposable()("dist/old.js"), "no preset names it")

	require.NoError(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("new.txt"), 0o644))
	expect(t, p, policy.Write, "dist/old.js", "new.txt")
	expect(t, load(t, dir, presets("node")), policy.Write, "", "new.txt dist/old.js")
}

func TestIgnoringEverythingOpensOnlyBuildOutput(t *testing.T) {
	for _, ignores := range []string{"* !*/ !*.go", "/* !/storage", "**"} {
		dir := scripted(t, ignores, `mk storage/a; printf '*\n' > storage/.gitignore`)
		expect(t, load(t, dir, presets("auto")), policy.Write, "a.log", "new.py .env config/a.yaml storage/a")
	}
	dir := scripted(t, "/* !/storage", `mk storage/a; printf '*\n' > storage/.gitignore`)
	expect(t, load(t, dir, presets("auto")), policy.Write, "dist/a storage/new", "")
}

func TestIgnoreFilesAboveAndInOtherRepositories(t *testing.T) {
	home := newHome(t, map[string]string{".gitconfig": "[core]\nexcludesFile = ~/mine", "mine": "*.mine"})
	dir := scripted(t, "dist /app/tmp", `git init -q; mk app/dist/keep app/dist/old app/sub/out/keep app/sub/out/old
		git add -f app/dist/keep; git init -q app/dist/pages; mk app/dist/pages/a
		printf '[submodule "s"]\npath = sub' > app/.gitmodules; cd app/sub; git init -q; echo out > .gitignore; git add -f out/keep`)
	expect(t, load(t, dir+"/app", presets("auto")), policy.Write,
		"dist/old tmp/a a.mine sub/out/old", "dist/keep dist/pages/a dist/pages/new sub/out/keep sub/dist/a")
	expect(t, load(t, home, presets("auto")), policy.Write, "a.mine", "dist/a")
}

func TestWithAnUnreadableIndexNothingOldIsOpenedOrLost(t *testing.T) {
	p := load(t, scripted(t, "dist", "git init -q; mk package.json dist/a; echo junk > .git/index"), presets("auto"))
	expect(t, p, policy.Write, "dist/new", "dist/a")
	assert.False(t, p.Disposable()("node_modules/a"))
	assert.Contains(t, strings.Join(p.Warnings(), "\n"), "cannot tell what git tracks")
}

type foldingDisk struct{}

func (foldingDisk) FoldsAnywhere() bool    { return true }
func (foldingDisk) FoldsAlong(string) bool { return true }

func TestNoSpellingReachesAClosedIgnoredName(t *testing.T) {
	p := load(t, scripted(t, "*.txt dist", "git init -q; mk Notes.txt dist/Keep dist/Old; git add -f dist/Keep"), presets("auto"))
	expect(t, p, policy.Write, "notes.txt dist/keep", "")
	folding := policy.NewAuthority(p, nil).Scope(0, foldingDisk{}).Now()
	expect(t, folding, policy.Write, "New.txt dist/Old", "notes.txt NOTES.txt dist/keep")
}

func TestOnlyItsMakerMayChangeANewIgnoredName(t *testing.T) {
	p := load(t, scripted(t, "tmp/ *.db", ""), presets("auto"))
	may := func(effect policy.Effect, name string) bool {
		return p.Amend(p.Decide(policy.Write, name), policy.Attempt{Access: policy.Write, Effect: effect}, name).Allowed
	}
	assert.True(t, may(policy.Makes, "a.db"))
	assert.False(t, may(policy.Adds, "a.db"))
	assert.False(t, may(policy.Makes, "a.db-wal"))
	p.NoteChange(&audit.Event{Op: audit.OpCreate, Path: "a.db"})
	assert.True(t, may(policy.Alters, "a.db"))
	assert.True(t, may(policy.Makes, "a.db-wal"))
	p.NoteChange(&audit.Event{Op: audit.OpRemove, Path: "a.db"})
	assert.False(t, may(policy.Removes, "a.db"), "the next file of that name is somebody else's")

	assert.False(t, may(policy.Makes, "tmp"), "the pattern is for folders")
	p.NoteChange(&audit.Event{Op: audit.OpMkdir, Path: "tmp", Folder: true})
	assert.True(t, may(policy.Adds, "tmp"))
	assert.False(t, may(policy.Removes, "tmp/theirs"))
	p.NoteChange(&audit.Event{Op: audit.OpRename, Path: "src/a", To: "tmp/a", Folder: true})
	assert.True(t, may(policy.Removes, "tmp/a/b/c"))
}

func TestAutoFindsTheMonoreposPackages(t *testing.T) {
	p := load(t, scripted(t, "/old", `mk web/package.json services/api/go.mod py/pyproject.toml x/Cargo.toml \
		old/Cargo.toml x/testdata/a/Cargo.toml web/node_modules/a/setup.py web/dist/package.json`), presets("auto"))
	assert.Equal(t, []policy.Package{
		{Dir: "py", Preset: "python", Marker: "pyproject.toml"},
		{Dir: "web", Preset: "node", Marker: "package.json"},
		{Dir: "x", Preset: "rust", Marker: "Cargo.toml"},
		{Dir: "services/api", Preset: "go", Marker: "go.mod"},
	}, p.Packages())
	expect(t, p, policy.Write, "web/package-lock.json web/node_modules/a services/api/go.sum py/.venv/a x/target/a",
		"package-lock.json py/target/a target/a x/testdata/a/Cargo.lock web/node_modules/a/.git/index")
	assert.True(t, p.Disposable()("x/target/a"))
	assert.False(t, p.Disposable()("py/target/a"))
}
