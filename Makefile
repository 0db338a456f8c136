SHELL = bash
.SHELLFLAGS = -o pipefail -c
.PHONY: build dist demo test test-thorough test-race test-clients test-clients-quick test-tools test-tools-quick test-install fuzz lint go
.PHONY: bench bench-mounts bench-client bench-quick bench-tools

build: go
	CGO_ENABLED=0 go build -o bin/ ./cmd/roguard

TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: go
	packaging/dist dist $(TARGETS)

demo: build
	CGO_ENABLED=0 go build -o bin/ ./demo/agent
	@demo/run bin

# RACE= turns off the race detector, for a machine on which it does not work.
RACE ?= -race
# The detector makes tests several times slower, so here it runs where things happen at once: in the packages that
# have locks, atomics or parallel loops, and in the integration tests that call detectRaces.
SHARING = sync\.(Mutex|RWMutex|WaitGroup|Map)|sync/atomic|conc/iter
CONCURRENT = $(shell go list $(sort $(dir $(shell grep -rlE --include='*.go' --exclude='*_test.go' '$(SHARING)' .))))
RACING = $(if $(RACE),$(CONCURRENT))
UNITS = $(filter-out %/integration,$(shell go list ./...))
# make lint runs all of vet.
GO_TEST = -count=1 -vet=off -timeout 60m
# From inside the folder, go test shows a note if it had to skip the mounts.
INTEGRATION = go test -C integration $(GO_TEST) -parallel 4
test: go
	@.ci/setup test mounts
	@go test $(GO_TEST) $(filter-out $(RACING),$(UNITS))
	@$(if $(RACE),go test $(GO_TEST) -run Allocat ./audit) # The detector makes allocations of its own.
	@$(if $(RACE),echo "With the race detector:"; go test $(GO_TEST) -race $(RACING))
	$(INTEGRATION) $(if $(RACE),,-no-race)

# The mount tests with every account and variant, and all their rounds.
test-thorough: go
	@.ci/setup test mounts
	$(INTEGRATION) -thorough $(if $(RACE),,-no-race)

# The same tests, all under the detector.
test-race: go
	@.ci/setup test mounts
	@go test $(GO_TEST) -race $(UNITS)
	$(INTEGRATION) -race

# Passes on the output of go test -v without its progress lines, and fails if a test was skipped, for whatever reason.
NO_SKIPS = -v | awk '/^ *--- SKIP/ { n++ } !/^ *(=== |--- PASS)/; END { if (n) { print "FAIL: " n " skipped, which CI forbids"; exit 1 } }'
# Installs the real agent clients from npm. ARGS goes to go test: ARGS='-v -run Sandbox -keep'
test-clients: go
	@.ci/setup mounts clients
	go test -C integration/clients $(GO_TEST) -clients $(ARGS) $(if $(filter true,$(CI)),$(NO_SKIPS))

# Gemini CLI takes five seconds to start, so CI has time only for its honest run, its policies and its hooks. Nor has it
# for two of Codex's tests, which mostly wait, or for the longest repeats under --observe.
SLOW_CLIENTS = ^Test(Codex|Gemini|ClaudeIs|ClaudeSub).*Worktree|StartsAServerThrough|^TestServersStart|^TestGemini(Resumed|Never|Started|Stale|Each|Rules|PlanMode|Lists|PolicyAbout|Subagent)|^TestCodex(Daemon|NeverTakes)|^Test(Sandbox|Refused|Agent|UnderAScript|FileTool|WithoutHooks|ClientsOnATerminal|HonestRuns)/gemini|^Test(Gemini|CodexHooksOfEvery)//observe|^TestCodexHonestRun///observe
test-clients-quick:
	@$(MAKE) --no-print-directory test-clients ARGS="-skip '$(SLOW_CLIENTS)'"

# Drives real toolchains, which it installs in TOOLS. ARGS goes to go test: ARGS='-v -run ToolsNode/pnpm'
TOOLS ?= /var/cache/roguard-test-tools
TEST_TOOLS = ROGUARD_TEST_TOOLS=$(abspath $(TOOLS)) go test -C integration $(GO_TEST) -parallel 2 -tools
test-tools: go
	@.ci/setup mounts tools java
	@.ci/tools $(TOOLS)
	$(TEST_TOOLS) -run '^TestTools' $(ARGS)

# The part that CI has time for, which needs nothing from conda-forge.
test-tools-quick: go
	@.ci/setup mounts tools
	@.ci/tools $(TOOLS) quick
	$(TEST_TOOLS) -run '^TestToolsQuick' $(ARGS)

# Builds the last commit's release twice, installs it in each way, and runs the demo with each.
test-install: go
	packaging/check

# make test runs each of these on a fixed corpus. This searches further.
FUZZTIME ?= 30s
fuzz: go
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; go test "$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; done

# As root, on a quiet machine. BENCH picks some: make bench-mounts BENCH=Peers/grep ARGS='-places roguard,bindfs'
BENCH ?= .
# The prepared projects are kept here for the next time. TREES= keeps none.
TREES ?= $(abspath $(TOOLS))/trees
BENCH_MOUNTS = ROGUARD_TEST_TOOLS=$(abspath $(TOOLS)) go test -C integration -run '^$$' -benchtime 1x -timeout 60m -trees '$(TREES)'
bench: bench-mounts bench-client
	go test -p 1 -run '^$$' -bench '$(BENCH)' ./policy ./audit ./internal/... | grep -v 'no test files'

bench-mounts: bench-tools
	$(BENCH_MOUNTS) -bench '$(BENCH)' $(ARGS)

bench-client: go
	@.ci/setup mounts clients
	go test -C integration/clients -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 10m -clients -only-claude

# Five minutes. It leaves out the peers that win no row of small files, and the build, since the night has its own.
bench-quick: bench-tools
	$(BENCH_MOUNTS) -bench Peers -skip Peers/go-build -rounds 3 -places roguard-user,floor,fuse-overlayfs,bindfs $(ARGS)
	$(BENCH_MOUNTS) -bench Night -rounds 1 $(ARGS)
	@$(MAKE) --no-print-directory bench-client

bench-tools: go
	@.ci/setup mounts bench
	@.ci/tools $(TOOLS) bench

# Built on first use, unless LINTERS names a folder that has them.
LINTERS ?= $(CURDIR)/bin/tools
$(LINTERS)/golangci-lint:
	GOBIN=$(LINTERS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
$(LINTERS)/actionlint:
	GOBIN=$(LINTERS) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

# Nothing runs what is built for macOS here, so it is not optimised.
DARWIN = GOOS=darwin GOFLAGS="$$GOFLAGS '-gcflags=all=-N -l -dwarf=false'"
# A cached finding keeps the path of the checkout that it was made in, which another checkout's exclusions do not match.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: go $(LINTERS)/golangci-lint $(LINTERS)/actionlint
	@.ci/setup lint
	shellcheck .ci/* action/run demo/run packaging/dist packaging/check packaging/deb/post*
	$(LINTERS)/actionlint .github/workflows/*.yml examples/github/*.yml
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted" >&2; exit 1; }
	go mod tidy -diff
	go vet ./...
	$(LINTERS)/golangci-lint run ./...
	$(DARWIN) GOARCH=arm64 go vet ./...
	$(DARWIN) GOARCH=arm64 go build ./...
	$(DARWIN) GOARCH=arm64 $(LINTERS)/golangci-lint run $$(find . -name '*_darwin.go' -exec dirname {} \; | sort -u)

go:
	@command -v go >/dev/null || { echo "roguard is built with Go 1.26 or later. Install it: https://go.dev/dl/" >&2; exit 1; }
