package suggest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// ForProject returns a first roguard.toml for dir, which has those of a client's controls that deny paths.
// The warnings say what it lacks.
func ForProject(dir string, controls []client.Control) (text string, warnings []string, err error) {
	empty, err := load(dir, policy.Options{})
	if err != nil {
		return "", nil, err
	}
	dir = empty.Dir()
	project, err := layoutOf(dir)
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("cannot tell which files git tracks: %v", err))
	}
	allow := entries(project.sourcePatterns()...)
	if allow == nil {
		warnings = append(warnings, "found no source here; add what may be written to allow")
	}
	allowAll := entry{value: everything, remark: "all but git's hooks, agents' settings and the like", off: true}
	// A requirement would fail the first run if the tests need an install, or fail already.
	var require []entry
	for _, command := range project.testCommands(dir) {
		require = append(require, entry{value: command, off: true})
	}
	deny, denyRead, left := importDenyRules(dir, controls)
	for _, why := range left {
		warnings = append(warnings, "not carried over: "+why)
	}

	var f file
	f.section("The rules for `roguard run` in this folder. `roguard explain PATH` shows what they decide.")
	f.WriteString("version = 1\n")
	f.section("What may be written. The rest is read-only.")
	f.list("allow", append(allow, allowAll))
	f.section("What builds, tests, installs and commits may write.")
	f.list("presets", presetsFor(dir, project))
	f.section("What may not be written even so, and what may not be read.")
	f.list("deny", deny)
	f.list("deny_read", append(denyRead, likelySecrets(dir, denyRead)...))
	f.section("What must pass for the work to count as done. Switch a line on once it works under `roguard run`.")
	f.list("require", require)
	return f.String(), warnings, nil
}

// presetsFor switches off what every run would only warn of.
func presetsFor(dir string, project *layout) []entry {
	repository, isTracked := git.Find(dir)
	hasMarker := func(tool toolchain.Tool) bool { return tool.Preset.MarkerIn(os.DirFS(dir)) != "" }
	auto := entry{value: toolchain.AutoPreset, remark: "follows the project's tools and ignore files"}
	auto.off = !isTracked && len(project.packages) == 1 && !slices.ContainsFunc(toolchain.WithPresets(), hasMarker)
	commits := entry{value: toolchain.GitPreset, remark: "lets the agent commit"}
	if !isTracked {
		commits.off = true
		commits.remark += ", after `git init`"
	} else if !paths.Within(repository.CommonDir, dir) {
		commits.off = true
		commits.remark = "the repository is outside this folder, so give --preset git instead"
	}
	return []entry{auto, commits}
}

// likelySecrets are switched off, because the project's own tests may read them.
func likelySecrets(dir string, known []entry) (list []entry) {
	names, _ := fs.Glob(os.DirFS(dir), ".env*")
	for _, name := range names {
		isKnown := slices.ContainsFunc(known, func(e entry) bool { return filepath.Base(e.value) == name })
		isHarmless := slices.Contains([]string{".example", ".sample", ".template", ".envrc"}, filepath.Ext(name))
		if pattern, ok := spell(name); ok && !isKnown && !isHarmless {
			list = append(list, entry{value: pattern, off: true})
		}
	}
	return list
}

// importDenyRules turns a client's deny rules into entries. left says why each of the others has none.
func importDenyRules(dir string, controls []client.Control) (deny, denyRead []entry, left []string) {
	for _, c := range controls {
		list, set := &deny, c.Writes
		if c.Reads != nil {
			list, set = &denyRead, c.Reads
		}
		about := c.Text + ", from " + c.Source
		var why string
		switch {
		case c.Kind != client.DenyRule:
		case c.Doubt != "":
			why = c.Doubt
		case set == nil:
			why = "it is not about paths"
		case !set.Reaches(dir):
			why = "it is about paths outside the folder"
		default:
			patterns, exact := patternsFor(dir, set)
			if len(patterns) == 0 {
				why = "no pattern means the same, and nothing that it covers exists"
			} else if !exact {
				about += "; only the names that exist now"
			}
			for _, pattern := range patterns {
				if !slices.ContainsFunc(*list, func(e entry) bool { return e.value == pattern }) {
					*list = append(*list, entry{value: pattern, remark: about})
				}
			}
		}
		if why != "" {
			left = append(left, about+": "+why)
		}
	}
	return deny, denyRead, left
}

// patternsFor falls back on the names in dir that set covers now, and is then not exact.
func patternsFor(dir string, set client.Paths) (patterns []string, exact bool) {
	if spelled, ok := set.(client.Spelled); ok && spelled.Patterns() != nil {
		return spelled.Patterns(), true
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What cannot be listed is not known to be covered.
		}
		absolute := filepath.Join(dir, name)
		covered := set.Covers(absolute)
		if pattern, ok := spell(name); ok && covered {
			patterns = append(patterns, "./"+strings.TrimPrefix(pattern, "./"))
		}
		isGenerated := toolchain.IsGitData(name) || toolchain.InBuildFolder(name)
		if entry.IsDir() && (covered || isGenerated || !set.Reaches(absolute)) {
			return fs.SkipDir
		}
		return nil
	})
	return patterns, false
}
