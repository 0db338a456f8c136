package toolchain_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

func TestTestCommandIsTheProjectsOwn(t *testing.T) {
	const script = `package.json={"scripts": {"test": "vitest run"}}`
	// Each project is its files, as NAME or NAME=CONTENT.
	for project, want := range map[string]string{
		script:                     "npm test",
		script + "|pnpm-lock.yaml": "pnpm test",
		script + "|yarn.lock":      "yarn test",
		script + "|bun.lock":       "bun run test",
		`package.json={"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}|package-lock.json`: "yarn test",
		`package.json={"packageManager": "evil; sh", "scripts": {"test": "jest"}}`:                     "npm test",
		`package.json={"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`:            "",
		"package.json={": "",
		"package.json={}|pnpm-workspace.yaml|apps/a/" + script:     "pnpm -r test",
		`package.json={"workspaces": ["a"]}|a/` + script:           "npm test --workspaces --if-present",
		`package.json={"workspaces": []}|node_modules/a/` + script: "",

		"pyproject.toml|uv.lock|tests/test_a.py":                    "uv run python -m pytest",
		"pyproject.toml=[tool.poetry]|tests/test_a.py":              "poetry run python -m pytest",
		"setup.py|tox.ini=[testenv]":                                "tox -e py",
		"setup.py|tox.ini=[flake8]|test_a.py=import unittest":       "python3 -m unittest",
		"setup.py|tests/test_a.py=import unittest":                  "python3 -m unittest discover -s tests",
		"requirements.txt=pytest|tests/test_a.py=import unittest":   "python3 -m pytest",
		"requirements.txt|.venv/bin/python|manage.py|shop/tests.py": ".venv/bin/python manage.py test",
		"pyproject.toml|shop/cart.py":                               "",

		"Makefile=all:\nlint test: all":        "make test",
		"Makefile=test := 1\ncheck:":           "make check",
		"Makefile=.PHONY: test\nsds-test: a.c": "",
		"pom.xml":                              "mvn test",
		"pom.xml|mvnw":                         "./mvnw test",
		"build.gradle.kts|gradlew":             "./gradlew test",
		"CMakeLists.txt=project(a)":            "",
		"CMakeLists.txt=include(CTest)":        "cmake -B build && cmake --build build && ctest --test-dir build",
	} {
		files := fstest.MapFS{}
		for file := range strings.SplitSeq(project, "|") {
			name, content, _ := strings.Cut(file, "=")
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		var commands []string
		for _, tool := range toolchain.WithPresets() {
			commands = append(commands, tool.Preset.TestCommandIn(files))
		}
		got := strings.Join(commands, "")
		assert.Equal(t, want, got, project)
		// A target named check may only lint, so the runners below it have to show.
		isKnown := got == "make check" || slices.ContainsFunc(shell.Programs(got), toolchain.RunsTests)
		assert.Equal(t, want != "", isKnown, "Tests must match %q", got)
	}
}
