package integration

import "testing"

func TestToolsGo(t *testing.T) {
	workdays(t, map[string]workday{
		"go": {
			// The module cache must be removable with the rest, and a cold build cache is slow to optimise for.
			project: "go", prelude: `export CGO_ENABLED=0 GOFLAGS="-modcacherw '-gcflags=all=-N -l'" GONOSUMDB=* GOGC=400`,
			authoring: "go mod tidy",
			chores: []chore{
				{script: "go mod tidy; go mod verify; go build; ./app", prints: `all modules verified\nanswer 42`},
				{script: "go generate ./...; gofmt -w .; git add src; git commit -m generated", prints: `create .*generated.go`},
				{
					script: "go vet ./...; go test -coverprofile cover.out ./src/...; go tool cover -func cover.out",
					prints: `total:.*100.0%`,
				},
				{script: "go test -c ./src/answer; ./answer.test; go clean", prints: `PASS`},
				{
					script: "go get github.com/inconshreveable/mousetrap@v1.0.1; go mod tidy; git commit -am older", also: "--allow go.mod",
					prints: `2 files changed`,
				},
			},
		},
	})
}

// publishSix makes the repository that the Cargo project depends on, with the same commit in each home.
const publishSix = `git config --global url.$HOME/.insteadOf https://example.invalid/
	(cd ~/six; export GIT_{AUTHOR,COMMITTER}_DATE=2020-01-01T00:00Z; git init -q; git add -A; git commit -qm six)
	`

func TestToolsCargo(t *testing.T) {
	workdays(t, map[string]workday{
		"cargo": {
			project: "cargo", authoring: publishSix + "cargo generate-lockfile", setup: publishSix,
			chores: []chore{
				{script: "cargo fetch; cargo build --workspace; cargo run", prints: `answer 42\n`},
				{script: "cargo test --workspace", prints: `test zero \.\.\. ok(?s:.*)times_seven \(line 1\) \.\.\. ok`},
				{script: "cd crates/answer; cargo check; cargo doc; cargo package", prints: `Documenting answer(?s:.*)Verifying`},
				{script: "cargo update; cargo clean; cargo check", prints: `Checking app`},
			},
		},
	})
}

func TestToolsC(t *testing.T) {
	workdays(t, map[string]workday{
		"cmake": {
			project: "c cmake",
			chores: []chore{
				{
					script: "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=1; ln -sf build/compile_commands.json .",
					prints: `Build files have been written`,
				},
				{script: "cmake --build build -j 2; ctest --test-dir build; build/app", prints: `100% tests passed(?s:.*)answer 42`},
				{script: "cmake --install build --prefix build/stage", prints: `stage/bin/app`},
				{script: "rm -r build; mkdir build; cd build; cmake ..; make all test", prints: `100% tests passed`},
			},
		},
		"autotools": {
			project: "c autotools",
			chores: []chore{
				{script: "autoreconf -fi; ./configure", prints: `creating Makefile`},
				{script: "make check; ./app", prints: `PASS: tests/test_answer(?s:.*)answer 42`},
				{script: "make distclean", prints: `rm -f Makefile`},
			},
		},
		"cmake in the tree": {
			project: "c cmake cmake-in-tree",
			chores: []chore{
				{script: "cmake .; make all test", prints: `100% tests passed`},
				{script: "make clean; cmake -DCMAKE_BUILD_TYPE=Debug .; make; ./app", prints: `answer 42`},
			},
		},
	})
}

func TestToolsQuickMake(t *testing.T) {
	workdays(t, map[string]workday{
		"make": {
			project: "c make",
			chores: []chore{
				{script: "make -j 2 app test; ./app", prints: `passed\n(?s:.*)answer 42`},
				{script: "touch src/main.c; make install PREFIX=~/.cache/app", prints: `-c -o src/main.o(?s:.*)install -Ds`},
				{script: "make clean; git status --short --ignored; make test", prints: `\[oad\]\ncc (?s:.*)passed\n`},
			},
		},
	})
}
