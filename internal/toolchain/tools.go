package toolchain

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

// tools has a row for each tool, and a long one has a file of its own.
// Presets are listed and tried in this order, and docs/presets.md describes each.
var tools = []Tool{
	gitTool,
	goTool,
	nodeTool,
	pythonTool,
	rustTool,
	mavenTool,
	gradleTool,
	cmakeTool,
	makeTool,

	jvmTool,
	autotoolsTool,
	{Name: "asdf", Installations: []string{"$HOME/.asdf", "$XDG_DATA_HOME/mise", "$HOME/.linuxbrew"}},
	{Name: "bazel", Tests: []string{`(?:bazel|bazelisk)` + testVerb}},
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
	{Name: "meson", Tests: []string{`meson` + testVerb}},
	hooksTool,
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
	{
		Name: "common", Outputs: []string{".log"},
		BuildFolders: []string{"dist", "build", "_build", "_site", "out", "coverage", ".cache"},
	},
}
