package fuse

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/policy"
)

var everything = policy.Options{Allow: []string{"."}}

func TestFailedOperationIsNoChange(t *testing.T) {
	r := newRig(t, everything)
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "folder/x"), nil, 0o644))
	require.Equal(t, gofuse.Status(unix.ENOTEMPTY), r.Rmdir(nil, new(r.on(".")), "folder"))
	e := r.events()[0]
	assert.Equal(t, "ENOTEMPTY", e.Error)
	assert.False(t, e.Changed())
}

func TestOnlyTheFirstWriteIsLoggedAndUnderTheCurrentName(t *testing.T) {
	r := newRig(t, everything)
	var opened gofuse.OpenOut
	require.Equal(t, gofuse.OK, r.Open(nil, &gofuse.OpenIn{InHeader: r.on("file"), Flags: unix.O_RDWR}, &opened))
	require.Equal(t, gofuse.OK, rename(0)(r))
	for range 3 {
		_, status := r.Write(nil, &gofuse.WriteIn{Fh: opened.Fh}, []byte("x"))
		require.Equal(t, gofuse.OK, status)
	}
	events := r.events()
	require.Len(t, events, 3)
	assert.False(t, events[0].Changed())
	assert.True(t, events[2].Changed())
	assert.Equal(t, "other", events[2].Path)
	assert.Equal(t, events[0].Seq, events[2].Open)
}

func TestNothingIsWrittenAfterClose(t *testing.T) {
	r := newRig(t, everything)
	write := &gofuse.WriteIn{Fh: r.smuggle("file")}
	_, status := r.Write(nil, write, []byte("x"))
	require.Equal(t, gofuse.OK, status)
	before := r.state()

	require.NoError(t, r.server.Close())
	_, status = r.Write(nil, write, []byte("y"))
	assert.Equal(t, gofuse.Status(unix.ENOTCONN), status)
	assert.Equal(t, before, r.state())
}

func TestDeviceNodesAreRefused(t *testing.T) {
	r := newRig(t, everything)
	in := &gofuse.MknodIn{InHeader: r.on("."), Mode: unix.S_IFCHR | 0o666}
	assert.Equal(t, gofuse.EROFS, r.Mknod(nil, in, "device", &gofuse.EntryOut{}))
	assert.Equal(t, gofuse.EINVAL, rename(unix.RENAME_WHITEOUT)(r))
}

func TestFolderSwappedForASymlinkIsNotFollowed(t *testing.T) {
	r := newRig(t, everything)
	in, elsewhere := &gofuse.CreateIn{InHeader: r.on("folder"), Mode: 0o644}, t.TempDir()
	require.NoError(t, os.Remove(filepath.Join(r.dir, "folder")))
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(r.dir, "folder")))
	assert.Equal(t, gofuse.Status(unix.ESTALE), r.Create(nil, in, "new", &gofuse.CreateOut{}))
	assert.NoFileExists(t, filepath.Join(elsewhere, "new"))
}

func TestListingSurvivesRemovalsBetweenReads(t *testing.T) {
	const files = 300
	r := newRig(t, everything)
	for i := range files {
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, "folder", fmt.Sprint(i)), nil, 0o644))
	}
	in, seen := &gofuse.ReadIn{InHeader: r.on("folder")}, 0
	for {
		// Another reader starts over in between, and so replaces the kept listing.
		another := &gofuse.ReadIn{InHeader: in.InHeader}
		require.Equal(t, gofuse.OK, r.ReadDir(nil, another, gofuse.NewDirEntryList(make([]byte, 64), 0)))
		out := gofuse.NewDirEntryList(make([]byte, 512), in.Offset)
		require.Equal(t, gofuse.OK, r.ReadDir(nil, in, out))
		entries, err := gofuse.ParseDirEntries(out.Bytes())
		require.NoError(t, err)
		if len(entries) == 0 {
			break
		}
		for _, entry := range entries {
			in.Offset = entry.Off
			if entry.Name[0] != '.' {
				require.NoError(t, os.Remove(filepath.Join(r.dir, "folder", entry.Name)))
				seen++
			}
		}
	}
	assert.Equal(t, files, seen)
}

func TestListingRepeatsNoName(t *testing.T) {
	r := newRig(t, everything)
	in := &gofuse.ReadIn{InHeader: r.on(".")}
	read := func(room int) []gofuse.DirEntry {
		out := gofuse.NewDirEntryList(make([]byte, room), in.Offset)
		require.Equal(t, gofuse.OK, r.ReadDir(nil, in, out))
		entries, err := gofuse.ParseDirEntries(out.Bytes())
		require.NoError(t, err)
		return entries
	}
	all := read(4096)
	for _, entry := range all[3:] {
		require.NoError(t, os.Remove(filepath.Join(r.dir, entry.Name)))
	}
	in.Offset = all[2].Off
	assert.Empty(t, read(4096))
}

func TestForgottenNodesAreFreed(t *testing.T) {
	r := newRig(t, everything)
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "folder/x"), nil, 0o644))
	child, folder := r.on("folder/x").NodeId, r.on("folder").NodeId
	r.Forget(folder, 2)
	assert.Len(t, r.nodes.nodes, 3, "a folder outlives what is in it")
	r.Forget(child, 1)
	assert.Len(t, r.nodes.nodes, 1)
}

// 200,000 files then take 60 MB, which leaves room for the collector under 150.
func TestAKnownFileCostsLittleMemory(t *testing.T) {
	const folders, files, budget = 200, 10, 300
	r := newRig(t, everything)
	var names []string
	for i := range folders * files {
		names = append(names, fmt.Sprintf("folder/%d/some_source_file_%d.go", i/files, i%files))
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, names[i])), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, names[i]), nil, 0o644))
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	for _, name := range names {
		r.on(strings.Clone(name))
	}
	assert.Less(t, (heap()-before)/len(names), budget)
	assert.Len(t, r.nodes.nodes, 2+folders+len(names))
}
