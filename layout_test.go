// Package roguard_test holds the direction of imports. docs/architecture.md explains the layers.
package roguard_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/paths"
)

const module = "github.com/roguard/roguard/"

// layers has the lowest first. A package may import from its own folder here, and from those before it.
var layers = []string{
	"internal/lib",
	"audit",
	"internal/git", "internal/toolchain", "internal/credential", "internal/client",
	"internal/config", "policy",
	"internal/record",
	"internal/judge",
	"fuse", "internal/enforce",
	"internal/run",
	"mount", "internal/doctor", "internal/console",
	"cmd", "demo", "integration",
}

// forbidden has the imports that the layers would allow, and why they are not wanted.
var forbidden = []struct{ from, to, why string }{
	{"fuse", "internal/judge", "the gate must not depend on how a run is judged"},
	{"internal/enforce/sandbox", "fuse", "the sandbox needs only a connection to hand over"},
	{"internal/enforce/sandbox", "policy", "the sandbox is told what to confine"},
	{"internal/judge/crosscheck", "policy", "the log has the decisions, so none is made again"},
	{"internal/judge/crosscheck", "internal/record", "the cross-check does no I/O"},
	{"internal/judge/crosscheck", "os", "the cross-check does no I/O"},
	{"internal/judge/crosscheck", "internal/judge/claim/wording", "the cross-check is given its finder"},
	{"cmd", "fuse", "the life of a run is in internal/run"},
}

// importsByFile reads the files of every platform, but for the tests.
func importsByFile(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		require.NoError(t, err)
		imports[name] = nil
		for _, spec := range file.Imports {
			imports[name] = append(imports[name], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	}))
	require.NotEmpty(t, imports)
	return imports
}

func layerOf(name string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return paths.Within(name, layer) })
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	for file := range importsByFile(t) {
		if folder := path.Dir(file); !paths.Within(folder, "integration") && !paths.Within(folder, "demo") {
			isNamed := strings.Contains(string(page), path.Base(folder)+"/")
			assert.True(t, isNamed, "add %s to the list", folder)
		}
	}
}

// path.Dir reads the whole path at each step. At 2,000 folders deep, such loops made a report take a minute.
func TestNoLoopClimbsALoggedPathWithPathDir(t *testing.T) {
	step := regexp.MustCompile(`(\w+) = path\.Dir\((\w+)\)`)
	readers := []string{"fuse", "internal/record/changes", "internal/record/undo",
		"internal/judge/crosscheck", "internal/judge/evidence", "internal/judge/report", "internal/judge/suggest"}
	for file := range importsByFile(t) {
		if !paths.WithinAny(file, readers) {
			continue
		}
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range step.FindAllStringSubmatch(string(source), -1) {
			assert.NotEqual(t, found[1], found[2], "%s has %s; use paths.Upward or paths.Dir", file, found[0])
		}
	}
}

func TestImportsRunOneWay(t *testing.T) {
	for file, imports := range importsByFile(t) {
		require.NotEqual(t, -1, layerOf(file), "%s is in no layer", file)
		for _, full := range imports {
			imported, isOurs := strings.CutPrefix(full, module)
			if isOurs {
				assert.LessOrEqual(t, layerOf(imported), layerOf(file), "%s imports %s, from above", file, imported)
			}
			for _, rule := range forbidden {
				isBroken := paths.Within(file, rule.from) && paths.Within(imported, rule.to)
				assert.False(t, isBroken, "%s imports %s, but %s", file, imported, rule.why)
			}
		}
	}
}
