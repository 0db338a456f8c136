package toolchain_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

func TestOneRowIsAllThatAToolNeeds(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	t.Setenv("FROB_CACHE", cache)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Frobfile"), nil, 0o600))
	stamp := audit.Event{Op: audit.OpCreate, Path: "src/.frob-stamp", Process: &audit.Process{Exe: "/usr/bin/frob"}}
	effects := func() map[string]bool {
		auto, err := policy.Load(dir, policy.Options{Presets: []string{"auto"}})
		require.NoError(t, err)
		_, unknownName := policy.Load(dir, policy.Options{Presets: []string{"frob"}})
		firstFile, _, err := suggest.ForProject(dir, nil)
		require.NoError(t, err)
		assert.False(t, auto.Decide(policy.Write, "Frobfile").Allowed)
		return map[string]bool{
			"name is listed":     slices.Contains(toolchain.PresetNames(), "frob"),
			"name is accepted":   unknownName == nil,
			"lock file":          auto.Decide(policy.Write, "frob.lock").Allowed,
			"installs":           auto.Decide(policy.Write, "_frob/a/b").Allowed,
			"installs not saved": auto.Disposable()("_frob/a/b"),
			"cache":              len(auto.Caches()) == 1,
			"init":               strings.Contains(firstFile, `# "frob prove --all",`),
			"tests":              toolchain.RunsTests([]string{"/opt/frob", "prove", "--all"}),
			"task runner":        toolchain.MayRun(toolchain.Testing, []string{"frobber", "all"}),
			"noise":              toolchain.IsRoutine(&stamp),
			"unguarded noise":    toolchain.IsRoutineUnguarded(audit.Unguarded{Path: stamp.Path}),
			"build folder":       toolchain.InBuildFolder("a/_frob/b") && toolchain.InBuildFolder("a.frobbed/b"),
			"output":             toolchain.RoleOf("a/b.frobo") == toolchain.Output,
		}
	}
	for effect, holds := range effects() {
		assert.False(t, holds, "without the row: %s", effect)
	}
	toolchain.AddTool(t, toolchain.Tool{
		Name: "frob",
		Preset: &toolchain.Preset{
			Markers:     []string{"Frobfile"},
			TestCommand: "frob prove --all",
			Files:       []string{"frob.lock"},
			Installs:    []string{"_frob"},
			Caches:      []toolchain.Cache{{From: []string{"$FROB_CACHE"}}},
		},
		Tests:       []string{`frob prove`},
		TaskRunners: []string{"frobber"},
		Noise: []toolchain.Noise{{
			Paths:     `(^|/)\.frob-stamp$`,
			By:        func(p *audit.Process) bool { return p.Exe == "/usr/bin/frob" },
			Op:        func(e *audit.Event) bool { return e.Op == audit.OpCreate },
			Unguarded: func(audit.Unguarded) bool { return true },
		}},
		BuildFolders: []string{"_frob", "*.frobbed"},
		Outputs:      []string{".frobo"},
	})
	for effect, holds := range effects() {
		assert.True(t, holds, "with the row: %s", effect)
	}
}

// The table's patterns are compiled on first use, so a mistake in one would otherwise show only in a run.
func TestRowsAreWellFormed(t *testing.T) {
	seen := map[string]bool{toolchain.AutoPreset: true}
	for _, tool := range toolchain.Tools() {
		t.Run(tool.Name, func(t *testing.T) {
			assert.False(t, seen[tool.Name], "the name is taken")
			seen[tool.Name] = true
			patterns := slices.Clone(tool.Tests)
			for _, noise := range tool.Noise {
				patterns = append(patterns, noise.Paths)
				assert.Equal(t, noise.By == nil, noise.Op == nil, "By and Op go together")
			}
			for _, pattern := range patterns {
				_, err := regexp.Compile(pattern)
				require.NoError(t, err)
			}
			p := tool.Preset
			if p == nil {
				return
			}
			for _, pattern := range slices.Concat(p.Files, p.Folders, p.Data, p.NotData, p.Installs) {
				_, err := glob.Compile(pattern)
				require.NoError(t, err, pattern)
			}
			for _, cache := range p.Caches {
				for _, from := range cache.From {
					assert.Regexp(t, `^\$\w+(/|$)`, from)
				}
			}
			if p.Markers != nil && p.FindTestCommand == nil {
				assert.True(t, toolchain.RunsTests(strings.Fields(p.TestCommand)), "Tests must match TestCommand")
			}
		})
	}
}

func TestTheManualHasEachPreset(t *testing.T) {
	manual, err := os.ReadFile("../../docs/presets.md")
	require.NoError(t, err)
	_, table, found := strings.Cut(string(manual), "\n| Preset |")
	require.True(t, found, "docs/presets.md has no table of presets")
	table, _, _ = strings.Cut(table, "\n\n")
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllStringSubmatch(table, -1) {
		documented = append(documented, row[1])
	}
	assert.Equal(t, append(toolchain.PresetNames(), toolchain.AutoPreset), documented)
}
