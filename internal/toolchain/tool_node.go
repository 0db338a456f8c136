package toolchain

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// nodeTool is the row of the JavaScript runtimes, package managers and test runners.
var nodeTool = Tool{
	Name: "node",
	Preset: &Preset{
		Markers:         []string{"package.json"},
		FindTestCommand: nodeTestCommand,
		Files: []string{
			"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb",
			// These stand in for node_modules under Yarn's Plug'n'Play, and some projects commit them.
			".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", ".pnp.data.json",
			".yarn/install-state.gz", ".yarn/cache/*.zip", ".yarn/cache/.gitignore",
			// Next rewrites this whenever it changes between building and serving.
			"next-env.d.ts",
		},
		Installs: []string{"**/node_modules", ".yarn/unplugged"},
		Caches:   nodeCaches,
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
	// In a container or in CI, Next tries to keep its choice about telemetry here.
	Noise: []Noise{{Paths: `(^|/)cache$`, By: isNext, Op: func(e *audit.Event) bool { return e.Op == audit.OpMkdir }}},
	Temporaries: []Temporary{
		// pnpm tries whether it can link from the project to its store.
		{Name: `_tmp_\d+_[0-9a-f]{8,}`},
		// Vite, Vitest, tsup and Rollup compile their settings to a file beside them, so that imports resolve alike.
		{Name: `.+\.timestamp-\d{13}(?:-[0-9a-f]*)?\.mjs`},
		{Name: `.+\.bundled_[0-9a-z]{6,}\.[cm]js`},
		{Name: `rollup\.config-(?:\d{13}|[0-9a-f-]{36})\.[cm]js`},
	},
	BuildFolders: strings.Fields(`node_modules .next .turbo .nuxt .svelte-kit .astro .angular .docusaurus .vite
			.parcel-cache .swc .nx .tshy .rollup.cache`),
	DependencyFolders: []string{"node_modules", "bower_components", ".yarn", ".pnpm-store"},
	Outputs:           []string{".tsbuildinfo", ".eslintcache", ".stylelintcache", ".prettiercache"},
	Installations: []string{
		"$NVM_DIR", "$HOME/.nvm", "$HOME/.volta", "$HOME/.nodenv", "$HOME/.bun", "$HOME/.deno", "$HOME/.yarn/berry",
		"$PNPM_HOME", "$XDG_DATA_HOME/pnpm", "$XDG_DATA_HOME/fnm",
	},
}

// isNext also knows Next by the titles that it gives its processes, such as "next-build (v16.0.0)".
func isNext(p *audit.Process) bool {
	return isJavaScript(p) && slices.ContainsFunc(p.Argv, func(arg string) bool {
		hasTitle := strings.HasPrefix(arg, "next-") && strings.Contains(arg, " (v")
		return hasTitle || strings.HasSuffix(arg, "bin/next") || strings.Contains(arg, "/next/dist/")
	})
}
