package patch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/record/recordtest"
	"github.com/roguard/roguard/policy"
)

func TestCrashedRunShowsNoSecretOfItsOwnHome(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	home := t.TempDir()
	run := recordtest.StartWith(t, t.TempDir(), policy.Options{
		Home: home, Roots: []policy.Root{{Path: home}}, DenyRead: []string{"~/tax/return"},
	})
	inHome := run.Roots[1]
	inHome.Mkdir("tax")
	inHome.Mkdir(".kube")
	run.Crash()
	for _, name := range []string{"tax/notes", "tax/return", ".kube/config"} {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte("made up: "+name+"\n"), 0o600))
	}

	loaded := inHome.Load()
	var text strings.Builder
	for file, err := range (Source{loaded, home, maxSize}).Files(loaded.Entries) {
		require.NoError(t, err)
		text.WriteString(file.Patch)
	}
	assert.Contains(t, text.String(), "+made up: tax/notes\n")
	assert.NotRegexp(t, "made up: (tax/return|.kube)", text.String())
}

func TestCrashedRunOpensWithoutAFurtherRoot(t *testing.T) {
	further := t.TempDir()
	run := recordtest.Start(t, t.TempDir(), further)
	run.Write("a", "new\n")
	run.Roots[1].Write("b", "new\n")
	run.Crash()
	require.NoError(t, os.RemoveAll(further))
	assert.True(t, run.Load().At("a").Changed())
	assert.False(t, run.Roots[1].Load().At("b").Changed())
}
