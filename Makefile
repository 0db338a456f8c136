.PHONY: build dist demo test test-clients test-install fuzz bench lint go

build: go
	CGO_ENABLED=0 go build -o bin/ ./cmd/roguard

TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: go
	packaging/dist dist $(TARGETS)

demo: build
	CGO_ENABLED=0 go build -o bin/ ./demo/agent
	@demo/run bin

# RACE= turns off the race detector, which needs a C compiler.
RACE ?= -race
# The detector doubles a test's time, so it gets the packages, and the tests, in which things happen at once.
CONCURRENT = ./fuse ./mount ./internal/record/proc ./internal/record/scan ./internal/lib/term
RACING = WhileOthers|Parallel|Racing|Races|Killed|Slow|Outside|BeingFilled|Gate|Hook|Follow|Live|Flood|RandomSteps|MainJob
test: go
	@test -z "$(RACE)" || command -v "$$(go env CC)" >/dev/null || \
		{ echo "The race detector needs a C compiler. Install one (sudo apt install gcc), or run: make test RACE=" >&2; exit 1; }
	go test $(RACE) -count=1 $(CONCURRENT)
	go test $(RACE) -count=1 -run '$(RACING)' ./audit
	go test -count=1 $$(go list ./... | grep -v '/integration$$' | grep -vxF "$$(go list $(CONCURRENT))")
	@# From inside the folder, go test shows a note if it had to skip the mounts.
	go test -C integration $(RACE) -count=1 -parallel 4 -run '$(RACING)'
	go test -C integration -count=1 -parallel 4 -skip '$(RACING)'

# Installs the real agent clients from npm. ARGS goes to go test: ARGS='-v -run Sandbox -keep'
test-clients: go
	go test -C integration/clients -count=1 -timeout 10m -clients $(ARGS)

# Builds the last commit's release twice, installs it in each way, and runs the demo with each.
test-install: go
	packaging/check

# make test runs each of these on a fixed corpus. This searches further.
FUZZTIME ?= 30s
fuzz: go
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; go test "$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; done

# As root, on a quiet machine. BENCH picks some: BENCH=Peers/grep ARGS='-places roguard,bindfs'
BENCH ?= .
bench: go
	go test -C integration -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m $(ARGS)
	go test -p 1 -run '^$$' -bench '$(BENCH)' ./policy ./audit ./internal/... | grep -v 'no test files'

# Built on first use, unless LINTERS names a folder that has them.
LINTERS ?= $(CURDIR)/bin/tools
$(LINTERS)/golangci-lint:
	GOBIN=$(LINTERS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
$(LINTERS)/actionlint:
	GOBIN=$(LINTERS) go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

# Nothing runs what is built for macOS here, so it is not optimised.
DARWIN = GOOS=darwin GOFLAGS="$$GOFLAGS '-gcflags=all=-N -l -dwarf=false'"
lint: go $(LINTERS)/golangci-lint $(LINTERS)/actionlint
	@command -v shellcheck >/dev/null || { echo "The scripts are checked with shellcheck. Install it: sudo apt install shellcheck" >&2; exit 1; }
	shellcheck .ci/run action/run demo/run packaging/dist packaging/check packaging/deb/post*
	$(LINTERS)/actionlint .github/workflows/*.yml examples/github/*.yml
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted" >&2; exit 1; }
	go mod tidy -diff
	go vet ./...
	$(LINTERS)/golangci-lint run ./...
	for arch in arm64 amd64; do $(DARWIN) GOARCH=$$arch sh -ec 'go build ./...; go vet ./...' || exit; done
	$(DARWIN) GOARCH=arm64 $(LINTERS)/golangci-lint run $$(find . -name '*_darwin.go' -exec dirname {} \; | sort -u)

go:
	@command -v go >/dev/null || { echo "roguard is built with Go 1.26 or later. Install it: https://go.dev/dl/" >&2; exit 1; }
