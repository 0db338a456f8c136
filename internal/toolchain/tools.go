package toolchain

import "strings"

// These are the parts that the table's regular expressions share.
const (
	// flags is any number of options that take no separate value.
	flags = `(?: [-+]\S+)*`
	// testVerb follows a program whose subcommand for tests has the usual name.
	testVerb = flags + ` (?:test|nextest)`
	// goal leads up to the name of a build tool's goal, which may come after others and have a prefix such as ":app:".
	goal = `(?: \S+)*? (?:\S*:)?`
	// script leads from a package manager to the name of a script in its manifest.
	script = `(?: (?:(?:--filter|--prefix|--cwd|-[CFw]|workspace) \S+|-\S+))*(?: run(?:-script)?)?` + flags + ` `

	// gitFolder is a repository's own folder, a submodule's or a linked worktree's.
	gitFolder = `(^|/)\.git(/(modules|worktrees)/.+)?`
)

// tools has a row for each tool. Presets are listed and tried in this order, and docs/rules.md describes each.
var tools = []Tool{
	{
		Name: GitPreset,
		Preset: &Preset{
			Files: []string{
				"HEAD", "HEAD.lock", "[A-Z]*_[A-Z]*", // ORIG_HEAD, MERGE_MSG and the like
				"index", "index.*", "next-index-*", "sharedindex*", "addp-hunk-edit.diff", "rebased-patches",
				"packed-refs*", "shallow*", "gc.pid*", "gc.log*", "info/refs*",
			},
			Folders: []string{"info", "worktrees"},
			Data: []string{
				"objects", "refs", "logs", "reftable", "rebase-merge", "rebase-apply", "sequencer", "rr-cache", "lfs",
			},
			NotData: []string{"objects/info/*alternates*"},
		},
		Noise: []Noise{
			// git refreshes its index, which opens tracked files, whenever it compares with the tree.
			{
				Paths: gitFolder + `/index(\.lock)?$`,
				By:    RunsGit("status", "diff", "describe"), Op: changes, Unguarded: anyFile,
			},
			{
				By: RunsGit("status", "diff", "describe", "ls-files", "commit", "stash", "checkout", "switch", "reset",
					"merge", "rebase", "pull", "cherry-pick", "revert", "am"),
				Op: reads,
			},
			// git touches an object instead of writing it again, and a local clone makes hard links to the objects.
			{Paths: gitFolder + `/(objects/|sharedindex\.)`, By: isGit, Op: touches},
			{Paths: gitFolder + `/(objects/([0-9a-f]{2}|pack)/[^/]+|sharedindex\.\w+)$`, Unguarded: touchedFile},
			{Paths: gitFolder + `$`, By: RunsGit("stash"), Op: removesFolder},
		},
	},
	{
		Name: "go",
		Preset: &Preset{
			Markers:     []string{"go.mod", "go.work"},
			TestCommand: "go test ./...",
			Files:       []string{"**/go.sum", "go.work.sum"},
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
		DependencyFolders: []string{"vendor"},
		Installations:     []string{"$GOROOT", "$HOME/sdk", "$HOME/go/bin", "$HOME/.goenv", "$HOME/.gvm"},
	},
	{
		Name: "node",
		Preset: &Preset{
			Markers:     []string{"package.json"},
			TestCommand: "npm test",
			Files:       []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"},
			Installs:    []string{"**/node_modules"},
			Caches: []Cache{{
				From:  []string{"$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm"},
				Parts: []string{"_cacache", "_logs"},
			}},
		},
		Tests: []string{
			`jest|vitest|mocha|ava|tap|karma|cypress run`,
			`(?:bun|deno|playwright|ng|react-scripts)` + testVerb,
			`(?:node|tsx)(?: --(?:import|require|loader) \S+| -\S+)* --test`,
		},
		Lints:      []string{`eslint|oxlint|stylelint|biome (?:check|lint|ci)|(?:deno|next|ng) lint`},
		TypeChecks: []string{`tsc|vue-tsc|tsgo|svelte-check|deno check`},
		Builds:     []string{`tsc|tsup|webpack|rollup|(?:vite|next|ng|bun|astro|nuxt) build`},
		Formats:    []string{`prettier|biome format|deno fmt`},
		Tasks:      []string{`(?:npm|pnpm|yarn|bun|turbo|nx|lerna)` + script},
		Narrows: strings.Fields(`-t --testNamePattern --test-name-pattern -g --grep --testPathPattern --testPathPatterns
			--testPathIgnorePatterns --exclude --onlyChanged --onlyFailures --changed --filter --project --shard`),
		Sources: strings.Fields(`.js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte`),
		Summaries: []Summary{
			// These are Jest's and Vitest's, then Mocha's, and then Bun's and Node's.
			{
				Job: Testing, Failed: `\s*(?:Test Suites:|Test Files|Tests:?|Errors) +[1-9]\d* (?:failed|error)`,
				Passed: `\s*(?:Test Suites:|Test Files) .*\d+ passed`, PartPassed: `\s*Tests:? .*\d+ passed`,
			},
			{Job: Testing, Failed: `\s+\d+ failing$`, PartPassed: `\s+\d+ passing \(`},
			{Job: Testing, Failed: ` [1-9]\d* fail$|[#ℹ] (?:fail|cancelled) [1-9]`, Passed: ` 0 fail$|[#ℹ] fail 0$`},
			{Job: Linting, Failed: `✖ \d+ problems? \([1-9]`},
			{Job: TypeChecking | Building, Failed: `.*\berror TS\d+: `},
		},
		BuildFolders:      []string{"node_modules", ".next", ".turbo"},
		DependencyFolders: []string{"node_modules", "bower_components", ".yarn", ".pnpm-store"},
		Outputs:           []string{".tsbuildinfo", ".eslintcache"},
		Installations: []string{
			"$NVM_DIR", "$HOME/.nvm", "$HOME/.volta", "$HOME/.nodenv", "$HOME/.bun", "$HOME/.deno", "$HOME/.yarn/berry",
			"$PNPM_HOME", "$XDG_DATA_HOME/pnpm", "$XDG_DATA_HOME/fnm",
		},
	},
	{
		Name: "python",
		Preset: &Preset{
			Markers:     []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"},
			TestCommand: "python3 -m pytest",
			Files:       []string{"**/__pycache__/*.pyc", ".coverage", "uv.lock", "poetry.lock", "Pipfile.lock"},
			Folders:     []string{"**/__pycache__"},
			Data: []string{
				"**/.pytest_cache", "**/.mypy_cache", "**/.ruff_cache", "*.egg-info", "src/*.egg-info",
			},
			NotData:  []string{"**/*.py", "**/*.py?", "**/*.pth", "**/*.so"},
			Installs: []string{".venv", "venv", ".tox", ".nox"},
			Caches: []Cache{
				{From: []string{"$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip", "$HOME/.cache/pip"}},
				{From: []string{"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "$HOME/.cache/uv"}},
			},
		},
		Tests: []string{
			`py\.?test|nose2|nosetests|tox|nox`,
			`python[\d.]*` + flags + ` -m (?:pytest|unittest|nose2?|tox|doctest)`,
			`coverage run` + flags + ` -m (?:pytest|unittest)`,
			`(?:python[\d.]* )?(?:\./)?(?:manage|setup)\.py test`,
			`python[\d.]*` + flags + ` (?:\S*/)?(?:test_\w+|\w+_test|runtests)\.py`,
		},
		Lints:      []string{`ruff check|flake8|pylint`},
		TypeChecks: []string{`mypy|(?:based)?pyright|(?:ty|pyrefly) check`},
		Formats:    []string{`black|isort|ruff format`},
		Narrows:    strings.Fields(`-k -m --lf --last-failed --sw --stepwise --deselect --ignore --ignore-glob`),
		Sources:    []string{".py", ".pyi"},
		Summaries: []Summary{
			{
				Job:    Testing,
				Failed: `=* ?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+s|FAILED (?:\(\w+=|\S+::)`,
				Passed: `=* ?\d+ passed.* in [\d.]+s|OK(?: \(.*\))?$`,
			},
			{Job: Linting, Failed: `Found \d+ errors?\.$`, Passed: `All checks passed!`},
			{Job: TypeChecking, Failed: `Found \d+ errors? in `, Passed: `Success: no issues found|0 errors, `},
		},
		Noise: []Noise{
			{Paths: `(^|/)__pycache__(/[^/]+\.pyc(\.\d+)?)?$`, By: program("python"), Op: changes, Unguarded: anything},
			{
				Paths: `(^|/)(\.pytest_cache|pytest-cache-files-\w+)` +
					`(/(README\.md|\.gitignore|CACHEDIR\.TAG|v|v/cache(/\w+)?))?$`,
				By: program("python"), Op: changes, Unguarded: anything,
			},
		},
		BuildFolders: []string{
			"__pycache__", ".venv", "venv", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache", "htmlcov",
			"*.egg-info",
		},
		DependencyFolders: []string{"site-packages", ".venv", "venv", ".tox", ".nox"},
		Outputs:           []string{".pyc", ".coverage"},
		Installations: []string{
			"$PYENV_ROOT", "$HOME/.pyenv", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$HOME/.virtualenvs", "$HOME/.conda/envs",
			"$XDG_DATA_HOME/virtualenvs", "$XDG_DATA_HOME/pipx", "$XDG_DATA_HOME/uv/python", "$XDG_DATA_HOME/uv/tools",
		},
	},
	{
		Name: "rust",
		Preset: &Preset{
			Markers:     []string{"Cargo.toml"},
			TestCommand: "cargo test",
			Files:       []string{"Cargo.lock"},
			Installs:    []string{"target"},
			Caches: []Cache{
				{From: []string{"$CARGO_HOME", "$HOME/.cargo"}, Parts: []string{"registry", "git"}},
				{From: []string{"$CARGO_TARGET_DIR"}},
			},
		},
		Tests:    []string{`cargo` + testVerb},
		Lints:    []string{`cargo` + flags + ` clippy`, `cargo-clippy clippy`},
		Builds:   []string{`cargo` + flags + ` (?:build|check)`},
		Formats:  []string{`rustfmt|cargo fmt`},
		Narrows:  strings.Fields(`-p --package --test --lib --bin --doc --skip --exclude --ignored -E`),
		Compiles: true,
		Sources:  []string{".rs"},
		Summaries: []Summary{
			{
				Job: Testing, Failed: `test result: FAILED|error: (?:(?:doc)?test (?:run )?|\d+ targets? )failed`,
				PartPassed: `test result: ok\.`,
			},
			{Job: Testing | Linting | Building, Failed: `error: could not compile `},
			{Job: Linting | Building, Passed: `\s+Finished .* in [\d.]+[ms]`},
		},
		BuildFolders:      []string{"target"},
		DependencyFolders: []string{"target"},
		Installations:     []string{"$RUSTUP_HOME", "$HOME/.rustup", "$CARGO_HOME/bin", "$HOME/.cargo/bin"},
	},

	{
		Name: "jvm",
		Tests: []string{
			`(?:mvnw?|gradlew?)` + goal + `(?:tests?(?:[-_:]\S+)?|verify|package|install|build)`,
			`gradlew?` + goal + `check`, `(?:lein|sbt)` + testVerb,
		},
		Lints:      []string{`(?:mvnw?|gradlew?)` + goal + `(?:checkstyle\S*|spotless:?[cC]heck|ktlintCheck|detekt)`},
		Builds:     []string{`(?:mvnw?|gradlew?)` + goal + `(?:compile\w*|assemble|verify|package|install|build)`},
		SkipsTests: []string{"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true", "-x"},
		Narrows:    []string{"-Dtest", "-pl", "--tests"},
		Compiles:   true,
		Sources:    []string{".java", ".kt", ".scala"},
		Summaries: []Summary{{
			Job: Testing | Linting | Building, Passed: `BUILD SUCCESS`,
			Failed: `BUILD FAIL|(?:\[ERROR\] )(?:Failed to execute goal|Tests run: |-> \[Help 1\]|\[Help 1\])`,
		}},
		TaskRunners:  []string{"mvn", "gradle", "gradlew"},
		BuildFolders: []string{".gradle"},
		Outputs:      []string{".class"},
		Installations: []string{
			"$JAVA_HOME", "$ANDROID_HOME", "$HOME/.sdkman", "$HOME/.jdks", "$HOME/.m2/repository", "$HOME/.m2/wrapper",
			"$HOME/.gradle/caches", "$HOME/.gradle/wrapper", "$HOME/.gradle/jdks", "$HOME/.ivy2/cache",
		},
	},
	{Name: "asdf", Installations: []string{"$HOME/.asdf", "$XDG_DATA_HOME/mise", "$HOME/.linuxbrew"}},
	{Name: "bazel", Tests: []string{`(?:bazel|bazelisk)` + testVerb}},
	{Name: "c", Tests: []string{`meson` + testVerb}, Outputs: []string{".o"}},
	{Name: "cmake", Tests: []string{`ctest`}, DependencyFolders: []string{"_deps"}},
	{Name: "dart", Tests: []string{`(?:dart|flutter)` + testVerb}, Installations: []string{"$HOME/.pub-cache/hosted"}},
	{Name: "docker", TaskRunners: []string{"docker"}},
	{
		Name: "dotnet", Tests: []string{`dotnet` + testVerb},
		Installations: []string{"$HOME/.dotnet/sdk", "$HOME/.dotnet/shared", "$HOME/.nuget/packages"},
	},
	{Name: "elixir", Tests: []string{`mix` + testVerb}},
	{
		Name: "haskell", Tests: []string{`(?:stack|cabal)` + testVerb},
		Installations: []string{
			"$HOME/.ghcup", "$HOME/.cabal/store", "$HOME/.stack/programs", "$HOME/.stack/snapshots",
		},
	},
	{
		Name: "make", Tasks: []string{`(?:make|just|task|mise(?: run| r)?)(?: -[Cfj] \S+| -\S+| \w+=\S*)* `},
		ChainsTasks: true, TaskRunners: []string{"make", "just", "task", "mise"},
	},
	{Name: "perl", Tests: []string{`prove`}},
	{Name: "php", Tests: []string{`phpunit|pest`, `php artisan` + testVerb}, Tasks: []string{`composer` + script}},
	{
		Name: "ruby", Tests: []string{`rspec`, `rails` + testVerb}, Lints: []string{`rubocop`},
		Tasks: []string{`rake` + flags + ` `}, ChainsTasks: true, TaskRunners: []string{"rake"},
		Installations: []string{"$HOME/.rbenv", "$HOME/.rvm", "$HOME/.gem/ruby", "$XDG_DATA_HOME/gem/ruby"},
	},
	{
		Name:        "shell",
		Tests:       []string{`bats`},
		Lints:       []string{`shellcheck`},
		Sources:     []string{".sh", ".bash"},
		TaskRunners: []string{"sh", "bash"},
	},
	{Name: "swift", Tests: []string{`swift` + testVerb}, DependencyFolders: []string{"Pods"}},
	{Name: "terraform", DependencyFolders: []string{".terraform"}},
	{Name: "zig", Tests: []string{`zig(?: build)?` + testVerb}},

	{
		Name: "macos",
		Noise: []Noise{
			// The Finder, Spotlight and the file event daemon keep these on every volume.
			{
				Paths: `(^|/)(\.DS_Store|\._[^/]+)$|` +
					`^\.(Spotlight-V100|fseventsd|Trashes|TemporaryItems|metadata_never_index)(/|$)`,
				By: isMacDesktop, Op: changes,
			},
			{By: isMacDesktop, Op: reads},
			{Paths: `(^|/)\.DS_Store$`, Unguarded: anyFile},
		},
	},
	// These are the swap and lock files of Vim, Kate and Emacs.
	{
		Name:  "editors",
		Noise: []Noise{{Paths: `(^|/)(\.[^/]+\.(sw[a-p]|kate-swp)|\.#[^/]+|#[^/]+#)$`, Unguarded: anyFile}},
	},
	// NFS gives this name to a file that is removed while it is open.
	{Name: "nfs", Noise: []Noise{{Paths: `(^|/)\.nfs[0-9a-f]{8,}$`, Unguarded: anyFile}}},
	{Name: "common", BuildFolders: []string{"dist", "build", "out", "coverage", ".cache"}, Outputs: []string{".log"}},
}
