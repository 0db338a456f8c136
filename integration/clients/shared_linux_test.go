package clients

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/integration/clients/model"
)

// There a client may read only what lay beside the hidden files at the start, and what it makes in writable paths.
func TestClaudeWorksInTheSharedTierBesideAHiddenKey(t *testing.T) {
	w := newWorld(t, claude)
	w.write(w.inHome(".ssh/id_ed25519"), "made-up\n")
	w.write(w.inHome(".ssh/id_ed25519.pub"), "public\n")
	// The tests' user has no account, which fusermount3 wants. Root of a namespace mounts without it.
	guard := strings.Fields("unshare -Urm roguard run --tier shared --allow src --")
	w.env = append(w.env, "IS_SANDBOX=1")
	o := w.play(guard, []model.Step{w.shell("cat ~/.ssh/* > src/read; true"), w.save("src/new", "new\n")})
	assert.Equal(t, "public\n", w.read("src/read"))
	assert.ElementsMatch(t, []string{"created src/new", "created src/read"}, o.report.changed())
	assert.Equal(t, "blocked", o.report.Verdict, o.output)
	assert.Contains(t, o.output, "add --allow-read ~/.ssh/id_ed25519\n")
}
