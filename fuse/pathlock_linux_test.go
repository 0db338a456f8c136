package fuse

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// dying is the interrupt of a caller that has been killed. Its request gets EINTR if, and only if, it has to wait.
var dying = func() interrupt {
	signal := make(chan struct{})
	close(signal)
	return signal
}()

// hold stands for a slow request.
func (r *rig) hold(path string, mode pathMode) (release func()) {
	r.t.Helper()
	h := &holder{interrupt: dying, locks: []pathLock{{node: r.nodes.root, name: path, mode: mode}}}
	require.NoError(r.t, r.paths.acquire(h))
	release = sync.OnceFunc(func() { r.paths.release(h) })
	r.t.Cleanup(release)
	return release
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755))
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o644))
}

func TestARequestWaitsOnlyForRelatedOnes(t *testing.T) {
	type header = gofuse.InHeader
	open := func(flags uint32) func(*rig, header, header) gofuse.Status {
		return func(r *rig, _, file header) gofuse.Status {
			return r.Open(dying, &gofuse.OpenIn{InHeader: file, Flags: flags}, &gofuse.OpenOut{})
		}
	}
	slow := []pathLock{
		{name: "folder/x", mode: toUse}, {name: "folder/x", mode: toChange}, {name: "folder/x", mode: toRename},
		{name: "folder", mode: toChange}, {name: "folder", mode: toRename},
		{name: "folder/xx", mode: toRename}, {name: "fold", mode: toRename}, {name: "file", mode: toChange},
	}
	for name, c := range map[string]struct {
		// waits has a mark for each of the slow requests that it waits for.
		waits string
		drive func(r *rig, folder, file header) gofuse.Status
	}{
		"read":     {"..x.x...", open(unix.O_RDONLY)},
		"truncate": {".xx.x...", open(unix.O_WRONLY | unix.O_TRUNC)},
		"unlink":   {"xxx.x...", func(r *rig, folder, _ header) gofuse.Status { return r.Unlink(dying, &folder, "x") }},
		"mkdir": {"....x...", func(r *rig, folder, _ header) gofuse.Status {
			return r.Mkdir(dying, &gofuse.MkdirIn{InHeader: folder, Mode: 0o755}, "new", &gofuse.EntryOut{})
		}},
		"list": {"..x.xx..", func(r *rig, folder, _ header) gofuse.Status {
			return r.ReadDir(dying, &gofuse.ReadIn{InHeader: folder}, gofuse.NewDirEntryList(make([]byte, 512), 0))
		}},
		"link": {"xxx.x...", func(r *rig, _, file header) gofuse.Status {
			return r.Link(dying, &gofuse.LinkIn{InHeader: r.on("."), Oldnodeid: file.NodeId}, "new", &gofuse.EntryOut{})
		}},
		"rename onto file": {"xxx.x..x", func(r *rig, folder, _ header) gofuse.Status {
			return r.Rename(dying, &gofuse.RenameIn{InHeader: folder, Newdir: gofuse.FUSE_ROOT_ID}, "x", "file")
		}},
		"rename the folder": {"xxxxxx..", func(r *rig, _, _ header) gofuse.Status {
			return r.Rename(dying, &gofuse.RenameIn{InHeader: r.on("."), Newdir: gofuse.FUSE_ROOT_ID}, "folder", "new")
		}},
	} {
		for i, held := range slow {
			about := fmt.Sprintf("%s beside %s in mode %d", name, held.name, held.mode)
			r := newRig(t, everything)
			r.write("folder/x", "x")
			folder, file := r.on("folder"), r.on("folder/x")
			before := r.state()
			release := r.hold(held.name, held.mode)
			if c.waits[i] == 'x' {
				require.Equal(t, gofuse.EINTR, c.drive(r, folder, file), about)
				assert.Equal(t, before, r.state(), about)
				assert.Empty(t, r.events(), about)
				release()
			}
			assert.Equal(t, gofuse.OK, c.drive(r, folder, file), about)
		}
	}
}

func TestAWriteWaitsForTheRenameOfAHardLink(t *testing.T) {
	r := newRig(t, everything)
	link := &gofuse.LinkIn{InHeader: r.on("folder"), Oldnodeid: r.on("file").NodeId}
	require.Equal(t, gofuse.OK, r.Link(nil, link, "alias", &gofuse.EntryOut{}))
	write := &gofuse.WriteIn{Fh: r.smuggle("file")}
	release := r.hold("folder", toRename)
	_, status := r.Write(dying, write, []byte("x"))
	assert.Equal(t, gofuse.EINTR, status)
	release()
	_, status = r.Write(dying, write, []byte("x"))
	assert.Equal(t, gofuse.OK, status)
	assert.Equal(t, []string{"folder/alias"}, r.events()[1].Aliases)
}

func TestASlowSearchForHardLinksHoldsUpNoOtherRequest(t *testing.T) {
	r := newRig(t, everything)
	require.NoError(t, os.Link(filepath.Join(r.dir, "file"), filepath.Join(r.dir, "folder/alias")))
	open := &gofuse.OpenIn{InHeader: r.on("file"), Flags: unix.O_WRONLY | unix.O_TRUNC}
	r.on("folder")
	r.links.walking.Lock()
	assert.Equal(t, gofuse.EINTR, r.Open(dying, open, &gofuse.OpenOut{}))
	assert.Equal(t, gofuse.OK, r.Unlink(dying, new(r.on(".")), "other"))
	in := &gofuse.RenameIn{InHeader: r.on("."), Newdir: gofuse.FUSE_ROOT_ID}
	assert.Equal(t, gofuse.OK, r.Rename(dying, in, "folder", "moved"))
	r.links.walking.Unlock()
	require.Equal(t, gofuse.OK, r.Open(nil, open, &gofuse.OpenOut{}))
	assert.Equal(t, []string{"moved/alias"}, r.events()[2].Aliases)
}

// A search that overlaps such a request would otherwise take the lost name for a link outside, and refuse writes.
func TestASearchForHardLinksHearsOfEachNameThatALinkedFileLoses(t *testing.T) {
	r := newRig(t, everything)
	for _, name := range []string{"removed", "replaced"} {
		require.NoError(t, os.Link(filepath.Join(r.dir, "file"), filepath.Join(r.dir, name)))
		r.on(name)
	}
	require.Equal(t, gofuse.OK, r.Unlink(nil, new(r.on(".")), "link"))
	assert.Zero(t, r.links.movesBegun)
	r.on("other")
	require.Equal(t, gofuse.OK, r.Unlink(nil, new(r.on(".")), "removed"))
	in := &gofuse.RenameIn{InHeader: r.on("."), Newdir: gofuse.FUSE_ROOT_ID}
	require.Equal(t, gofuse.OK, r.Rename(nil, in, "other", "replaced"))
	assert.EqualValues(t, 2, r.links.movesBegun)
}

func TestAnInterruptedSaveChangesNothing(t *testing.T) {
	r := newRig(t, everything)
	r.write("file", string(slices.Repeat([]byte("x"), 9<<20)))
	open := &gofuse.OpenIn{InHeader: r.on("file"), Flags: unix.O_WRONLY | unix.O_TRUNC}
	status := r.Open(dying, open, &gofuse.OpenOut{})
	if status.Ok() {
		folder, _ := r.tree.Folder(".") // Clone fails if either of these has.
		defer folder.Close()
		source, _ := r.tree.OpenToRead("other")
		defer source.Close()
		require.NoError(t, folder.Clone("clone", source), "the save was a copy, and went on though it was interrupted")
		t.Skip("this disk clones files, which is never slow")
	}
	assert.Equal(t, gofuse.EINTR, status)
	stat, err := r.tree.Stat("file")
	require.NoError(t, err)
	assert.EqualValues(t, 9<<20, stat.Size)
	assert.False(t, slices.ContainsFunc(r.events(), audit.Event.Changed))
	assert.Equal(t, gofuse.OK, r.Open(nil, open, &gofuse.OpenOut{}))
}

// The tests below have a clock of their own, which moves only when all their goroutines wait.

type testTable struct{ pathTable }

func newTestTable() *testTable {
	return &testTable{pathTable{nodes: newNodeTable(realfs.ID{}, nil), afterOverdue: func() {}}}
}

// request holds a lock for some time, and returns how long it has waited for it.
func (t *testTable) request(path string, mode pathMode, takes time.Duration) (waited time.Duration) {
	start := time.Now()
	h := &holder{locks: []pathLock{{node: t.nodes.root, name: path, mode: mode}}}
	defer t.release(h)
	_ = t.acquire(h) // Nothing interrupts it.
	waited = time.Since(start)
	time.Sleep(takes)
	return waited
}

func TestQuiesceBehindASlowRequestHoldsUpOthersOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newTestTable()
		var running sync.WaitGroup
		for i := range 10 {
			running.Go(func() { table.request(fmt.Sprint("slow", i), toUse, time.Duration(i+1)*time.Second) })
		}
		synctest.Wait()
		running.Go(func() { assert.Equal(t, 10*time.Second, table.request(self, toRename, 0)) })
		synctest.Wait()
		var waited time.Duration
		for range 900 {
			waited += table.request("other", toRename, 10*time.Millisecond)
		}
		assert.Equal(t, patience, waited)
		running.Wait()
	})
}

func TestOverlappingRequestsStarveNoRename(t *testing.T) {
	for _, takes := range []time.Duration{time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			table := newTestTable()
			var running sync.WaitGroup
			for range 4 {
				running.Go(func() {
					for range 50 {
						table.request("folder/x", toUse, takes)
					}
				})
				time.Sleep(takes / 4)
			}
			assert.Less(t, table.request("folder", toRename, 0), 10*takes)
			running.Wait()
		})
	}
}

func TestTheWatcherWaitsForASlowRequestOnceAndIsToldOfItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := newTestTable()
		ended := make(chan time.Time, 1)
		table.afterOverdue = func() { ended <- time.Now() }
		start := time.Now()
		go table.request("quick", toUse, time.Millisecond)
		synctest.Wait()
		assert.True(t, table.awaitEarlier())
		assert.Equal(t, time.Millisecond, time.Since(start))

		start = time.Now()
		go table.request("slow", toUse, time.Minute)
		synctest.Wait()
		assert.False(t, table.awaitEarlier())
		assert.False(t, table.awaitEarlier())
		assert.Equal(t, patience, time.Since(start))
		assert.Equal(t, time.Minute, (<-ended).Sub(start))
	})
}

func TestAChangeThatWaitsForTheFirstScanCanBeInterrupted(t *testing.T) {
	r := newRig(t, policy.Options{Allow: []string{"."}, Deny: []string{"other"}})
	root, file := r.on("."), r.on("file")
	r.on("folder")
	open := func(flags uint32) gofuse.Status {
		return r.Open(dying, &gofuse.OpenIn{InHeader: file, Flags: flags}, &gofuse.OpenOut{})
	}
	changes := []func() gofuse.Status{
		func() gofuse.Status { return open(unix.O_WRONLY | unix.O_TRUNC) },
		func() gofuse.Status {
			return r.Mkdir(dying, &gofuse.MkdirIn{InHeader: root, Mode: 0o755}, "new", &gofuse.EntryOut{})
		},
		func() gofuse.Status {
			return r.Rename(dying, &gofuse.RenameIn{InHeader: root, Newdir: root.NodeId}, "folder", "moved")
		},
		func() gofuse.Status { return r.Unlink(dying, &root, "link") },
	}
	scanned := make(chan struct{})
	r.noted = func() <-chan struct{} { return scanned }
	before := r.state()
	for i, change := range changes {
		assert.Equal(t, gofuse.EINTR, change(), i)
	}
	assert.Equal(t, before, r.state())
	assert.Empty(t, r.events())
	assert.Equal(t, gofuse.OK, open(unix.O_RDONLY), "a read does not wait")
	assert.Equal(t, gofuse.EROFS, r.Unlink(dying, &root, "other"), "nor does a refusal")

	close(scanned)
	for i, change := range changes {
		assert.Equal(t, gofuse.OK, change(), i)
	}
}
