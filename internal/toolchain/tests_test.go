package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRunsTests(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"pytest -q", "/v/bin/python3.12 -B -m unittest discover",
			"python3 tests/test_login.py", "npm test", "npm run test:unit", "pnpm test auth",
			"pnpm --filter web test", "yarn workspace web test", "go test ./...",
			"cargo +nightly test", "node --test", "make -j2 test",
			"./gradlew :app:test", "mvn -q verify", "bash scripts/run_tests.sh", "rspec spec/a_spec.rb",
		},
		false: {
			"", "pytest --collect-only", "go vet ./...", "go build ./test",
			"npm install jest", "npm run lint", "cargo test --no-run",
			"cat test.sh", "python3 app.py test", "make", "test -f a", "pip install pytest",
		},
	} {
		for _, command := range commands {
			assert.Equal(t, want, RunsTests(strings.Fields(command)), command)
		}
	}
}

func TestRoleOf(t *testing.T) {
	for name, want := range map[string]Role{
		"a/b.py": Source, "Makefile": Source, "requirements.txt": Source,
		"README.md": Prose, "LICENSE": Prose, "out.log": Output, "data.bin": Unknown,
	} {
		assert.Equal(t, want, RoleOf(name), name)
	}
}
