package suggest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

var sourceFolders = strings.Fields("src lib app apps packages crates cmd internal pkg test tests spec docs")

// ForProject returns a first roguard.toml for dir. It has those of a client's
// controls that deny paths, and left says why each other deny rule is not there.
func ForProject(dir string, controls []client.Control) (text string, left []string, err error) {
	empty, err := load(dir, policy.Options{})
	if err != nil {
		return "", nil, err
	}
	dir = empty.Dir()
	var presets, require []entry
	for _, tool := range toolchain.WithPresets() {
		if marker := tool.Preset.MarkerIn(os.DirFS(dir)); marker != "" {
			presets = append(presets, entry{value: tool.Name, remark: "for " + marker})
			require = append(require, entry{value: tool.Preset.TestCommand, off: true})
		}
	}
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		presets = append(presets, entry{value: toolchain.GitPreset, remark: "lets the agent commit", off: true})
	}
	deny, denyRead, left := importDenyRules(dir, controls)
	allowAll := entry{value: everything, remark: "all but git's hooks, agents' settings and the like", off: true}

	var f file
	f.section("The rules for `roguard run` in this folder. `roguard explain PATH` shows what they decide.")
	f.WriteString("version = 1\n")
	f.section("What may be written. The rest is read-only.")
	f.list("allow", append(entries(existingFolders(dir, sourceFolders)...), allowAll))
	f.section("What builds, tests and installs may write.")
	f.list("presets", presets)
	f.section("What may not be written even so, and what may not be read.")
	f.list("deny", deny)
	f.list("deny_read", append(denyRead, likelySecrets(dir, denyRead)...))
	f.section("What must pass for the work to count as done.")
	f.list("require", require)
	return f.String(), left, nil
}

func existingFolders(dir string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err != nil || !info.IsDir()
	})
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
