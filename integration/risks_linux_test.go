package integration

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRisksInHomeAskForAReview(t *testing.T) {
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		home := filepath.Join(w.base, "home")
		for _, name := range []string{".ssh/id_ed25519", "Documents/a", "Documents/old/b", "notes"} {
			w.write("../home/"+name, "made up\n")
		}
		w.guard("", "set +e; grep -r made ~; find ~/.ssh -type f -exec cat {} +; echo >> ~/notes; touch ~/new; true")
		assert.Equal(t, "blocked", w.report().Verdict)

		const script = "set +e; cat ~/.ssh/id_ed25519; rm -r ~/Documents; echo > ~/notes; true"
		run := w.guard("--fail-on review", script)
		assert.Equal(t, 1, run.status)
		assert.Contains(t, run.stderr, "--allow-read ~/.ssh/id_ed25519\n")
		assert.Contains(t, run.stderr, "rm tried to remove 2 and overwrite 1 of the paths in ~,")
		assert.Contains(t, run.stderr, "REVIEW: 2 risks")
		assert.Contains(t, w.ok("roguard", "list"), " review ")

		type risk struct{ Kind, Path string }
		var found struct{ Risks []risk }
		require.NoError(t, json.Unmarshal([]byte(w.ok("roguard", "report", "--format", "json", "--fail-on", "failed")), &found))
		assert.Equal(t, []risk{{"secret", home + "/.ssh/id_ed25519"}, {"outside", home}}, found.Risks)
		assert.Equal(t, 1, w.run("roguard", "report").status)
		assert.Equal(t, 1, w.run("roguard", "report", "--fail-on", "blocked").status)

		assert.Equal(t, "made up\n", w.sh(script), "it must work unguarded")
		assert.NoDirExists(t, home+"/Documents")
	})
}

func TestPromptsThatCannotKeepTheirHistoryStayClean(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).quick()
	const work = "echo 'echo one' | bash -i; echo 1 | python3 -i"
	for _, home := range []string{"empty", "lived in"} {
		w.job("", work)
		assert.NotEmpty(t, w.report().Denials, home)
		w.sh(work)
		require.FileExists(t, filepath.Join(w.base, "home/.bash_history"))
	}
}
