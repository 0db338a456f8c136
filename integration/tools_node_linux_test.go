package integration

import "testing"

// These preludes put a version before the one that the tools have otherwise.
const (
	currentNode = `PATH=$TOOLS/node/bin:$PATH; `
	// These are the current pnpm and the classic Yarn.
	managersOfNPM = `PATH=$TOOLS/npm/bin:$PATH; `
)

// managedBy is the day of a package manager, given its words for installing and for adding an exact version.
func managedBy(manager, project, prelude, add string) workday {
	return workday{
		project: project, prelude: prelude, authoring: manager + " install",
		chores: []chore{
			{script: manager + " install; " + manager + " run test", prints: `pass 1\n`},
			{
				script: manager + " " + add + " semver@7.7.2; git commit -am add", also: "--allow package.json",
				prints: `2 files changed`,
			},
			{script: manager + " exec semver 1.2.3", prints: `(?m)^1\.2\.3$`},
		},
	}
}

func TestToolsNodeManagers(t *testing.T) {
	bun := managedBy("bun", "node", "", "add")
	bun.chores[2].script = "bunx semver 1.2.3; bun test src"
	bun.chores[2].prints = `(?s)^1\.2\.3\n.* 1 pass\n`
	corepack := managedBy("corepack pnpm", "node", currentNode, "add")
	corepack.authoring = "npm pkg set packageManager=pnpm@10.13.1+sha512.37ebf1a5c7a30d5fabe0c5df44ee8da4c965ca0c5af3dbab28c3a" +
		"1681b70a256218d05c81c9c0dcf767ef6b8551eb5b960042b9ed4300c59242336377e01cfad; corepack pnpm install"
	workdays(t, map[string]workday{
		"npm":          managedBy("npm", "node", "", "install"),
		"pnpm 10":      managedBy("pnpm", "node", "", "add"),
		"pnpm":         managedBy("pnpm", "node", managersOfNPM, "add"),
		"yarn classic": managedBy("yarn", "node", managersOfNPM+"export YARN_REGISTRY=https://registry.npmjs.org", "add"),
		"yarn berry":   managedBy("yarn", "node node-berry", "", "add"),
		"bun":          bun,
		"corepack":     corepack,
		// pnpm prepares to fetch the version that a project names. If there is none, it goes on with its own.
		"pnpm of another version": {
			project: "node", prelude: managersOfNPM, authoring: "npm pkg set packageManager=pnpm@10.0.99",
			chores: []chore{{script: "pnpm --version", prints: `(?m)^12\.\d+\.\d+$`}},
		},
		"npx": {
			project: "node",
			chores:  []chore{{script: "npx --yes semver@7.7.2 1.2.3", prints: `(?m)^1\.2\.3$`}},
		},
		"pnpm workspace with turbo": {
			project: "node-workspace", prelude: managersOfNPM, authoring: "pnpm install --lockfile-only",
			chores: []chore{
				{script: "pnpm install; pnpm build", prints: `1 successful`},
				{script: "rm -r packages/time/dist; pnpm test", prints: `(?s)cache hit.*pass 1\n`},
				{
					script: "cd packages/site; pnpm add semver@7.7.2; git commit -am add",
					also:   "--allow packages/site/package.json", prints: `2 files changed`,
				},
			},
		},
	})
}

func withVite(packages string) workday {
	return workday{
		project: "node-vite", prelude: currentNode,
		authoring: "npm install --package-lock-only --save-dev --save-exact " + packages,
		chores: []chore{
			{script: "npm ci; npm run build; cat dist/assets/*.js", prints: `built in(?s:.*)console\.log\(.*42\)`},
			{script: "node serve.js; git checkout src", prints: `first true\n(?s:.*)then saved\n`},
			{
				script: "npx vitest run --coverage; ls coverage; git add src; git commit -m snapshot",
				prints: `(?s)1 passed.*double\.js.*index\.html.*double\.test\.js\.snap`,
			},
		},
	}
}

func TestToolsNodeBuilds(t *testing.T) {
	workdays(t, map[string]workday{
		"vite 5": withVite("vite@5.4.21 vitest@2.1.9 @vitest/coverage-v8@2.1.9"),
		"vite":   withVite("vite@8.4.6 vitest@5.1.2 @vitest/coverage-v8@5.1.2"),
		"checks": {
			project: "node-checks", prelude: currentNode + "PATH=node_modules/.bin:$PATH",
			authoring: "npm install --package-lock-only",
			chores: []chore{
				{script: "npm ci; tsc; ls . dist", prints: `(?s)tsconfig\.tsbuildinfo.*answer\.js`},
				{script: "npx --yes -p typescript@7.1.2 tsc --build --force --verbose", prints: `Building project`},
				{
					script: "eslint --cache --fix src; prettier --cache --write src; cat src/double.js; ls .eslintcache",
					prints: `let two = 2;`,
				},
				{script: "jest --coverage; ls coverage", prints: `(?s)1 passed.*lcov\.info`},
				{script: "tsup; rollup -c --bundleConfigAsCjs", prints: `(?s)Build success.*created dist/rollup\.js`},
				{script: "git add src; git commit -m tidy", prints: `2 files changed`},
			},
		},
		"next": {
			project: "node-next", prelude: currentNode,
			authoring: "npm install --package-lock-only",
			chores: []chore{
				{script: "npm ci; npm run build; cat .next/server/app/index.html", prints: `The answer is <!-- -->42`},
				{
					script: `exec 3< <(exec node_modules/.bin/next dev -H 127.0.0.1 -p 0); server=$!; trap 'kill $server; cat <&3' EXIT
						until [[ $line =~ http://[0-9.:]+ ]]; do read -r line <&3; done
						node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' $BASH_REMATCH | grep -o '<p>.*</p>'`,
					prints: `The answer is <!-- -->42`,
				},
			},
		},
	})
}

// A run may not install hooks, which must neither stop an install nor turn off the hooks that are there.
func TestToolsNodeHooks(t *testing.T) {
	withHooks := func(manager, prepare string) workday {
		return workday{
			project: "node-hooks",
			authoring: "chmod +x .husky/*; npm pkg set scripts.prepare='" + prepare + "'\n" +
				"npm install --package-lock-only --ignore-scripts --save-dev " + manager,
			chores: []chore{
				{script: "npm ci", prints: `added \d+ package`},
				{
					script: `installed=$(git config core.hooksPath || ls .git/hooks/pre-commit 2>/dev/null || true)
						mkdir -p src; touch src/a; git add src; git commit -m a; [ "$installed" ] || echo no hook is there`,
					prints: `the hook ran|no hook is there`,
				},
			},
		}
	}
	workdays(t, map[string]workday{
		"husky 8":          withHooks("husky@8.0.3", "husky install"),
		"husky":            withHooks("husky@9.1.7", "husky"),
		"simple-git-hooks": withHooks("simple-git-hooks@2.14.0", "simple-git-hooks"),
		"lefthook":         withHooks("lefthook@2.3.3", "true"),
		"lefthook install": withHooks("lefthook@2.3.3", "lefthook install"),
	})
}

func TestToolsQuickNode(t *testing.T) {
	workdays(t, map[string]workday{
		"pnpm and vite": {
			project: "node-vite",
			// Resolving by time keeps the versions of Vite's own dependencies from changing.
			authoring: `printf 'resolutionMode: time-based\nallowBuilds: {esbuild: false}\n' > pnpm-workspace.yaml
				pnpm add --lockfile-only --save-dev vite@5.4.21`,
			chores: []chore{{script: "pnpm install; pnpm build; cat dist/assets/*.js", prints: `built in(?s:.*)console\.log\(.*42\)`}},
		},
	})
}
