package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pnpm links its store's files into the project, and refuses to go on if it then finds another store.
func TestToolsPnpmWorksOnBothSidesInTurn(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t)
	w.sh(`for name in a b c; do
			mkdir -p ~/$name/package; cd ~/$name
			echo '{"name": "'$name'", "version": "1.0.0", "bin": "cli.js"}' > package/package.json
			printf '#!/usr/bin/env node\nconsole.log("ran %s")\n' $name > package/cli.js; tar czf ~/$name.tgz package
		done
		printf 'offline=true\nupdate-notifier=false\n' > ~/.npmrc; cd ~/code/app; echo {} > package.json; pnpm add ~/a.tgz`)
	require.Equal(t, "2\n", w.sh("stat -c %h node_modules/a/package.json"))
	const store = `cd ~/.local/share/pnpm/store; find . -type f -printf '%p %m %s\n' | sort`
	before := w.sh(store)

	const add = "pnpm add ~/b.tgz >&2; echo '// patched' >> node_modules/a/cli.js; pnpm exec b"
	assert.Equal(t, "ran b\n", w.job("--preset auto --allow package.json", add))
	assert.Equal(t, before, w.sh(store))
	assert.Equal(t, "ran a\nran b\nran c\n", w.sh("pnpm add ~/c.tgz >&2; for name in a b c; do pnpm exec $name; done"))
}

func TestToolsQuickPnpmFindsItsUsualStore(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t)
	const show = "PATH=$TOOLS/npm/bin:$PATH; pnpm store path"
	for _, setUp := range []string{
		"echo {} > package.json",
		"mkdir -p ~/.config/pnpm; echo 'storeDir: ~/elsewhere' > ~/.config/pnpm/config.yaml",
		"echo 'storeDir: own' > pnpm-workspace.yaml",
	} {
		assert.Equal(t, w.sh(setUp+"; "+show), w.job("--preset auto", show), setUp)
	}
}

func TestNpmIsToldNotToLookForUpdates(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const show = `echo "$npm_config_update_notifier"`
	assert.Equal(t, "\n", w.job("", show))
	assert.Equal(t, "false\n", w.job("--preset node", show))
}
