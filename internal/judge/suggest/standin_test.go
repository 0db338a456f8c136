package suggest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func TestWhatAutoRefusesHasAFlag(t *testing.T) {
	config, dir := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", config)
	for _, file := range []string{config + "/git/ignore", dir + "/notes", dir + "/web/package.json"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte("notes"), 0o644))
	}
	p := mustLoad(t, dir, policy.Options{Presets: []string{"auto"}})
	adviser, err := NewAdviser(audit.Run{Folder: t.TempDir(), Header: headerOf(p)})
	require.NoError(t, err)
	for _, name := range []string{"notes", "yarn.lock"} {
		assert.Equal(t, "--allow "+name, adviser.Flags(new(request(p, audit.OpWrite, name))))
	}
}
