package scan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

// topNames is how many names a rig has in its root.
const topNames = 3

// newLateRig returns a rig of which no more than most names have been noted. The rest waits for the test to run it.
func newLateRig(t *testing.T, most int, further ...string) (*rig, *lateScan) {
	t.Helper()
	r, rules := plant(t, further...)
	var err error
	r.Tracker, err = open(rules, nil)
	require.NoError(t, err)
	t.Cleanup(r.tree.Close)
	rest := r.noteTop(most)
	require.NotEmpty(t, rest.todo)
	r.hurry = rest.spareHalf()
	return r, rest
}

func TestChangesAheadOfTheFirstScanAreFound(t *testing.T) {
	type found = map[string]audit.Difference
	const modified, unknown = audit.Modified, audit.Unknown
	for _, c := range []struct {
		ahead, after string
		want         found
	}{
		{"!chmod a", "append dir/c; remove dir/d/e", found{"a": audit.Metadata}},
		{"!append dir/c", "append a", found{"dir/c": modified}},
		{"!chmod dir/d/e", "append a", found{"dir/d/e": modified}},
		{"!append b", "append b", found{"b": modified, "dir/b2": modified}},
		{"!create dir/new", "append a", found{"dir": unknown, "dir/new": modified}},
		{"!remove dir/d/e", "append a", found{"dir/d": unknown}},
		{"!chmod dir/d", "append a", found{"dir/d": unknown}},
		{"!rename dir to", "append a", found{
			"dir": unknown, "to": audit.Created, "to/c": audit.Created, "to/b2": audit.Created,
			"to/d": audit.Created, "to/d/e": audit.Created,
		}},

		// Nothing that comes later covers them up.
		{"!append dir/c", "append dir/c", found{"dir/c": modified}},
		{"!append dir/c", "remove dir/c", found{"dir/c": modified}},
		{"!append dir/c", "rename dir to", found{"to/c": modified}},
		{"!remove dir/c", "create dir/c", found{"dir": unknown}},
		{"!remove dir/d/e", "remove dir/d", found{"dir/d": unknown}},
		{"!remove dir/d/e", "!remove dir/d", found{"dir/d": unknown}},
	} {
		t.Run(c.ahead+", "+c.after, func(t *testing.T) {
			t.Parallel()
			r, rest := newLateRig(t, topNames, "mkdir dir/d", "create dir/d/e")
			r.play(c.ahead)
			rest.run()
			r.play(c.after)
			assert.Equal(t, c.want, r.findings())
			for _, u := range r.Compare().Unguarded {
				assert.Equal(t, u.Kind == unknown, u.Protected, u.Path)
			}
		})
	}
}

// Neither the folder that takes the place of dir/d nor its file gets a new ctime.
func TestASwapAboveAFolderThatIsYetToBeNotedIsFound(t *testing.T) {
	r, rest := newLateRig(t, 8, "mkdir dir/d", "create dir/d/e", "mkdir z", "mkdir z/d", "create z/d/e")
	require.Equal(t, "dir/d", rest.todo[0].path)
	r.play("!rename dir aside; !rename z dir")
	rest.run()
	assert.Equal(t, audit.Unknown, r.findings()["dir/d"])
}

func TestAChangeAheadOfTheFirstScanIsEchoedAndKnownToTheJournal(t *testing.T) {
	r, rest := newLateRig(t, topNames)
	r.play("!append dir/c; !mkdir dir/new")
	rest.run()
	for name, want := range map[string]bool{"dir/c": true, "dir/new": true, "dir/b2": false} {
		_, _, differs := r.Surprise(name)
		assert.Equal(t, want, differs, name)
	}
	r.play("append dir/c; append dir/b2")
	stat, err := r.tree.Stat("dir/c")
	require.NoError(t, err)
	assert.True(t, r.TakeEdited(&stat))
	r.Compare()
	assert.True(t, r.ChangedOutside("dir/c"))
	assert.False(t, r.ChangedOutside("dir/b2"))
}

func TestAChangeWaitsForTheFirstScan(t *testing.T) {
	r, rest := newLateRig(t, 0)
	hurry := r.hurry
	waits := make(chan struct{}, 1)
	r.hurry = func() { waits <- struct{}{} }
	done := make(chan error)
	go func() { done <- r.gated("remove dir/c") }()
	select {
	case <-waits:
	case <-done:
		t.Fatal("the change went ahead")
	}
	r.hurry = hurry
	rest.run()
	require.NoError(t, <-done)
	assert.Empty(t, r.findings())
}

func TestAClockThatIsSetBackCastsDoubtOnTheWholeTree(t *testing.T) {
	r, rest := newLateRig(t, topNames)
	rest.since += int64(time.Hour)
	r.play("!append dir/c")
	rest.run()
	assert.Equal(t, map[string]audit.Difference{".": audit.Unknown}, r.findings())
}

// A tracker that had noted the whole tree first says what there is to find. The late scan runs at some step, at times
// beside the next ones.
func TestRandomChangesAheadOfTheFirstScanAreAllFound(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			r, rest := newLateRig(t, []int{0, topNames, 6}[seed%3], "mkdir dir/d", "create dir/d/e")
			first, err := Start(r.rules)
			require.NoError(t, err)
			defer first.Close()
			steps := 1 + random.IntN(4)
			scanAt := 1 + random.IntN(steps)
			for done := 0; done < steps; {
				if r.outside(randomStep(random)) != nil {
					continue
				}
				if done++; done == scanAt && seed%2 == 0 {
					rest.run()
				} else if done == scanAt {
					go rest.run()
				}
			}
			late := r.Compare()
			for _, want := range first.Compare().Unguarded {
				assert.True(t, late.MayHaveChanged(want.Path), "%v is not in %v", want, late.Unguarded)
			}
		})
	}
}

func TestOnlyALargeTreeIsNotedBesideTheCommand(t *testing.T) {
	r, rules := plant(t)
	small, err := Start(rules)
	require.NoError(t, err)
	defer small.Close()
	select {
	case <-small.noted:
	default:
		t.Error("the scan of a small tree goes on")
	}

	for i := range headStart {
		require.NoError(t, os.Link(filepath.Join(r.dir, "a"), filepath.Join(r.dir, "dir", fmt.Sprint(i))))
	}
	r.Tracker, err = Start(rules)
	require.NoError(t, err)
	defer r.Close()
	r.play("!append dir/c; append b; create dir/new")
	assert.Equal(t, map[string]audit.Difference{"dir/c": audit.Modified}, r.findings())
}

func TestOutlineKeepsToWhatIsWantedAndFits(t *testing.T) {
	r, rest := newLateRig(t, topNames, "mkdir dir/d", "create dir/d/e", "mkdir dir/bulk", "mkdir dir/bulk/f")
	isWanted := func(folder string) bool { return folder != "dir/bulk" }
	givenUp := make(chan struct{})
	close(givenUp)
	folders, _ := r.Outline(givenUp, isWanted, 100)
	assert.Empty(t, folders)

	rest.run()
	folders, names := r.Outline(nil, isWanted, 100)
	assert.Equal(t, []string{".", "dir", "dir/d"}, folders)
	assert.Equal(t, 8, names)
	folders, _ = r.Outline(nil, isWanted, 7)
	assert.Equal(t, []string{".", "dir"}, folders)
}
