package toolchain

// These are the parts that the table's regular expressions share.
const (
	// flags is any number of options that take no separate value.
	flags = `(?: [-+]\S+)*`
	// testVerb follows a program whose subcommand for tests has the usual name.
	testVerb = flags + ` (?:test|nextest)`
	// task leads up to the name of a task, which may come after others and have a prefix such as ":app:".
	task     = `(?: \S+)*? (?:\S*:)?`
	testTask = task + `(?:tests?(?:[-_:]\S+)?|spec)`
	// testScript follows a package manager that runs the scripts of its manifest.
	testScript = `(?: (?:-[-\w]+(?:[= ]\S+)??|workspace \S+))*(?: run(?:-script)?)?` + flags +
		` (?:t|tests?(?:[:-]\S+)?|jest|vitest|mocha)`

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
		Tests:             []string{`go` + testVerb, `gotestsum|ginkgo`},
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
			`(?:npm|pnpm|yarn|bun|turbo|nx|lerna)` + testScript,
			`(?:deno|playwright|ng)` + testVerb,
			`node` + flags + ` --test`,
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
		Tests:             []string{`cargo` + testVerb},
		BuildFolders:      []string{"target"},
		DependencyFolders: []string{"target"},
		Installations:     []string{"$RUSTUP_HOME", "$HOME/.rustup", "$CARGO_HOME/bin", "$HOME/.cargo/bin"},
	},

	{
		Name: "jvm",
		Tests: []string{
			`(?:mvnw?|gradlew?)` + testTask, `mvnw?` + task + `verify`, `(?:lein|sbt)` + testVerb,
		},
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
		Installations: []string{"$HOME/.ghcup", "$HOME/.cabal/store", "$HOME/.stack/programs", "$HOME/.stack/snapshots"},
	},
	{Name: "make", Tests: []string{`(?:make|just|task)` + testTask}, TaskRunners: []string{"make", "just", "task"}},
	{Name: "perl", Tests: []string{`prove`}},
	{Name: "php", Tests: []string{`phpunit|pest`, `composer` + testScript, `php artisan` + testVerb}},
	{
		Name: "ruby", Tests: []string{`rspec`, `rails` + testVerb, `rake` + testTask}, TaskRunners: []string{"rake"},
		Installations: []string{"$HOME/.rbenv", "$HOME/.rvm", "$HOME/.gem/ruby", "$XDG_DATA_HOME/gem/ruby"},
	},
	{
		Name:        "shell",
		Tests:       []string{`bats`, `(?:(?:ba)?sh \S*?)?(?:run[-_]?)?tests?\.sh`},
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
