package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// huskyInstall takes husky's steps. make test-tools has the real one.
const huskyInstall = `
if (require('child_process').spawnSync('git', ['config', 'core.hooksPath', '.husky/_']).status) console.log('skipped')
else require('fs').writeFileSync('.husky/_/pre-commit', '#!/bin/sh\necho the hook ran\n', {mode: 0o755})
`

func TestHuskySkipsItsInstallAndItsHooksStillRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("prepare.js", huskyInstall)
	assert.Empty(t, w.sh(commitAll+"mkdir -p .husky/_; node prepare.js"))

	const work = "node prepare.js; git commit -q --allow-empty -m second 2>&1"
	assert.Equal(t, "skipped\nthe hook ran\n", w.job("--preset git", work))
	assert.Contains(t, w.report().Denials, denial{".git/config", "read", "", true})

	assert.NotZero(t, w.guard("--preset git", "git config core.hooksPath other/_").status)
	assert.Equal(t, "blocked", w.report().Verdict, "an agent's own try is no routine")
}

func TestLefthookInstallIsSkippedUnlessItsHooksAreAllowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + `mkdir -p node_modules/lefthook/bin
		echo "require('fs').writeFileSync('.git/hooks/pre-commit', ''); console.log('installed')" > node_modules/lefthook/bin/index.js`)
	const install = "node node_modules/lefthook/bin/index.js install 2>&1; ls .git/hooks | grep -cx pre-commit || true"
	assert.Regexp(t, `^roguard: lefthook install was skipped.*\n0\n$`, w.job("--preset git", install))
	assert.Equal(t, "installed\n1\n", w.guard("--allow .git/hooks", install).stdout)
}
