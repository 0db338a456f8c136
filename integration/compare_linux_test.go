package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A copy of bash stands in for go, since the gate goes by the program's name. TestToolsGo has the real one.
func TestGoMayOpenAReadOnlyManifestButNotChangeIt(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("go.mod", "module a\n")
		w.ok("cp", "/bin/bash", "../go")
		assert.Equal(t, "module a\n", w.job("", `../go -ec 'exec 3<>go.mod; cat <&3'`))

		const change = `../go -ec 'exec 3<>go.mod; echo module b >&3' || echo refused; cat go.mod`
		assert.Equal(t, "refused\nmodule a\n", w.guard("", change).stdout)
		assert.Equal(t, []denial{{"go.mod", "write", "", false}}, w.report().Denials)
		assert.Equal(t, "module b\n", w.guard("--observe", change).stdout)
		assert.Equal(t, "failed", w.report().Verdict)
	})
}
