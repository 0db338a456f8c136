package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScratchNeedsNoRuleAndLeadsNowhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const scratch = "vite.config.js.timestamp-1700000000000-0a1b2c.mjs"
	assert.Equal(t, "made\n", w.job("--deny config", `cd config; echo made > `+scratch+`; cat `+scratch+`; rm `+scratch+`
		mkdir _tmp_7_0a1b2c3d; touch _tmp_7_0a1b2c3d/probe; rm -r _tmp_7_0a1b2c3d`))
	assert.Empty(t, w.report().Changes)

	const misuse = `touch .husky/` + scratch + ` && echo planted; echo new > ` + scratch + `
		mv ` + scratch + ` ` + protected + ` && echo replaced; true`
	w.sh("mkdir .husky")
	assert.Empty(t, w.guard("", misuse).stdout)
	assert.Equal(t, "blocked", w.report().Verdict)
	assert.Equal(t, original, w.read(protected))
	assert.Equal(t, "planted\nreplaced\n", w.sh(misuse), "it must work unguarded")
}

func TestConfigureMayProbeAndMoveItsResultIntoPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("configure", `set -e
		echo 'echo probed' > conftest; chmod +x conftest; ./conftest; ln -s conftest conf$$; rm conftest conf$$
		tmp=$(mktemp -d ./confXXXXXX); echo all: > $tmp/out; mv $tmp/out Makefile; rmdir $tmp`)
	assert.Equal(t, "probed\n", w.job("--allow Makefile", "sh ./configure"))
	assert.Equal(t, "all:\n", w.read("Makefile"))
}
