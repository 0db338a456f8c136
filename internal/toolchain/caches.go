package toolchain

import (
	"cmp"
	"slices"
)

// A Cache is a folder outside the project that a tool must write. It must hold no settings and no folder on PATH,
// since not every tier can give it a layer.
type Cache struct {
	// From lists where it may be, each as $VARIABLE or $VARIABLE/path. The first whose variable is set counts.
	// In the last, an XDG variable that is not set has its usual value.
	From []string
	// Parts narrows it to these folders.
	Parts   []string
	Sharing Sharing
	// Launchers are the programs that need it to start another, such as an MCP server. That takes no preset.
	Launchers []string
	// Variable, if set, returns NAME=value for a tool that would work otherwise, or warn, only because of the guard.
	Variable func(cache, project string) string
	// Redirect tells the tool of another folder for a Service, since not every tier can show this one empty.
	Redirect Option
}

func always(variable string) func(_, _ string) string {
	return func(_, _ string) string { return variable }
}

// An Option is one of those that a tool reads from a variable. Its value follows Prefix.
type Option struct{ Variable, Prefix string }

// Sharing says what becomes of a run's writes to a cache.
type Sharing int

const (
	// Layered keeps them in a layer, which only the project's runs see. It suits whatever the tool can get again.
	Layered Sharing = iota
	// Shared lets them through, and the report says so. It is for a cache that holds the project's install itself.
	Shared
	// Growing shares the folders that a run adds at its top. Each that was there is Layered.
	Growing
	// Inert lets them through without a word, since it holds no code.
	Inert
	// Service is the way to a daemon, which would work unguarded. The run finds it empty.
	Service
)

var (
	npmLaunchers  = []string{"npx", "npm"}
	pnpmLaunchers = []string{"pnpm", "pnpx"}
	uvLaunchers   = []string{"uvx", "uv"}

	npmCache = []string{"$npm_config_cache", "$HOME/.npm"}
	pnpmHome = onMac("$HOME/Library/pnpm", "$XDG_DATA_HOME/pnpm")
	poetry   = []string{"$POETRY_CACHE_DIR", onMac("$HOME/Library/Caches/pypoetry", "$XDG_CACHE_HOME/pypoetry")}
	gradle   = []string{"$GRADLE_USER_HOME", "$HOME/.gradle"}
)

// nodeCaches are those of npm, pnpm, Yarn, Bun and Corepack.
var nodeCaches = []Cache{
	{From: npmCache, Parts: []string{"_cacache", "_npx"}, Launchers: npmLaunchers},
	{
		From: npmCache, Parts: []string{"_logs"}, Sharing: Inert, Launchers: npmLaunchers,
		// npm cannot note when it last looked for an update, so each of its commands would look, and say so.
		Variable: always("npm_config_update_notifier=false"),
	},
	{
		From: []string{
			"$" + pnpmStoreVariable, "$npm_config_store_dir",
			"$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store", pnpmHome + "/store",
		},
		Launchers: pnpmLaunchers, Variable: keepPnpmToStore,
	},
	// Here pnpm keeps the version of itself that a project asks for. Version 12 does so beside its global packages.
	{
		From:  []string{"$PNPM_HOME", "$XDG_DATA_HOME/pnpm", pnpmHome},
		Parts: []string{".tools", "package-manager-store", "global"}, Launchers: pnpmLaunchers,
	},
	{From: []string{onMac("$HOME/Library/Caches/pnpm", "$XDG_CACHE_HOME/pnpm")}, Launchers: pnpmLaunchers},
	{From: []string{"$XDG_STATE_HOME/pnpm"}, Sharing: Inert, Launchers: pnpmLaunchers},
	{From: []string{"$YARN_CACHE_FOLDER"}, Sharing: Shared, Launchers: []string{"yarn"}},
	{
		From:    []string{"$YARN_GLOBAL_FOLDER", "$XDG_DATA_HOME/yarn/berry", "$HOME/.yarn/berry"},
		Sharing: Shared, Launchers: []string{"yarn"},
	},
	{From: []string{"$XDG_CACHE_HOME/yarn"}},
	{
		From: []string{
			"$BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "$XDG_CACHE_HOME/.bun/install/cache",
			"$HOME/.bun/install/cache",
		},
		Launchers: []string{"bunx", "bun"},
	},
	{From: []string{"$COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"}, Launchers: []string{"corepack"}},
}

// pythonCaches are those of pip, uv, pipx and Poetry.
var pythonCaches = []Cache{
	{From: []string{"$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"}, Launchers: []string{"pipx"}},
	// No hard link can cross into the guarded folder.
	{
		From: []string{"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"}, Launchers: uvLaunchers,
		Variable: always("UV_LINK_MODE=copy"),
	},
	{From: []string{"$UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"}, Launchers: uvLaunchers},
	// A virtual environment links to its interpreter.
	{From: []string{"$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"}, Sharing: Growing, Launchers: uvLaunchers},
	{From: []string{"$PIPX_HOME", "$XDG_DATA_HOME/pipx"}, Launchers: []string{"pipx"}},
	{From: []string{"$XDG_CACHE_HOME/pipx"}, Launchers: []string{"pipx"}},
	{From: []string{"$XDG_STATE_HOME/pipx"}, Sharing: Inert, Launchers: []string{"pipx"}},
	{From: poetry, Parts: []string{"cache", "artifacts"}},
	{From: []string{"$POETRY_VIRTUALENVS_PATH"}, Sharing: Shared},
	{From: poetry, Parts: []string{"virtualenvs"}, Sharing: Shared},
}

// mavenCaches leave out settings.xml.
var mavenCaches = []Cache{
	{From: []string{"$HOME/.m2/repository"}},
	{From: []string{"$MAVEN_USER_HOME/wrapper", "$HOME/.m2/wrapper"}},
}

// gradleCaches leave out gradle.properties and init.d.
var gradleCaches = []Cache{
	{From: gradle, Parts: []string{"caches", "wrapper", "jdks", "native", "workers", ".tmp"}},
	{From: gradle, Parts: []string{"notifications", "kotlin-profile"}, Sharing: Inert},
	{
		From: gradle, Parts: []string{"daemon"}, Sharing: Service,
		Redirect: Option{Variable: "GRADLE_OPTS", Prefix: "-Dorg.gradle.daemon.registry.base="},
	},
	{
		From:    []string{onMac("$HOME/Library/Application Support", "$HOME/.local/share") + "/kotlin/daemon"},
		Sharing: Service,
	},
}

// otherCaches lie in the user's cache folder, so no preset has to allow them.
var otherCaches = []Cache{
	// Each new environment gets its pip from here.
	{From: []string{"$VIRTUALENV_OVERRIDE_APP_DATA", "$XDG_CACHE_HOME/virtualenv"}},
	{From: []string{"$PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"}},
	{From: []string{"$XDG_CACHE_HOME"}, Parts: []string{"ccache", "sccache", "node-gyp", "deno"}},
	// These change all day, whatever a run does.
	{
		From: []string{"$XDG_CACHE_HOME"}, Sharing: Inert,
		Parts: []string{"claude-cli-nodejs", "chromium", "google-chrome", "mozilla", "fontconfig", "mesa_shader_cache"},
	},
}

// Caches returns those of all the tools, whichever presets are in force.
func Caches() []Cache {
	all := slices.Clone(otherCaches)
	for _, tool := range tools {
		all = append(all, cmp.Or(tool.Preset, &Preset{}).Caches...)
	}
	return all
}
