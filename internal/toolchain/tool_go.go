package toolchain

import (
	"path"

	"github.com/roguard/roguard/audit"
)

// goTool is the row of Go and its linters.
var goTool = Tool{
	Name: "go",
	Preset: &Preset{
		Markers:     []string{"go.mod", "go.work"},
		TestCommand: "go test ./...",
		Files: []string{
			"**/go.sum", "go.work.sum",
			// Go has no default name for a coverage profile. These are the usual ones.
			"coverage.out", "cover.out", "c.out", "coverage.txt",
		},
		Caches: []Cache{
			{From: []string{"$GOCACHE", "$XDG_CACHE_HOME/go-build", "$HOME/.cache/go-build"}},
			{From: []string{"$GOMODCACHE", "$GOPATH/pkg/mod", "$HOME/go/pkg/mod"}},
			{From: []string{"$GOPATH/pkg/sumdb", "$HOME/go/pkg/sumdb"}},
		},
	},
	Tests:         []string{`go` + testVerb, `gotestsum|ginkgo`},
	Lints:         []string{`go vet|golangci-lint run|staticcheck|revive`},
	Builds:        []string{`go (?:build|install)`},
	Formats:       []string{`gofmt|gofumpt|goimports|go fmt|golangci-lint fmt`},
	SkipsTests:    []string{"-c", "-n"},
	Narrows:       []string{"-run", "--run", "-skip", "-short"},
	NamesPackages: true,
	Compiles:      true,
	Sources:       []string{".go", ".mod"},
	Summaries: []Summary{
		{
			Job: Testing, Failed: `FAIL(?:$|\t)|--- FAIL: |DONE \d+ tests.* (?:failure|error)`,
			Passed: `DONE \d+ tests`, PartPassed: `ok  \t|PASS$`,
		},
		{Job: Linting, Failed: `[1-9]\d* issues:`, Passed: `0 issues\.`},
		{Job: Linting | Building, Failed: `(?:vet: )?\S+\.go:\d+:\d+: `},
	},
	Temporaries:       []Temporary{{Name: `(.+)-go-tmp-umask`}},
	DependencyFolders: []string{"vendor"},
	Installations:     []string{"$GOROOT", "$HOME/sdk", "$HOME/go/bin", "$HOME/.goenv", "$HOME/.gvm"},
}

// OpensToCompare reports whether p opens that file for writing even if it has nothing to change. go mod tidy does so
// with go.mod, in order to lock it.
func OpensToCompare(p *audit.Process, name string) bool {
	return path.Base(name) == "go.mod" && p != nil && path.Base(p.Exe) == "go"
}
