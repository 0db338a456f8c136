package tempname

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

type known []string

func (k known) Knows(path string) bool                { return slices.Contains(k, path) }
func (k known) AllowsExtension(extension string) bool { return extension == ".py" }

// creation reads "NAME [HOW...] [PROGRAM]".
func creation(text string) Creation {
	words := strings.Fields(text)
	has := func(how string) bool { return slices.Contains(words[1:], how) }
	c := Creation{Path: "d/" + words[0], Folder: has("folder"), Private: has("mkstemp")}
	c.Exclusive, c.By = c.Folder || c.Private || has("exclusive"), &audit.Process{Exe: "/usr/bin/" + words[len(words)-1], PID: 8, Parent: &audit.Process{PID: 7}}
	return c
}

func TestTemporaries(t *testing.T) {
	for want, creations := range map[string][]string{
		"draft of d/a.py": {
			"a.py.tmp.7.0123456789ab exclusive", "a.py.123e4567-e89b-42d3-a456-426614174000.tmp", "a.py.oAb12Cd patch", ".a.py.Ab12Cd rsync",
			".a.py.Ab12Cd mkstemp", "a.py.3735928559", "a.py-go-tmp-umask exclusive", "a.py.tmp", ".a.py.tmp", "a.py.new", "a.py.tmp.7",
			"a.py.7", "a.py.tmp-7-1700000000000", "a.py.123e4567e89b42d3a456426614174000", "a.py.Ab1 mkstemp", "a.py.new.7", "a.py.partial", "a.py.7.tmp", "a.tmp.py", "a.py.ab_d1234.tmp mkstemp", ".a.py123456789 mkstemp",
		},
		"draft of d/new.py":      {"new.py.tmp.7.0123456789ab"},
		"draft of d/a.lo":        {"a.loT"},
		"beside d/.pytest_cache": {"pytest-cache-files-ab_d1234 folder mkstemp"},
		"beside d/target":        {"targetAb12Cd folder cargo", "target.tmp folder"},
		"draft of d/.env":        {".env.tmp", "..env.Ab12Cd mkstemp"},
		"beside d/a.py":          {"a.py~", ".a.py.swp", ".a.py.swx", "a.py.orig", "a.py.rej", "a.py.bak", "a.py.lock", "a.py.1700000000 cp", "a.pye sed", "#a.py#", ".#a.py"},
		"draft of ": {
			"sedAb12Cd mkstemp", "XXAb12Cd mkstemp", "4913 exclusive", "tmp.Ab12Cd34Ef mkstemp", "tmpab_d1234.py mkstemp", "Ab12Cd34Ef mkstemp", ".tmp-ab_d1234.py mkstemp",
			"123456789 mkstemp", "save-123456789.json mkstemp",
		},
		"beside ": {".tmpAb12Cd folder", "tmp.Ab12Cd34Ef folder mkstemp", ".stage.Ab12Cd folder mkstemp", ".tmp-0123abcd", "tmp", "temp.7", "a.tmp", "tmp.py"},
		"scratch": {
			"_tmp_7_0123abcd", "vite.config.ts.timestamp-1700000000000-0123abc.mjs", "tsup.config.bundled_a1b2c3d4e5.mjs",
			"rollup.config-1700000000000.mjs", "_tmp_7_0123abcd folder", "actmp.uJyTB4xQ1v mkstemp",
		},
		"none": {
			"_tmp_notes", "a.timestamp-2.mjs", "app.bundled_min.mjs", "rollup.config-2.mjs",
			"other.txt", "other.txt mkstemp", "conftest.py mkstemp", "a.py.1", "Gemfile.lock", "tmp_output folder", "tmplengine folder", "target_temp folder", "my_secrets folder mkstemp", "targetAb12Cd cargo", "a.pyc", "a.py.txt", "a_new.py", "a.py-wal", "a.py-journal",
			"sediments", "a.py.release exclusive", "a.py.sample exclusive", "b.py.bak", "Cargo.lock", "tmp.sh", "tmp folder", "template.py", "targetAb12Cd folder", "target_new folder", "...tmp folder",
		},
	} {
		for _, text := range creations {
			got := "none"
			if temporary, ok := AsTemporary(creation(text), known{"d/a.py", "d/target", "d/.env", "d/..", "d/Gemfile"}); ok {
				got = fmt.Sprint(map[bool]string{true: "draft of ", false: "beside "}[temporary.Draft], temporary.Target)
				if temporary.Scratch {
					got = "scratch"
				}
			}
			assert.Equal(t, want, got, text)
		}
	}
}

func TestProbesAreScratchOnlyBelowConfigure(t *testing.T) {
	isScratch := func(name string, script ...string) bool {
		shell := &audit.Process{Exe: "/usr/bin/dash", Argv: script}
		temporary, _ := AsTemporary(Creation{Path: name, By: &audit.Process{Exe: "/usr/bin/ld", Parent: shell}}, known{})
		return temporary.Scratch
	}
	probes := `conftest conftest.c conftest.er1 conftest2.o libconftest.a confdefs.h confcache confinc.mk confmf.GNU
		conf445 conf445.dir conf445subs.awk confGtA8Xr .tst a.out libtoolT`
	for name := range strings.FieldsSeq(probes) {
		assert.True(t, isScratch(name, "/bin/sh", "../configure", "--quiet"), name)
		assert.True(t, isScratch(name, "/bin/sh", "./config.status"), name)
		assert.False(t, isScratch(name, "/bin/sh", "./build"), name)
	}
	for name := range strings.FieldsSeq("conftest.py conftest.PY config.h config.status conf.d Makefile") {
		assert.False(t, isScratch(name, "/bin/sh", "./configure"), name)
	}
}

func TestPlaceholdersGoByWhoAsks(t *testing.T) {
	for _, c := range []struct {
		exe, argv, path string
		want            bool
	}{
		{"/usr/bin/bwrap", "bwrap", "any/name", true},
		{"/opt/codex", "bwrap --ro-bind", ".agents", true},
		{"/opt/codex", "codex --codex-run-as-fs-helper", ".agents", false},
		{"/opt/claude", "claude", ".git/glab-cli", true},
		{"/home/u/.local/share/claude/versions/2.1.0", "claude", "sub/.claude/.cc-writes", true},
		{"/usr/bin/node", "node /usr/bin/claude", ".claude", true},
		{"/opt/claude", "claude", ".mcp.json", false},
		{"/opt/claude", "claude", ".claude/settings.json", false},
		{"/usr/bin/node", "node job.js claude", ".claude", false},
		{"/usr/bin/node", "node /home/u/claude-tools/x.js", ".git/x", false},
		{"/usr/bin/touch", "bwrap", ".bashrc", false},
	} {
		assert.Equal(t, c.want, IsPlaceholder(Creation{Path: c.path, By: &audit.Process{Exe: c.exe, Argv: strings.Fields(c.argv)}}), "%+v", c)
	}
	assert.False(t, IsPlaceholder(Creation{Path: ".claude"}))
}

func TestCluesNeverHideAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Fields(". . . a a.py tmp temp new bak ~ # - _ 7 123456 0123abcd Ab12Cd sed swp file partial")
	var matched, spared int
	for range 10_000 {
		var name strings.Builder
		for range 1 + random.IntN(4) {
			name.WriteString(parts[random.IntN(len(parts))])
		}
		for _, f := range forms() {
			if f.name.MatchString(name.String()) {
				matched++
				assert.True(t, f.prefilter.passes(name.String()), "%q on %q", f.name, name.String())
			} else if !f.prefilter.passes(name.String()) {
				spared++
			}
		}
	}
	assert.Greater(t, matched, 5000)
	assert.Greater(t, spared, 100_000)
}
