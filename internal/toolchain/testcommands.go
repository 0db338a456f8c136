package toolchain

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file has the values for Preset.FindTestCommand. Each returns "" if the project defines no tests.

// TestCommandIn returns the command with which this tool runs the tests of a project, or "".
func (p *Preset) TestCommandIn(project fs.FS) string {
	switch {
	case p.MarkerIn(project) == "":
		return ""
	case p.FindTestCommand != nil:
		return p.FindTestCommand(project)
	}
	return p.TestCommand
}

// A packageJSON has the parts of a package.json that bear on its tests.
type packageJSON struct {
	PackageManager string
	Workspaces     any
	Scripts        struct{ Test string }
}

func readPackageJSON(project fs.FS, name string) (manifest packageJSON) {
	_ = json.Unmarshal(contentOf(project, name), &manifest) // What cannot be read defines no tests.
	return manifest
}

// hasTests is false of the script that `npm init` writes, which only fails.
func (m packageJSON) hasTests() bool {
	return m.Scripts.Test != "" && !strings.Contains(m.Scripts.Test, "no test specified")
}

func nodeTestCommand(project fs.FS) string {
	manifest := readPackageJSON(project, "package.json")
	manager := packageManagerOf(project, manifest)
	memberHasTests := func(name string) bool {
		return !strings.HasPrefix(name, "node_modules/") && readPackageJSON(project, name).hasTests()
	}
	switch {
	case manifest.hasTests() && manager == "bun":
		return "bun run test" // `bun test` is Bun's own runner, whatever the script says.
	case manifest.hasTests():
		return manager + " test"
	case manifest.Workspaces == nil && !has(project, "pnpm-workspace.yaml"),
		!slices.ContainsFunc(matching(project, "*/package.json", "*/*/package.json"), memberHasTests):
		return ""
	}
	// Yarn's commands for all the workspaces differ by version, but npm runs their scripts as well.
	switch manager {
	case "pnpm":
		return "pnpm -r test"
	case "bun":
		return "bun run --filter '*' test"
	}
	return "npm test --workspaces --if-present"
}

func packageManagerOf(project fs.FS, manifest packageJSON) string {
	switch named, _, _ := strings.Cut(manifest.PackageManager, "@"); {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, named):
		return named
	case has(project, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm"
	case has(project, "yarn.lock"):
		return "yarn"
	case has(project, "bun.lock", "bun.lockb"):
		return "bun"
	}
	return "npm"
}

func pythonTestCommand(project fs.FS) string {
	var python string
	switch {
	case has(project, "uv.lock"):
		python = "uv run python"
	case has(project, "poetry.lock"), holds(project, `^\[tool\.poetry\]`, "pyproject.toml"):
		python = "poetry run python"
	case has(project, "Pipfile"):
		python = "pipenv run python"
	case holds(project, `^\[(testenv\]|tool\.tox\b|env_run_base\])`, "tox.ini", "tox.toml", "pyproject.toml"):
		return "tox -e py"
	case has(project, ".venv/bin/python"):
		python = ".venv/bin/python"
	default:
		python = "python3"
	}
	tests := matching(project, "test*.py", "*/test*.py", "*/*/test*.py", "*/*/*/test*.py", "*_test.py", "*/*_test.py")
	usesPytest := has(project, "pytest.ini", "conftest.py", "*/conftest.py") || holds(project, `\bpytest\b`,
		"pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt", "requirements/*")
	switch {
	case len(tests) == 0:
		return ""
	case !usesPytest && has(project, "manage.py"):
		return python + " manage.py test"
	case usesPytest, !holds(project, `\bunittest\b`, tests[0]):
		return python + " -m pytest"
	}
	// unittest searches no folder that is not a package.
	folder := path.Dir(tests[0])
	if (folder == "test" || folder == "tests") && !has(project, folder+"/__init__.py") {
		return python + " -m unittest discover -s " + folder
	}
	return python + " -m unittest"
}

func makeTestCommand(project fs.FS) string {
	for _, target := range []string{"test", "tests", "check"} {
		if holds(project, `^([\w.-]+ +)*`+target+`( +[\w.-]+)* *::?([^=:]|$)`, "GNUmakefile", "makefile", "Makefile") {
			return "make " + target
		}
	}
	return ""
}

func cmakeTestCommand(project fs.FS) string {
	if !holds(project, `(?i)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)`, "CMakeLists.txt") {
		return ""
	}
	// CTest builds nothing, so alone it would test the code as it was.
	return "cmake -B build && cmake --build build && ctest --test-dir build"
}

// preferWrapper is for a tool that a project may ship a script for, which fetches the right version.
func preferWrapper(wrapper, program string) func(fs.FS) string {
	return func(project fs.FS) string {
		if has(project, wrapper) {
			return "./" + wrapper + " test"
		}
		return program + " test"
	}
}

func matching(project fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(project, pattern) // It fails only for a pattern that is malformed.
		names = append(names, found...)
	}
	return names
}

// contentOf returns nothing for what is no plain file. A run may have left a FIFO, whose open would never return.
func contentOf(project fs.FS, name string) []byte {
	if info, err := fs.Stat(project, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := fs.ReadFile(project, name) // Its own tool cannot read it either.
	return content
}

func has(project fs.FS, patterns ...string) bool { return len(matching(project, patterns...)) > 0 }

// holds reports whether a line of any of the files matches the regular expression.
func holds(project fs.FS, line string, patterns ...string) bool {
	expression := regexp.MustCompile("(?m)" + line)
	return slices.ContainsFunc(matching(project, patterns...), func(name string) bool {
		return expression.Match(contentOf(project, name))
	})
}
