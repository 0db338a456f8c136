package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func create(t *testing.T, folder, dir string) *Writer {
	t.Helper()
	w, err := Create(folder, Header{Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func TestChangeIsInTheFileBeforeRecordReturns(t *testing.T) {
	w := create(t, "", "/work")
	require.NoError(t, w.Record(&Event{Op: OpCreate, Path: "a", Change: true, Decision: Allow}))

	run, all := events(t, w.Folder())
	assert.True(t, run.Live)
	assert.Nil(t, run.Damage)
	require.Len(t, all, 1)
	assert.True(t, all[0].Unconfirmed && all[0].Changed(), "without a result it may have landed")

	require.NoError(t, w.Close())
	run, _ = events(t, w.Folder())
	assert.False(t, run.Live)
	assert.Contains(t, run.Damage.String(), "line 3: the seal is missing")
}

func TestBatchedReadReachesAFollowerUnprompted(t *testing.T) {
	w := create(t, "", "/work")
	require.NoError(t, w.Record(&Event{Op: OpRead, Path: "a", Decision: Allow}))
	run, err := Follow(t.Context(), w.Folder(), func(Event) error {
		_, err := w.Seal(nil)
		return err
	})
	require.NoError(t, err)
	assert.Len(t, run.Seal, 64)
}

func TestReadingWhileOthersWrite(t *testing.T) {
	const writers, each = 4, 300
	w := create(t, "", "/work")
	var busy sync.WaitGroup
	for range writers {
		busy.Go(func() {
			process := &Process{PID: 1}
			for i := range each {
				e := Event{Op: OpCreate, Path: fmt.Sprint(i), Change: true, Decision: Allow, Process: process}
				assert.NoError(t, w.Record(&e))
				assert.NoError(t, w.Result(e.Seq, nil))
			}
		})
	}
	go func() {
		busy.Wait()
		_, err := w.Seal(nil)
		assert.NoError(t, err)
	}()
	for {
		run, all := events(t, w.Folder())
		require.Nil(t, run.Damage)
		if !run.Live {
			require.Len(t, all, writers*each)
			for i, e := range all {
				require.False(t, e.Unconfirmed)
				require.True(t, i == 0 || all[i-1].Seq < e.Seq)
			}
			return
		}
	}
}

func TestFailureToWriteIsFinal(t *testing.T) {
	w := create(t, "", "/work")
	working := w.file
	broken, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer broken.Close()

	w.file = broken
	require.ErrorContains(t, w.Record(&Event{Op: OpCreate, Path: "a", Decision: Allow}), "cannot write the log")
	w.file = working
	require.Error(t, w.Record(&Event{Op: OpRead, Path: "a", Decision: Allow}))
	_, err = w.Seal(nil)
	require.Error(t, err)
}

func TestRunFolderRules(t *testing.T) {
	dir, used := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(used, "mine"), nil, 0o600))
	require.NoError(t, os.Symlink(dir, filepath.Join(used, "link")))
	for folder, want := range map[string]string{
		used:                               "is not empty",
		dir:                                "inside the guarded folder",
		filepath.Join(used, "link/new/er"): "inside the guarded folder",
		filepath.Join(used, "mine"):        "cannot write the run folder",
	} {
		_, err := Create(folder, Header{Dir: dir})
		require.ErrorContains(t, err, want, folder)
	}
	assert.FileExists(t, filepath.Join(used, "mine"))
	assert.NoDirExists(t, filepath.Join(dir, "new"))

	info, err := os.Stat(create(t, "", dir).Folder())
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestFind(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "sub"), 0o755))
	t.Chdir(filepath.Join(dir, "sub"))
	find := func(run string) string {
		folder, err := Find(run)
		if err != nil {
			return err.Error()
		}
		return folder
	}
	assert.Contains(t, find(""), "no run has guarded")

	older, newer := create(t, "", dir), create(t, t.TempDir(), dir)
	create(t, "", "/elsewhere")
	create(t, "", dir).Discard()
	assert.Equal(t, newer.Folder(), find(""))
	assert.Equal(t, older.Folder(), find(older.Header().ID[:30]))
	assert.Equal(t, newer.Folder(), find(newer.Header().ID))
	assert.Equal(t, newer.Folder(), find(newer.Folder()))
	assert.Contains(t, find("0"), "3 runs")
	assert.Contains(t, find(dir), "holds no audit.jsonl")

	require.NoError(t, os.WriteFile(filepath.Join(newer.Folder(), LogName), []byte("ruined"), 0o600))
	assert.Equal(t, newer.Folder(), find(""), "a damaged run must not be passed over")

	require.NoError(t, os.RemoveAll(newer.Folder()))
	create(t, newer.Folder(), "/elsewhere")
	assert.Equal(t, older.Folder(), find(""), "the folder is now another project's run")
}
