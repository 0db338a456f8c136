package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

func presets(names string) policy.Options { return policy.Options{Presets: strings.Fields(names)} }

func withEveryPreset(options policy.Options) policy.Options {
	options.Presets = toolchain.PresetNames()
	return options
}

// touched returns a project that holds the space-separated, empty files.
func touched(t *testing.T, names string) string {
	t.Helper()
	files := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		files[name] = ""
	}
	return project(t, files)
}

func TestPresetWrites(t *testing.T) {
	for name, c := range map[string]struct{ allowed, refused string }{
		"go": {"go.sum tools/go.sum", "go.mod main.go go.sum/x.go go.sum-wal vendor/a.go"},
		"node": {
			"package-lock.json node_modules/a/b.js web/node_modules/a",
			"package.json .npmrc .git/refs/heads/node_modules node_modules/a/.git/config",
		},
		"python": {
			"a/__pycache__/b.cpython-311.pyc .pytest_cache/v/cache/nodeids .venv/lib/a.py src/a.egg-info/PKG-INFO",
			"a.pyc __pycache__/a.py __pycache__/a.sh __pycache__/a.pyc/b.py .pytest_cache/conftest.py .mypy_cache/a/b.so src/venv/a.py",
		},
		"rust": {"Cargo.lock target/debug/build/a.rs", "Cargo.toml src/target/mod.rs .cargo/config.toml"},
	} {
		expect(t, load(t, t.TempDir(), presets(name)), policy.Write, c.allowed, c.refused)
	}
}

// Many projects have a task that writes one, and have never added it to their ignore file.
func TestCoverageReportsNeedNotBeIgnored(t *testing.T) {
	p := load(t, touched(t, "pyproject.toml api/go.mod"), presets("auto"))
	expect(t, p, policy.Write,
		"coverage.xml coverage.json coverage.lcov htmlcov/index.html htmlcov/.gitignore api/coverage.out api/c.out",
		"coverage.py coverage.out docs/coverage.xml htmlcov/conftest.py api/coverage.go api/testdata/cover.out")
}

func TestPresetsBringNoFoldersOnTheWay(t *testing.T) {
	p := load(t, t.TempDir(), withEveryPreset(policy.Options{}))
	expect(t, p, policy.Folder, "a/__pycache__ a/node_modules node_modules/a target .git/refs/heads/a",
		"a src a/b a/__pycache__/b go.sum .git")
}

func TestPresetsAllowLinksOnlyAmongWhatIsInstalled(t *testing.T) {
	p := load(t, t.TempDir(), withEveryPreset(policy.Options{}))
	expect(t, p, policy.Symlink, "node_modules/.bin/a .venv/lib64",
		"__pycache__ __pycache__/a.pyc Cargo.lock .git/COMMIT_EDITMSG .git/logs/HEAD")
}

func TestDenyAndProtectionBeatPresets(t *testing.T) {
	dir := t.TempDir()
	options := withEveryPreset(rules("", "Cargo.lock .git/refs/tags", "*.pem"))
	p := load(t, dir, options, filepath.Join(dir, "node_modules/.bin/hook"))
	expect(t, p, policy.Write, "node_modules/.bin/a .git/refs/heads/a",
		"Cargo.lock .git/refs/tags/v1 target/a.pem node_modules/.bin/hook .husky/node_modules/a .claude/hooks/__pycache__/a.pyc")
}

func TestAuto(t *testing.T) {
	dir := touched(t, ".git/HEAD .git/config go.mod requirements.txt Cargo.toml web/package.json")
	assert.Equal(t, []policy.Rule{
		{Kind: policy.Preset, Pattern: "go", Origin: "auto: go.mod"},
		{Kind: policy.Preset, Pattern: "node", Origin: "auto: web/package.json"},
		{Kind: policy.Preset, Pattern: "python", Origin: "auto: requirements.txt"},
		{Kind: policy.Preset, Pattern: "rust", Origin: "command line"},
		{Kind: policy.Preset, Pattern: "auto", Origin: "command line"},
	}, load(t, dir, presets("rust auto rust")).Rules())

	p := load(t, t.TempDir(), presets("auto"))
	assert.Equal(t, []policy.Rule{{Kind: policy.Preset, Pattern: "auto", Origin: "command line"}}, p.Rules())
	assert.Contains(t, strings.Join(p.Warnings(), "\n"), "picked nothing")
}

var gitFolders = []string{
	".git", ".git/worktrees/w", ".git/modules/lib/a", ".git/modules/hooks",
	".git/modules/hooks/modules/hooks", ".git/worktrees/w/modules/a",
}

func withGitFolders(t *testing.T) string {
	t.Helper()
	return touched(t, ".git/HEAD "+strings.Join(gitFolders, "/config ")+"/config")
}

func under(folder, names string) string {
	return folder + "/" + strings.Join(strings.Fields(names), " "+folder+"/")
}

const gitData = "HEAD.lock config.lock ORIG_HEAD index.lock objects/7b/d5 refs/heads/hooks logs/refs/heads/config packed-refs.new rebase-merge/done"

func TestGitPresetGrantsNoCodeOrConfig(t *testing.T) {
	for _, noProtect := range []bool{false, true} {
		p := load(t, withGitFolders(t), policy.Options{Presets: []string{"git"}, NoProtect: noProtect})
		for _, folder := range gitFolders {
			expect(t, p, policy.Write, under(folder, gitData), under(folder, `hooks/pre-commit hooks/HEAD hooks/objects/x config
				config.worktree CONFIG commondir gitdir info/attributes info/exclude objects/info/alternates remotes/origin
				modules/new/HEAD modules/objects/config worktrees/new/config worktrees/new/hooks/x`))
		}
		expect(t, p, policy.Write, "", "HEAD objects/x .gitmodules .gitattributes")
	}
}

func TestProtectedNamesInEachGitFolder(t *testing.T) {
	p := load(t, withGitFolders(t), rules(".", "", ""))
	for _, folder := range gitFolders {
		expect(t, p, policy.Write, under(folder, gitData),
			under(folder, "config.worktree commondir modules/new/commondir modules/new/hooks/x"))
		config := folder + "/modules/new/config"
		assert.True(t, p.Vets(config) || !p.Decide(policy.Write, config).Allowed, config)
		if folder != ".git/worktrees/w" {
			expect(t, p, policy.Write, "", under(folder, "config hooks/pre-commit"))
		}
	}
	expect(t, p, policy.Write, ".git/worktrees/new/commondir .git/worktrees/new/gitdir", ".git/worktrees/w/gitdir")
}

func TestGitFolderOfAnotherName(t *testing.T) {
	dir := project(t, map[string]string{".git": "gitdir: ./.bare\n", ".bare/HEAD": "", ".bare/config": ""})
	expect(t, load(t, dir, presets("git")), policy.Write, ".bare/index", ".git .bare/config")
	expect(t, load(t, dir, rules(".", "", "")), policy.Write, ".bare/index", ".bare/config .bare/hooks/pre-commit")
}

// newHome gives the test a home folder, and no variable that moves a cache.
func newHome(t *testing.T, files map[string]string) string {
	t.Helper()
	for name := range strings.FieldsSeq(`XDG_CACHE_HOME XDG_CONFIG_HOME GOCACHE GOMODCACHE GOPATH npm_config_cache NPM_CONFIG_CACHE
		PIP_CACHE_DIR UV_CACHE_DIR CARGO_HOME CARGO_TARGET_DIR`) {
		t.Setenv(name, "")
	}
	home := project(t, files)
	t.Setenv("HOME", home)
	return home
}

func TestCaches(t *testing.T) {
	home := newHome(t, map[string]string{
		".config/go/env": "GOFLAGS=-x\nGOMODCACHE=/saved/mod\n", ".npmrc": "store-dir = ~/my-store\n",
	})
	dir := t.TempDir()
	assert.Empty(t, load(t, dir, rules(".", "", "")).Caches())
	assert.Equal(t, strings.Fields(under(home, ".cargo/registry .cargo/git")), load(t, dir, presets("rust")).Caches())
	assert.Subset(t, load(t, dir, presets("node python")).Caches(), strings.Fields(under(home,
		".npm/_cacache .npm/_npx .yarn/berry my-store .cache/pip .cache/uv .local/share/uv/tools")))

	t.Setenv("GOCACHE", "off")
	t.Setenv("GOPATH", "/first:/second")
	t.Setenv("CARGO_HOME", "/cargo")
	assert.Equal(t, []string{"/saved/mod", "/first/pkg/sumdb", "/cargo/registry", "/cargo/git"},
		load(t, dir, presets("go rust")).Caches())
}

func TestCacheInTheWrongPlaceIsNotGranted(t *testing.T) {
	home, dir := newHome(t, nil), t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "link")))
	t.Setenv("PATH", home+"/tools/bin")
	for cache, want := range map[string]string{
		home: "which holds", home + "/tools": "which holds", "/": "which holds",
		dir + "/cache": "allow cache", dir + "/link": "allow link",
	} {
		t.Setenv("GOCACHE", cache)
		p := load(t, dir, presets("go"))
		assert.Equal(t, []string{home + "/go/pkg/mod", home + "/go/pkg/sumdb"}, p.Caches(), cache)
		assert.Contains(t, strings.Join(p.Warnings(), "\n"), want)
		expect(t, p, policy.Write, "", "cache/x")
	}
}

func TestRepositoryOutside(t *testing.T) {
	base := project(t, map[string]string{
		"main/.git/HEAD": "", "main/.git/config": "", "main/.git/objects/x": "", "main/.git/refs/x": "",
		"main/.git/sibling/main.go": "", "main/part/x": "",
		"main/.git/worktrees/w/HEAD": "", "main/.git/worktrees/w/commondir": "../..\n",
		"main/.git/worktrees/w/gitdir": "../../../../w/.git\n",
		"main/.git/modules/sub/HEAD":   "", "main/.git/modules/sub/config": "[core]\n\tworktree = ../../../sub\n",
		"main/sub/.git": "gitdir: ../.git/modules/sub\n",
		"w/.git":        "gitdir: ../main/.git/worktrees/w\n", "w/roguard.toml": "presets = 'git'",
		"copy/.git":     "gitdir: ../main/.git/worktrees/w\n",
		"pointer/.git":  "gitdir: ../main/.git\n",
		"own/.git/HEAD": "", "own/.git/commondir": "../../main/.git\n",
		"link/x": "",
	})
	require.NoError(t, os.Symlink("../main/.git", base+"/link/.git"))
	for dir, want := range map[string]string{
		"w": "/main/.git", "main/part": "/main/.git", "main/sub": "/main/.git/modules/sub",
	} {
		p := load(t, filepath.Join(base, dir), presets("git"))
		assert.Equal(t, []policy.Root{{Path: base + want, Git: true}}, p.Roots()[1:], dir)
		assert.Empty(t, p.Warnings(), dir)
	}
	for dir, c := range map[string]struct{ presets, warning string }{
		"w": {"", "on the command line"}, "copy": {"git", "link back"},
		"pointer": {"git", "link back"}, "own": {"git", "link back"}, "link": {"git", "link back"},
	} {
		p := load(t, filepath.Join(base, dir), presets(c.presets))
		assert.Len(t, p.Roots(), 1, dir)
		assert.Contains(t, strings.Join(p.Warnings(), "\n"), c.warning, dir)
	}

	const granted = "HEAD objects/x refs/heads/main worktrees/w/HEAD worktrees/w/index.lock modules/sub/HEAD"
	const settings = "hooks/x config commondir worktrees/w/commondir worktrees/w/gitdir modules/sub/config " +
		"worktrees/new/commondir"
	for _, noProtect := range []bool{false, true} {
		repository := load(t, base+"/w", policy.Options{Presets: []string{"git"}, NoProtect: noProtect}).In(1)
		expect(t, repository, policy.Write, granted, settings+" sibling/main.go info/attributes objects/info/alternates")
	}
	opened := load(t, base+"/w", policy.Options{Presets: []string{"git"}, Allow: []string{"../main/.git"}})
	expect(t, opened.In(1), policy.Write, granted+" sibling/main.go", settings)
	expect(t, opened.In(1), policy.Symlink, "", "worktrees/new modules/new")
}
