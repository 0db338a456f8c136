package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func workOf(command string) Work { return WorkOf(strings.Fields(command)) }

func TestJobs(t *testing.T) {
	for want, commands := range map[Job][]string{
		Testing: {
			"/usr/bin/node /p/node_modules/jest/bin/jest.js", "node /usr/lib/npm/bin/npm-cli.js test", "bun test",
			"python3 -m pytest", "/v/bin/python /v/bin/pytest", "mise run test:ci", "make -C a clean test",
			"java -cp x org.codehaus.plexus.classworlds.launcher.Launcher -q test", "make A=1 test",
		},
		Linting:                 {"go vet ./...", "python -m ruff check .", "npm run -s lint", "cargo clippy", "just lint"},
		TypeChecking:            {"mypy src", "pnpm typecheck"},
		TypeChecking | Building: {"node /p/node_modules/.bin/tsc --noEmit"},
		Building:                {"go build ./...", "mvn package -DskipTests", "./gradlew build -x test", "yarn build"},
		Formatting:              {"gofmt -w .", "ruff format"},
		0:                       {"go test -c", "bash -c pytest", "make ci", "/t/a.test -test.v", "npm install test", "vim test.sh"},
	} {
		for _, command := range commands {
			assert.Equal(t, want, workOf(command).Jobs, command)
		}
	}
	assert.Equal(t, "test", WorkOf([]string{"npm run test", "", ""}).Task)
}

func TestWholeSelections(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"go test -count=1 -timeout 60s ./...", "pytest -n 4 --tb short tests/", "vitest run", "cargo test --workspace",
			"python -m unittest discover -s tests", "python -m unittest discover -p *_test.py", "mvn -q test",
		},
		false: {
			"go test -run One ./...", "go test ./a/...", "pytest -k one", "pytest tests/test_a.py", "jest -t one",
			"cargo test one", "cargo test -p a", "mvn -Dtest=A test", "npm test -- a", "python tests/test_a.py",
			"python a_test.py",
		},
	} {
		for _, command := range commands {
			assert.Equal(t, want, workOf(command).Selection("/p").IsWhole(), command)
		}
	}
}

func TestCovers(t *testing.T) {
	for pair, want := range map[string]bool{
		"go test ./... > go test -run A ./a":       true,
		"go test ./a/... > go test ./a/b":          true,
		"go test ./a > go test ./a/b":              false,
		"go test ./... > go test -tags=e2e ./...":  false,
		"go test -run A ./... > go test ./a":       false,
		"pytest > python -m pytest t/test_a.py::x": true,
		"pytest t/a.py::x > pytest t/a.py":         false,
		"pytest > jest":                            false,
	} {
		wider, narrower, _ := strings.Cut(pair, " > ")
		assert.Equal(t, want, workOf(wider).Selection("/p").Covers(workOf(narrower).Selection("/p")), pair)
	}
}

func TestSummariesOfTests(t *testing.T) {
	for want, outputs := range map[Said][]string{
		{Failed: true}: {
			"--- FAIL: TestA (0s)", "[test] FAIL\ta\t1s", "=== 2 failed, 3 passed in 0.12s ===", "3 passed, 1 error in 1s",
			"FAILED (failures=1)", "Test Suites: 1 failed, 2 total", "\x1b[2m Test Files \x1b[22m 1 failed | 1 passed (2)",
			"# fail 2", " 1 fail", "test result: FAILED. 1 passed", "[INFO] BUILD FAILURE", "BUILD FAILED in 2s",
		},
		{Passed: true}: {
			"=== 3 passed, 1 xfailed in 0.12s ===", "Ran 2 tests in 0.0s\n\nOK (skipped=1)", "ℹ fail 0", " 0 fail",
			"Test Suites: 2 passed, 2 total\nTests: 4 passed", "[INFO] BUILD SUCCESS",
		},
		{PartPassed: true}:          {"ok  \ta\t(cached)", "test result: ok. 1 passed", "  5 passing (3ms)"},
		{Failed: true, Mixed: true}: {"FAIL\ta\t1s\nok  \tb", "  5 passing (3ms)\n  1 failing"},
		{Passed: true, Mixed: true}: {"1 failed in 1s\n4 passed in 2s"},
		{}:                          {"", "    a_test.go:3: FAIL", "2 failed logins"},
	} {
		for _, output := range outputs {
			assert.Equal(t, want, ReadSummaries(output, Testing), output)
		}
	}
}
