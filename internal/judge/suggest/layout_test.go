package suggest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/policy"
)

func TestSourceIsFoundWhereItIs(t *testing.T) {
	for _, c := range []struct{ files, want string }{
		{"go.mod a.go a_test.go testdata/in.txt vendor/x/x.go ci/check.go release.sh", "*.go testdata"},
		{"Makefile list.c list.h README.md docs/use.md images/logo.png", "*.c *.h docs"},
		{"pyproject.toml noxfile.py shop/cart.py tests/test_cart.py requirements/dev.txt", "shop tests"},
		{"setup.py six.py test_six.py", "*.py !./setup.py"},
		{"package.json index.js .eslintrc.js vite.config.ts lib/a.js test/a.js", "*.js lib test !./.eslintrc.js"},
		{"package.json index.html src/a.ts node_modules/a/a.js dist/a.js .github/a.js", "*.html src"},
		{"go.mod config/load.go config/prod.yaml deploy/k8s.yaml", "config/**/*.go"},
		{"Cargo.toml build.rs src/lib.rs tests/fixtures/a/Cargo.toml fuzz/Cargo.toml fuzz/a.rs", "fuzz/*.rs src tests"},
		{"pom.xml api/pom.xml api/src/A.java web/pom.xml web/src/B.java", "api/src web/src"},
		{"package.json src/package.json src/a.ts src/b/b.ts", "src !./src/package.json"},
		{"README.md src/package.json src/a.ts src/b/b.ts", "src/*.ts src/b"},
		{"pyproject.toml src/a.py changelog.d/.gitignore releasenotes/notes/a.yaml", "changelog.d releasenotes src"},
		{"package.json src/a.ts .changeset/README.md .changeset/format.js", ".changeset/*.md src"},
		{"bin/run.sh lib/util.sh", "bin lib"},
		{"app/[id]/a.ts !x/a.ts", "./!x app"},
		{
			"package.json e2e/package.json e2e/a.ts packages/a/package.json packages/a/src/a.ts packages/a/index.ts " +
				"packages/a/vite.config.ts packages/b/package.json packages/b/src/b.ts packages/b/test/b.ts",
			"e2e/*.ts packages/*/src packages/a/*.ts packages/b/test !./packages/a/vite.config.ts",
		},
	} {
		dir := project(t, c.files)
		l, err := layoutOf(dir)
		require.NoError(t, err)
		patterns := l.sourcePatterns()
		assert.Equal(t, c.want, strings.Join(patterns, " "), c.files)
		assert.Empty(t, mustLoad(t, dir, policy.Options{Allow: patterns}).Warnings(), c.files)
	}
}

func TestSourceIsWhatGitTracks(t *testing.T) {
	dir := project(t, "app/build/a.py app/scratch/b.py other/c.py")
	for _, args := range [][]string{{"init", "-q"}, {"add", "app/build", "other"}} {
		require.NoError(t, exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).Run())
	}
	l, err := layoutOf(dir + "/app")
	require.NoError(t, err)
	assert.Equal(t, []string{"build"}, l.sourcePatterns())
}

func TestPackagesOfferTheirTestsIfTheTopHasNone(t *testing.T) {
	for files, want := range map[string][]string{
		"api/go.mod api/tool/go.mod cli/Cargo.toml": {"cd ./api && go test ./...", "cd ./cli && cargo test"},
		"Cargo.toml cli/Cargo.toml":                 {"cargo test"},
	} {
		dir := project(t, files)
		l, err := layoutOf(dir)
		require.NoError(t, err)
		assert.Equal(t, want, l.testCommands(dir))
	}
}
