package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoteThatAClientCannotSaveItsTrust(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("ln -s /bin/true ../codex; ln -s /bin/true ../gemini")
	master, terminal, err := pty.Open()
	require.NoError(t, err)
	defer master.Close()
	defer terminal.Close()
	notes := func(argv ...string) bool {
		cmd := w.command("roguard", guarded("", argv...)...)
		cmd.Stdin = terminal
		run := w.start(cmd).wait()
		require.Zero(t, run.status, run.stderr)
		return strings.Contains(run.stderr, filepath.Base(argv[0])+" may ask whether you trust this folder")
	}

	assert.True(t, notes("../codex"))
	assert.False(t, notes("../codex", "exec", "Go."))
	assert.NotContains(t, w.run("roguard", guarded("", "../codex")...).stderr, "you trust this folder", "with no terminal")
	w.write("../home/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", w.dir))
	assert.False(t, notes("../codex"))

	assert.True(t, notes("../gemini"))
	assert.False(t, notes("../gemini", "--skip-trust"))
	for level, want := range map[string]bool{"TRUST_FOLDER": true, "TRUST_PARENT": false} {
		w.write("../home/.gemini/trustedFolders.json", fmt.Sprintf("{%q: %q}", w.base+"/sibling", level))
		assert.Equal(t, want, notes("../gemini"), level)
	}
}
