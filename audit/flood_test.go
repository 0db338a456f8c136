package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func refusal(path string, by *Process) *Event {
	return &Event{Op: OpWrite, Path: path, Decision: Deny, Process: by}
}

func sizeOf(t *testing.T, w *Writer) int64 {
	t.Helper()
	info, err := os.Stat(filepath.Join(w.Folder(), LogName))
	require.NoError(t, err)
	return info.Size()
}

func sealed(t *testing.T, w *Writer) (Run, []Event) {
	t.Helper()
	_, err := w.Seal(nil)
	require.NoError(t, err)
	run, all := events(t, w.Folder())
	require.Nil(t, run.Damage)
	return run, all
}

func TestAMillionRefusalsAreCountedExactly(t *testing.T) {
	w := create(t, "", "/work")
	callers, names := []*Process{{PID: 1}, {PID: 2}}, []string{"a", "b", "c", "d", "e"}
	for i := range 1_000_000 {
		if err := w.Record(refusal(names[i%5], callers[i%2])); err != nil {
			require.NoError(t, err)
		}
	}
	_, all := sealed(t, w)
	counts := map[string]int{}
	for _, e := range all {
		counts[fmt.Sprint(e.Path, e.Process.PID)] += 1 + e.Repeats
		assert.True(t, e.Repeats == 0 || !e.Last.Before(e.Time))
	}
	assert.Len(t, counts, 10)
	for key, count := range counts {
		assert.Equal(t, 100_000, count, key)
	}
	assert.Less(t, sizeOf(t, w), int64(1<<20))
}

func TestFloodIsCoalescedBesideManyOtherRequests(t *testing.T) {
	w := create(t, "", "/work")
	const others = 3 * maxRecent
	for i := range others {
		require.NoError(t, w.Record(&Event{Op: OpRead, Path: fmt.Sprint(i), Decision: Allow}))
		require.NoError(t, w.Record(refusal("a", nil)))
	}
	w.mu.Lock()
	assert.LessOrEqual(t, len(w.coalescer.recent), maxRecent)
	w.mu.Unlock()
	_, all := sealed(t, w)
	var total int
	for _, e := range all {
		total += 1 + e.Repeats
	}
	assert.Equal(t, 2*others, total)
	assert.Less(t, len(all), others+others/10)
}

func TestCountReachesAFollowerUnprompted(t *testing.T) {
	w := create(t, "", "/work")
	require.NoError(t, w.Record(refusal("a", nil)))
	_, all := events(t, w.Folder())
	require.Len(t, all, 1, "the first is in the file before it is answered")
	for range 99 {
		require.NoError(t, w.Record(refusal("a", nil)))
	}
	var total int
	_, err := Follow(t.Context(), w.Folder(), func(e Event) (err error) {
		if total += 1 + e.Repeats; total >= 100 {
			_, err = w.Seal(nil)
		}
		return err
	})
	require.NoError(t, err)
	assert.Equal(t, 100, total)
}

func TestChangesAreNeverCoalescedAndKeepTheirPlace(t *testing.T) {
	w := create(t, "", "/work")
	for range 50 {
		require.NoError(t, w.Record(&Event{Op: OpRead, Path: "a", Decision: Allow}))
	}
	for _, decision := range []Decision{Allow, WouldDeny} {
		for range 50 {
			e := Event{Op: OpWrite, Path: "a", Change: true, Decision: decision}
			require.NoError(t, w.Record(&e))
			require.NoError(t, w.Result(e.Seq, nil))
		}
	}
	_, all := sealed(t, w)
	require.Greater(t, len(all), 100)
	for _, e := range all[len(all)-100:] {
		require.True(t, e.Changed() && e.Repeats == 0, "%+v", e)
	}
}

func TestRequestsThatDifferInAnyFieldAreNotCoalesced(t *testing.T) {
	notTheRequests := map[string]bool{
		"Seq": true, "Time": true, "Repeats": true, "Last": true, "Error": true, "Unconfirmed": true,
	}
	w := create(t, "", "/work")
	for field := range reflect.TypeFor[Event]().Fields() {
		if notTheRequests[field.Name] {
			continue
		}
		usual, other := refusal("a", nil), refusal("a", nil)
		switch value := reflect.ValueOf(other).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.String:
			value.SetString("x")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Uint64:
			value.SetUint(1)
		case reflect.Slice:
			value.Set(reflect.ValueOf([]string{"x"}))
		case reflect.Struct:
			value.Set(reflect.ValueOf(Rule{Kind: RuleDeny, Pattern: "x"}))
		default:
			value.Set(reflect.New(field.Type.Elem()))
		}
		for range coalesceAfter {
			require.NoError(t, w.Record(usual))
		}
		require.NoError(t, w.Record(other))
		assert.NotEqual(t, usual.Seq, other.Seq, field.Name)
	}
}

func TestPastTheCap(t *testing.T) {
	const limit = 16 << 10
	w, err := Create("", Header{Dir: "/work", MaxLog: limit})
	require.NoError(t, err)
	var reads, refusals, changes, full int
	for i := range 20_000 {
		by := &Process{PID: i}
		require.NoError(t, w.Record(&Event{Op: OpRead, Path: "a", Decision: Allow, Process: by}))
		require.NoError(t, w.Record(refusal("a", by)))
		change := Event{Op: OpCreate, Path: "b", Change: true, Decision: Allow, Process: by}
		if err := w.Record(&change); err == nil {
			require.Zero(t, full, "a full log stays full")
			require.NoError(t, w.Result(change.Seq, nil))
		} else {
			require.ErrorIs(t, err, ErrFull)
			full++
		}
	}
	run, all := sealed(t, w)
	for _, e := range all {
		*map[Op]*int{OpRead: &reads, OpWrite: &refusals, OpCreate: &changes}[e.Op]++
	}
	assert.Equal(t, &Overflow{Reads: 20_000 - reads, Refused: 20_000 - refusals + full, Full: true}, run.Overflow)
	assert.Equal(t, 20_000-full, changes)
	assert.Greater(t, changes, reads+10, "changes go on between the two limits")
	assert.InDelta(t, 2*limit, sizeOf(t, w), 4<<10)
	require.Len(t, run.LaterWarnings, 2)
	assert.Contains(t, run.LaterWarnings[0], "its cap of 16 KiB")
}

func TestReplacedLog(t *testing.T) {
	forge := func(w *Writer) []byte {
		run, err := newRunFolder(t.TempDir(), "/work")
		require.NoError(t, err)
		forger, err := start(run, w.Header(), w.now)
		require.NoError(t, err)
		forged, _ := sealed(t, forger)
		log, err := os.ReadFile(filepath.Join(forged.Folder, LogName))
		require.NoError(t, err)
		return log
	}
	replace := func(w *Writer, content []byte) {
		name := filepath.Join(w.Folder(), LogName)
		require.NoError(t, os.Remove(name))
		require.NoError(t, os.WriteFile(name, content, 0o600))
	}

	w := create(t, "", "/work")
	replace(w, forge(w))
	_, err := w.Seal(nil)
	require.NoError(t, err)
	run, _ := events(t, w.Folder())
	require.NotNil(t, run.Damage)
	assert.Contains(t, run.Damage.String(), "appended after the seal")

	w = create(t, "", "/work")
	others := forge(create(t, "", "/work"))
	replace(w, others)
	_, err = w.Seal(nil)
	require.NoError(t, err)
	run, _ = events(t, w.Folder())
	assert.Nil(t, run.Damage, "another run's log is left alone")
}
