package integration

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var onlySteps = flag.String("night", "", "the comma-separated steps of BenchmarkNight; tsc, eslint and vitest need npm-ci")

// A nightStep is something that an agent waits for. It must succeed, and print what shows that it did its work.
type nightStep struct{ name, script, prints string }

var night = []nightStep{
	{"explore", `git log --oneline; for word in Fprintf Mutex postpone depth TODO Errorf Reader unsafe pandas Close; do
		rg -l $word | wc -l; git status --short; find src -name '*.ts' | wc -l; done`, `\A\w+ first\n([1-9]\d*\n103\n){10}\z`},
	{"npm-ci", "npm ci --offline --no-audit --no-fund", `added [2-9]\d\d packages`},
	{"pnpm-install", "cd site; pnpm install --offline --frozen-lockfile; ls node_modules/.pnpm | wc -l", `(?m)^[2-9]\d\d\n\z`},
	{"tsc", "npx tsc; ls dist | wc -l", `\A200\n\z`},
	{"eslint", "npx eslint --format json src/ts | grep -o '\"errorCount\":0' | wc -l", `\A103\n\z`},
	{"vitest", "npx vitest run --dir src/ts", `Tests +3 passed`},
	{"pytest", "for tests in src/py src/py/test_{1,2}.py; do .venv/bin/python -m pytest -q $tests; done", `(?s)200 passed(.*10 passed){2}`},
	{"cargo-build", "cargo build --offline; target/debug/c11", `(?s)(Compiling.*){12}depth 4\n`},
	{"cargo-rebuild", "sed -i '1s/{ 0 }/{ 10 }/' src/crates/c0/src/lib.rs; cargo build --offline; target/debug/c11", `depth 14\n`},
	{"git-checkout", "git checkout -q other; tail -1 src/go/archive/tar/common.go; git checkout -q main", `\A// other\n\z`},
	{"git-commit", "sed -i s/addDays/subDays/ src/ts/m9?.ts; git status --short; git diff; git commit -am work", `1[01] files changed`},
}

const (
	nightTools = "PATH=$TOOLS/node/bin:$TOOLS/npm/bin:/usr/bin:/bin\n"
	// nightProject leaves the caches warm, and the virtual environment made and compiled. Part of Go's src gives
	// the repository an ordinary size, and the branch "other" differs in 1,000 of those files.
	nightProject = `goroot=$(go env GOROOT); ` + nightTools + `
		python3 generate.py; cargo generate-lockfile --offline; cp package.json site; mkdir src/go
		(cd "$goroot/src"; find . \( -name cmd -o -name vendor -o -name testdata \) -prune -o -name '*.go' ! -name '*_test.go' -print |
			tar c -T -) | tar x -C src/go; chmod -R u+w src
		npm install --before 2026-12-31 --no-audit --no-fund; (cd site; pnpm install); rm -r node_modules site/node_modules
		$TOOLS/pandas/bin/python -m venv --without-pip .venv; packages=lib/python3.14/site-packages
		cp -R $TOOLS/pandas/$packages/. .venv/$packages; .venv/bin/python -m pytest -q
		git init -q; git config maintenance.auto false; git config gc.auto 0; git add -A; git commit -qm first; git tag start
		git checkout -qb other; git ls-files src/go | head -1000 | xargs sed -i '$a// other'; git commit -qam other
		git checkout -q main; git repack -adq`
	// dusk makes the project as it was before any night. The pause keeps git from doubting the files that it has just written.
	dusk = "git reset -q --hard start; git clean -qdfx -e .venv; sleep 1; git status"
)

// BenchmarkNight times one run in which an agent does a night's work, in each place in turn, and prints a table.
func BenchmarkNight(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 15 * time.Minute
	steps := chosenSteps(b)
	tree := prepared(b, "night", nightProject)
	var stages []*stage
	for _, p := range chosenPlaces(b, "roguard-user") {
		s := stageOf(b, p, tree, usualRules)
		s.hasTools = true
		if p.guarded {
			s.requireDefaults(b, "src/ts/m0.ts")
		}
		stages = append(stages, s)
	}
	// The first place must not be the one that pays for reading the tools from the disk.
	stages[0].sh(`find $TOOLS/{node,npm,pandas}/{bin,lib} /usr/lib/rustlib -type f -exec cat {} + >/dev/null; rustc -V`)
	timings := map[string][][]timing{}
	for range slowRounds() {
		for i, s := range stages {
			for row, t := range s.workNight(b, steps) {
				if timings[row] == nil {
					timings[row] = make([][]timing, len(stages))
				}
				timings[row][i] = append(timings[row][i], t)
			}
		}
	}
	results := newTable("Step", stages)
	results.add("start", timings["start"], asMilliseconds, asMilliseconds)
	for _, step := range steps {
		results.add(step.name, timings[step.name], asMilliseconds, asMultiple)
	}
	results.add("end", timings["end"], asMilliseconds, asMilliseconds)
	results.add("whole night", timings["whole"], asMilliseconds, asMultiple)
	fmt.Println(results)
	b.ReportMetric(0, "ns/op")
}

func chosenSteps(b *testing.B) (steps []nightStep) {
	b.Helper()
	if *onlySteps == "" {
		return night
	}
	for name := range strings.SplitSeq(*onlySteps, ",") {
		i := slices.IndexFunc(night, func(step nightStep) bool { return step.name == name })
		require.NotEqual(b, -1, i, "there is no step named %q", name)
		steps = append(steps, night[i])
	}
	return steps
}

// workNight returns the timing of each step, and of the start, the end and the whole.
func (s *stage) workNight(b *testing.B, steps []nightStep) map[string]timing {
	b.Helper()
	s.sh(dusk)
	unix.Sync()
	timings := map[string]timing{}
	timings["whole"] = timed(b, func() {
		timings["start"] = timed(b, func() { s.mount(b) })
		s.profile("night")
		s.shell.ask(nightTools)
		if !s.place.guarded { // On any mount pnpm must be told where its store is, as roguard's preset does.
			s.shell.ask("export pnpm_config_store_dir=~/.local/share/pnpm/store")
		}
		for _, step := range steps {
			t, output := s.time("(set -eo pipefail; " + step.script + ")")
			require.Regexp(b, step.prints, output, "%s: %s", s.place.name, step.name)
			timings[step.name] = t
		}
		timings["end"] = timed(b, s.unmount)
	})
	if s.place.guarded && s.report().Verdict != "clean" {
		require.FailNow(b, "the night is not clean", s.run("roguard", "report").stdout)
	}
	return timings
}
