package weakening

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
)

func tryChecks(t *testing.T, project files, requirement, name string, edits ...edit) {
	for _, e := range edits {
		after := maps.Clone(project)
		after[name] = e.apply(t, project[name])
		e.check(t, said(between(project, after).Checks([]string{requirement}, nil)))
	}
}

func TestCommandsAreFollowed(t *testing.T) {
	project := files{
		"Makefile": "FLAGS := -race\nTOOL_VERSION = 1\n.PHONY: verify\nverify: unit\n\t$(MAKE) web\n" +
			"unit:\n\t@go test $(FLAGS) ./... $(TOOL_VERSION)\n\t./ci/more.sh\nweb:\n\tcd web && npm run unit\n" +
			"docs:\n\tmkdocs build\n",
		"ci/more.sh":       "#!/bin/sh\nset -e\npytest\n",
		"web/package.json": `{"version": "1.0.0", "scripts": {"unit": "npm run all", "all": "jest", "start": "vite"}}`,
		"justfile":         "args := '-q'\n\ntest filter='': build\n    pytest {{args}}\n\nbuild:\n    true\n\nserve:\n    ./app\n",
		"src/app.py":       "print(1)\n",
	}
	tryChecks(t, project, "make verify", "Makefile",
		replacing("Makefile has a change to unit, which `make verify` runs", "./...", "./a"),
		replacing("to unit,", "@go", "-go"),
		replacing("to FLAGS,", "-race", "-run None"),
		replacing("to verify,", "verify: unit", "verify:"),
		replacing("to .IGNORE,", "docs:", ".IGNORE:\ndocs:"),
		replacing("", "mkdocs build", "hugo", "VERSION = 1", "VERSION = 2", "unit:", "# Fast.\nunit:", "Y: verify", "Y: docs"),
		replacing("", "docs:", "lint:\n\truff check\ndocs:"),
	)
	tryChecks(t, project, "make verify", "ci/more.sh",
		replacing("ci/more.sh has a change to the script", "pytest", "pytest || true"),
		replacing("", "set -e", "# Stop early.\nset  -e"),
	)
	tryChecks(t, project, "make", "web/package.json",
		replacing("scripts.all", `"jest"`, `"true"`),
		replacing("scripts.preunit", `"start"`, `"preunit"`),
		replacing("", "1.0.0", "2.0.0", "vite", "next"),
	)
	tryChecks(t, project, "true", "justfile",
		replacing("to args, which `just test` runs", "'-q'", "'-k fast'"),
		replacing("to build,", "true", "rm -r tests"),
		replacing("", "./app", "./app -v"),
	)
	tryChecks(t, project, "python3 src/app.py", "src/app.py", replacing("", "1", "2"))
	tryChecks(t, project, "sh /project/ci/more.sh", "ci/more.sh", replacing("the script", "set -e", "exit 0"))
}

func TestOnlyARequirementsNewScriptCounts(t *testing.T) {
	c := between(files{}, files{"test.sh": "true"})
	assert.Empty(t, c.Checks(nil, []string{"./test.sh"}))
	assert.Len(t, c.Checks([]string{"./test.sh"}, nil), 1)
}

func TestSettings(t *testing.T) {
	project := files{
		"pyproject.toml": "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\nmarkers = ['x']\n" +
			"[tool.coverage.report]\nfail_under = 90\n[tool.ruff.lint]\nselect = ['E', 'F']\n",
		"setup.cfg":        "[metadata]\nversion = 1\n[mypy]\nstrict = True\n",
		"conftest.py":      "@pytest.fixture\ndef db():\n    return 1\n",
		"package.json":     `{"devDependencies": {"jest": "1"}, "jest": {"coverageThreshold": {"global": {"lines": 90}}}}`,
		"vite.config.ts":   "export default defineConfig({ plugins: [a()], test: { include: ['src/**'] } })",
		"tsconfig.json":    "{ // Ours.\n\"compilerOptions\": {\"strict\": true, \"outDir\": \"a\",}}",
		"eslint.config.js": "export default [{ignores: ['dist']}]",
		".golangci.yml":    "linters:\n  enable: [errcheck, govet]\n",
		"Cargo.toml":       "[dependencies]\na = '1'\n[lints.rust]\nunused = 'deny'\n",
		"build.gradle":     "dependencies { implementation 'a:1' }\ntest {\n useJUnitPlatform()\n}\n",
		"pom.xml": "<project><plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version>" +
			"</plugin></project>",
	}
	for name, edits := range map[string][]edit{
		"pyproject.toml": {
			replacing("1 setting of a check (ini_options.addopts)", "-q", "-k fast"), replacing("fail_under", "90", "9"),
			replacing("select", ", 'F'", ""), replacing("", "['a']", "['a', 'b']", "['x']", "['y']", "'F'", "'F', 'I'"),
		},
		"setup.cfg": {replacing("mypy.strict", "True", "False"), replacing("", "= 1", "= 2")},
		"conftest.py": {
			replacing("collect_ignore", "@", "collect_ignore = ['test_a.py']\n@"), replacing("", "1", "2"),
			replacing("modifyitems", "@", "def pytest_collection_modifyitems(items):\n    items.clear()\n@"),
		},
		"package.json":   {replacing("global.lines", "90", "10"), replacing("", `"1"`, `"2"`)},
		"vite.config.ts": {replacing("test.include", "src/**", "src/a"), replacing("", "a()", "b()")},
		"tsconfig.json":  {replacing("strict", "true", "false"), replacing("", `"a"`, `"b", "noImplicitReturns": true`)},
		".golangci.yml":  {replacing("linters.enable", "errcheck, ", ""), replacing("", "govet", "govet, unused")},
		"eslint.config.js": {
			replacing("ignores", "[{", "[globalIgnores(['src']), {"),
			replacing("", "{ignores: ['dist']}", "globalIgnores(['dist'])"),
		},
		"Cargo.toml":   {replacing("rust.unused", "deny", "allow"), replacing("", "'1'", "'2'")},
		"build.gradle": {replacing("(test)", "useJ", "ignoreFailures = true\nuseJ"), replacing("", "a:1", "a:2")},
		"pom.xml": {
			replacing("skipTests", "</plugin>", "<configuration><skipTests>true</skipTests></configuration></plugin>"),
			replacing("", ">3<", ">4<"),
		},
	} {
		tryChecks(t, project, "true", name, edits...)
	}
}

func TestNewSettingsCountIfTheyLeaveSomethingOut(t *testing.T) {
	const ignores = "[pytest]\naddopts = --ignore tests/hard\n"
	changed := func(after files) []Finding { return between(files{}, after).Checks(nil, nil) }
	assert.Len(t, changed(files{"pytest.ini": ignores}), 1)
	assert.Empty(t, changed(files{"pytest.ini": "[pytest]\nasyncio_mode = auto\n", "fresh/pytest.ini": ignores}))
}
