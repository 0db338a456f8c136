package runstore

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

func TestAllTellsLiveNamedAndUnreadableRunsApart(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	create := func(folder string) *audit.Writer {
		w, err := audit.Create(folder, audit.Header{Dir: "/work"})
		require.NoError(t, err)
		return w
	}
	ruined, named, live := create(""), create(t.TempDir()), create("")
	defer live.Discard()
	require.NoError(t, ruined.Close())
	require.NoError(t, named.Close())
	require.NoError(t, os.WriteFile(filepath.Join(ruined.Folder(), audit.LogName), []byte("ruined"), 0o600))

	all, err := All()
	require.NoError(t, err)
	require.Len(t, all, 3)
	for i, w := range []*audit.Writer{ruined, named, live} {
		log, err := os.Stat(filepath.Join(w.Folder(), audit.LogName))
		require.NoError(t, err)
		assert.Equal(t, w.Header().ID, all[i].ID)
		assert.Equal(t, w == named, all[i].Named)
		assert.Equal(t, w == live, all[i].Live)
		assert.Equal(t, log.Size(), all[i].Bytes)
		assert.Equal(t, log.ModTime(), all[i].Written)
	}
}

func TestBeyond(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	named := &Run{Written: day(1), Bytes: 1000, Named: true}
	live := &Run{Written: day(2), Bytes: 10, Run: audit.Run{Live: true}}
	old := &Run{Written: day(3), Bytes: 10}
	middle := &Run{Written: day(4), Bytes: 10}
	young := &Run{Written: day(5), Bytes: 10}
	for name, c := range map[string]struct {
		limits Limits
		want   []*Run
	}{
		"no limits":                       {Limits{}, nil},
		"by age":                          {Limits{Since: day(4)}, []*Run{old}},
		"a named run takes up no room":    {Limits{Bytes: 40}, nil},
		"a live run takes up room":        {Limits{Bytes: 39}, []*Run{old}},
		"what is too old makes room too":  {Limits{Since: day(4), Bytes: 20}, []*Run{old, middle}},
		"live and named runs always stay": {Limits{Since: day(9), Bytes: 1}, []*Run{old, middle, young}},
	} {
		assert.Equal(t, c.want, c.limits.Beyond([]*Run{named, live, old, middle, young}), name)
	}
}
