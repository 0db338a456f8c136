package audit

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecondPassChecksWhatTheFirstDidNot(t *testing.T) {
	w := create(t, "", "/work")
	spoil := func(name string) {
		require.NoError(t, os.WriteFile(filepath.Join(w.Folder(), name), []byte("spoilt\n"), 0o600))
	}
	again := func(run Run) Run {
		run, err := run.Events(nil)
		require.NoError(t, err)
		return run
	}
	require.NoError(t, w.Store("old", strings.NewReader("a")))
	first, _ := events(t, w.Folder())
	assert.Equal(t, first, again(first))

	spoil("old")
	require.NoError(t, w.Store("new", strings.NewReader("b")))
	assert.Nil(t, again(first).Damage, "a checked file is not read again")
	assert.Equal(t, []string{"old", "new"}, again(first).Files)

	spoil("new")
	assert.Equal(t, "new", again(first).Damage.File)
	assert.Equal(t, "new", again(again(first)).Damage.File, "damage is not forgotten")

	require.NoError(t, w.writeNow(kindFile, &rareFields{Name: "old"}))
	assert.Equal(t, "old", again(first).Damage.File, "the log now gives another hash")

	spoil(LogName)
	assert.Equal(t, LogName, again(first).Damage.File)
}

func TestAProcessIsReadBackWhole(t *testing.T) {
	want := Process{
		PID: 7, SID: 5, Exe: "/bin/sh", Argv: []string{"sh", "caf\xe9"}, Call: "call-1",
		Conversation: "talk-1", Homes: []string{"/a", "/b"}, Outsider: true, Parent: &Process{PID: 5},
	}
	w := create(t, "", "/work")
	require.NoError(t, w.Record(&Event{Op: OpRead, Path: "a", Decision: Allow, Process: new(want)}))
	require.NoError(t, w.Flush())
	_, all := events(t, w.Folder())
	require.Len(t, all, 1)
	want.Parent = &Process{PID: 5} // the writer has marked the other
	assert.Equal(t, &want, all[0].Process)
}

// hung logs three changes whose results come late or never, among many reads.
func hung(t *testing.T, reads int) *Writer {
	t.Helper()
	w := create(t, "", "/work")
	var seqs []uint64
	for _, name := range []string{"fails", "hangs", "works"} {
		e := Event{Op: OpCreate, Path: name, Change: true, Decision: Allow}
		require.NoError(t, w.Record(&e))
		seqs = append(seqs, e.Seq)
	}
	for i := range reads {
		require.NoError(t, w.Record(&Event{Op: OpRead, Path: strconv.Itoa(i), Decision: Allow}))
	}
	require.NoError(t, errors.Join(w.Result(seqs[2], nil), w.Result(seqs[0], syscall.EIO), w.Flush()))
	return w
}

func TestLateResultsAreFound(t *testing.T) {
	for _, reads := range []int{maxWaiting - 3, maxWaiting - 2, maxWaiting, 2 * maxWaiting} {
		run, all := events(t, hung(t, reads).Folder())
		require.Nil(t, run.Damage)
		require.Len(t, all, 3+reads)
		assert.Equal(t, []string{"EIO", "", ""}, []string{all[0].Error, all[1].Error, all[2].Error})
		assert.Equal(t, []bool{false, true, false}, []bool{all[0].Unconfirmed, all[1].Unconfirmed, all[2].Unconfirmed})
		for i, e := range all {
			require.EqualValues(t, i+2, e.Seq)
		}
	}
}

func TestQueueStaysShortWithoutResults(t *testing.T) {
	delivered := 0
	q := newParser(func(Event) error { delivered++; return nil }).queue
	q.late = func() (results, error) { return nil, nil }
	for seq := range uint64(5 * maxWaiting) {
		q.add(Event{Seq: seq, Change: true})
		require.NoError(t, q.deliver(false))
	}
	assert.Equal(t, 4*maxWaiting, delivered)
	assert.LessOrEqual(t, len(q.events), 2*maxWaiting)
	assert.Len(t, q.unconfirmed, maxWaiting)
}

func TestCallbackErrorEndsALongRead(t *testing.T) {
	_, err := Read(hung(t, 2*maxWaiting).Folder(), func(Event) error { return errClosed })
	require.ErrorIs(t, err, errClosed)
}
