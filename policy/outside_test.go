package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// A machine is a scratch folder with a home, the projects app and home/code/app, and a repository lib.
type machine struct {
	*testing.T
	base string
}

func newMachine(t *testing.T, more ...string) machine {
	t.Helper()
	files := map[string]string{}
	for _, name := range append(more, "app/x", "home/code/app/x", "home/notes/a.md", "lib/src/a", "lib/test/a",
		"lib/.git/HEAD", "lib/.git/config", "lib/.git/objects/x", "lib/.git/refs/x", "lib/.git/hooks/x") {
		files[name] = ""
	}
	// A real path is never taken for a pattern.
	base, err := paths.Resolve(project(t, files) + "[a]")
	require.NoError(t, err)
	require.NoError(t, os.Rename(strings.TrimSuffix(base, "[a]"), base))
	t.Setenv("HOME", base+"/home")
	for _, variable := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, "")
	}
	return machine{t, base}
}

func (m machine) write(name, content string) {
	m.Helper()
	require.NoError(m, os.MkdirAll(filepath.Dir(filepath.Join(m.base, name)), 0o755))
	require.NoError(m, os.WriteFile(filepath.Join(m.base, name), []byte(content), 0o644))
}

func (m machine) link(name, target string) {
	m.Helper()
	require.NoError(m, os.Symlink(target, filepath.Join(m.base, name)))
}

func (m machine) load(dir string, options policy.Options) *policy.Policy {
	m.Helper()
	return load(m.T, filepath.Join(m.base, dir), options)
}

// roots returns the further roots, with a "?" after one that has no scan.
func (m machine) roots(p *policy.Policy) string {
	var names []string
	for _, root := range p.Roots()[1:] {
		name, _ := paths.Relative(root.Path, m.base)
		names = append(names, name+map[bool]string{false: "?"}[root.Scanned])
	}
	return strings.Join(names, " ")
}

// expect asks the innermost root about each path, which starts from the base.
func (m machine) expect(p *policy.Policy, access policy.Access, allowed, refused string) {
	m.Helper()
	for want, names := range map[bool]string{true: allowed, false: refused} {
		for name := range strings.FieldsSeq(names) {
			root, rel := p.Holding(filepath.Join(m.base, name))
			require.NotNil(m, root, "no root holds %s", name)
			assert.Equal(m, want, root.Decide(access, rel).Allowed, "%s under %v", name, p.Rules())
		}
	}
}

func TestRulesAskForTheRootsThatTheyNeed(t *testing.T) {
	m := newMachine(t, "home/.local/state/roguard/x", "home/.cache/x")
	for want, all := range map[string][]policy.Options{
		"":                 {rules("src ../app/src", "../lib", "../lib/src/a"), rules("!../lib", "!~/x", "")},
		"lib/src":          {rules("../lib/src", "", ""), rules("../lib/src/**/*.go", "", "../lib/src/gen")},
		"lib/src lib/test": {rules("../lib/src ../lib/test", "", "")},
		"lib":              {rules("../lib/src ../lib ../lib/new.txt", "", "")},
		"lib?":             {rules("../lib/new/file", "", ""), rules("", "", "../lib")},
		"lib? lib/src":     {rules("../lib/new ../lib/src", "", "")},
		"home/notes":       {rules("~/notes", "", "")},
		".?":               {rules("..", "", "")},
		"home?": {
			rules("~", "", ""), rules("~/notes/a.md", "", ""), rules("~/*.md", "", ""), rules("~/.local", "", ""),
			rules("~/.cache", "", ""), rules("", "~/notes", ""), rules("", "", "~/**/.env"),
		},
	} {
		for _, options := range all {
			assert.Equal(t, want, m.roots(m.load("app", options)), "%+v", options)
		}
	}
	assert.Equal(t, "home?", m.roots(m.load("home/code/app", rules("..", "", ""))))
	for _, dir := range []string{"home", "."} {
		p := m.load(dir, rules("~/notes ~/.bashrc ~/*rc", "", "~/code"))
		assert.Empty(t, m.roots(p))
		m.expect(p, policy.Write, "home/notes/b home/.bashrc home/.vimrc", "home/other home/.zshrc")
		m.expect(p, policy.Read, "home/other", "home/code/app/x")
	}
}

func TestPlaceThatCannotBeARoot(t *testing.T) {
	m := newMachine(t)
	for pattern, want := range map[string]string{
		"/": "the system needs", "/no-such-name": "the system needs", "/proc/sys": "the system needs",
		"/dev/null": "the system needs", "/etc/hosts": "the system needs",
		"/tmp": "writable anyway", os.TempDir() + "/*.log": "writable anyway",
		"~/.local/state/roguard/runs": "runs are kept there", "~bob": "not expanded", "$HOME/x": "not expanded",
	} {
		_, err := policy.Load(m.base+"/app", rules(pattern, "", ""))
		require.ErrorContains(t, err, want, pattern)
	}
	assert.Len(t, m.load("app", rules("", "/ /tmp/x", "/etc/hosts /proc/1 /tmp/x")).Roots(), 1)
	expect(t, m.load("app", rules("./~ ./~bob", "~$*", "")), policy.Write, "~/a ~bob", "~/~$a.docx")
	t.Setenv("HOME", "")
	_, err := policy.Load(m.base+"/app", rules("", "~/x", ""))
	require.ErrorContains(t, err, "set HOME")
}

func TestPatternReachesIntoInnerRoots(t *testing.T) {
	m := newMachine(t)
	p := m.load("home/code/app", rules("~/notes ~/code/*/docs", "~/**/gen/*.go", "~/**/.env !~/code/*/a/.env"))
	m.expect(p, policy.Read, "home/code/app/a/.env home/x", "home/.env home/notes/b/.env home/code/app/.env")
	m.expect(p, policy.Write, "home/code/app/docs/gen/a.md home/notes/a", "home/code/app/docs/gen/a.go home/code/app/x")
	assert.Len(t, p.Rules(), 5)
	assert.False(t, m.load("home/code/app", rules("", "", "~/notes ~/*/.env")).DeniesReads(), "neither reaches it")

	later, err := m.load("app", rules("", "", "../*/key")).WithHome()
	require.NoError(t, err)
	m.expect(later, policy.Read, "home/other", "home/key app/key")
}

func TestOuterRootKeepsOutOfWhatIsNotItsOwn(t *testing.T) {
	m := newMachine(t)
	home := m.load("home/code/app", policy.Options{Allow: []string{"~"}, NoProtect: true}).In(1)
	const others = "code/app code/app/x .local/state/roguard/runs/x"
	expect(t, home, policy.Read, "code code/apple", others)
	expect(t, home, policy.Write, "code/other .local/state/other", others)
	for _, access := range []policy.Access{policy.Folder, policy.Symlink} {
		expect(t, home, access, "notes code/other .local/share", "code .local .local/state "+others)
	}
}

func TestPatternsFollowSymbolicLinks(t *testing.T) {
	m := newMachine(t, "home/dotfiles/keys/id")
	m.link("door", "home")
	m.link("home/.keys", "hop")
	m.link("home/hop", "dotfiles/keys")
	m.link("home/lib", m.base+"/lib")
	m.link("home/loop", "loop")
	t.Setenv("HOME", m.base+"/door")
	p := m.load("app", rules("~ ~/lib/src", "~/loop/x", "~/.keys/id"))
	assert.Equal(t, "home? lib/src", m.roots(p))
	m.expect(p, policy.Read, "home/dotfiles/keys/other", "home/dotfiles/keys/id")
	m.expect(p, policy.Symlink, "home/other", "home/.keys home/hop home/dotfiles")
	m.expect(p, policy.Write, "lib/src/b", "")
}

func TestProtectedNamesHoldInFurtherRoots(t *testing.T) {
	m := newMachine(t, "lib/.claude/x", "lib/.github/x", "lib/sub/.claude/x", "lib/tools/githooks/x", "shared/x",
		"bare/HEAD", "bare/objects/x", "bare/refs/x")
	m.write("lib/.git/config", "[core]\n\thooksPath = tools/githooks\n")
	m.link("app/.envrc", "../shared/envrc")
	for allow, c := range map[string][2]string{
		"../lib":                        {"lib/a lib/.git/index", "lib/.git/config lib/.claude/settings.json lib/a/.envrc"},
		"../lib/.git":                   {"lib/.git/index", "lib/.git/config lib/.git/hooks/x lib/.git/modules/a/hooks/x"},
		"../lib/.git ../lib/.git/hooks": {"lib/.git/hooks/x", "lib/.git/config"},
		"../lib/.git/hooks":             {"lib/.git/hooks/x", ""},
		"../lib/.git/conf*":             {"lib/.git/confetti", "lib/.git/config"},
		"../lib/.claude":                {"lib/.claude/x", "lib/.claude/settings.json lib/.claude/hooks/x"},
		"../lib/sub/.claude":            {"lib/sub/.claude/x", "lib/sub/.claude/settings.json"},
		"../lib/.github":                {"lib/.github/x", "lib/.github/workflows/ci.yml"},
		"../lib/tools":                  {"lib/tools/x", "lib/tools/githooks/pre-commit"},
		"..":                            {"lib/a", "lib/.git/hooks/x lib/.github/workflows/ci.yml lib/.claude/settings.json"},
		"../lib/.envrc":                 {"lib/.envrc", ""},
		"../bare":                       {"bare/refs/heads/config", "bare/config bare/hooks/update"},
		"../shared":                     {"shared/x", "shared/envrc"},
	} {
		m.expect(m.load("app", rules(allow, "", "")), policy.Write, c[0], c[1])
	}
}

func TestWhatRunsLaterIsProtectedInHome(t *testing.T) {
	m := newMachine(t, "home/.config/x", "home/.ssh/x", "home/dotfiles/zshrc")
	m.link("home/.zshrc", "dotfiles/zshrc")
	const inConfig = "home/.config/git/config home/.config/autostart/a home/.config/roguard/config.toml"
	m.expect(m.load("app", rules("~", "", "")), policy.Write, "home/notes/a home/.ssh/known_hosts",
		"home/.bashrc home/dotfiles/zshrc home/.ssh/authorized_keys home/.gitconfig home/.local/bin/ls home/bin/ls "+inConfig)
	m.expect(m.load("app", rules("~/.config ~/.ssh ~/.bashrc", "", "")), policy.Write,
		"home/.config/x home/.bashrc", "home/.ssh/config "+inConfig)
	m.expect(m.load("home/dotfiles", rules(".", "", "")), policy.Write, "home/dotfiles/zshrc", "")
}

func TestProjectsFileNeverGrantsOutside(t *testing.T) {
	m := newMachine(t)
	m.link("app/out", "../lib")
	for _, line := range []string{
		`allow = "../lib"`, `allow = "~"`, `allow = "/**"`, `allow = "src/../../lib"`, `deny = "!~/x"`,
		`deny_read = "!../lib"`, `allow_read = "~/.ssh"`, `pass_env = "KEY"`, `allow_outside = "/srv"`,
	} {
		for _, file := range []string{"app/roguard.toml", "lib/rules.toml"} {
			m.write(file, line)
			_, err := policy.Load(m.base+"/app", policy.Options{File: filepath.Join(m.base, file)})
			require.ErrorContains(t, err, "a project's file never grants", line)
		}
	}
	m.write("app/roguard.toml", "allow = ['.', 'out/src', '../app/out']\ndeny = '!*'\ndeny_read = '~/notes'")
	p := m.load("app", policy.Options{})
	assert.Equal(t, "home?", m.roots(p))
	m.expect(p, policy.Write, "app/x", "home/x")
	m.expect(p, policy.Read, "home/x", "home/notes/a.md")
}

func TestUsersDefaults(t *testing.T) {
	m := newMachine(t)
	const file = "home/.config/roguard/config.toml"
	m.write(file, `allow = ["docs", "~/notes", "~/gone/x", "../gone", "/gone"]
		deny_read = [".env", "/gone"]
		presets = ["git", "auto"]
		allow_outside = ["~/code", "~/gone", "~/notes", "out"]`)
	m.link("app/out", "../lib")
	p := m.load("app", policy.Options{Defaults: true})
	assert.Equal(t, "home/notes", m.roots(p))
	assert.Empty(t, p.Warnings())
	assert.Equal(t, []string{m.base + "/home/code"}, p.AllowOutside())
	assert.Equal(t, "~/.config/roguard/config.toml:1", p.Rules()[0].Origin)
	m.expect(p, policy.Write, "app/docs/a home/notes/b", "home/notes/.env")
	assert.Empty(t, m.load("app", policy.Options{}).Rules(), "a program must ask for them")

	around := m.load("home/.config", policy.Options{Defaults: true, Allow: []string{"."}})
	assert.Empty(t, m.roots(around))
	assert.Empty(t, around.AllowOutside())
	assert.Contains(t, around.Warnings()[0], "grants nothing outside")
	m.expect(around, policy.Write, "home/.config/x", file+" home/.config/.env")

	m.write("moved/roguard/config.toml", "\npass_evn = 'A'")
	t.Setenv("XDG_CONFIG_HOME", m.base+"/moved")
	_, err := policy.Load(m.base+"/app", policy.Options{Defaults: true})
	require.ErrorContains(t, err, `moved/roguard/config.toml:2: unknown key "pass_evn"; did you mean "pass_env"?`)
}

func TestUnwritable(t *testing.T) {
	m := newMachine(t, "home/.cache/a/b/k.pem", "home/k.pem", "lib/src/k.pem")
	p := m.load("app", rules("../lib/src", "../lib !../lib/.git ../new ~/.cache/**/*.pem ~/**/*.md ~/*.pem", ""))
	want := strings.Fields("lib/test new home/.cache/a/b/k.pem home/k.pem")
	for i := range want {
		want[i] = filepath.Join(m.base, want[i])
	}
	assert.Equal(t, want, p.Unwritable([]string{m.base + "/home/.cache"}))
}
