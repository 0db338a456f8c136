package fuse

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// linkFile gives file further names, from outside: folder/0, folder/1 and so on.
func (r *rig) linkFile(count int) (names []string) {
	r.t.Helper()
	for i := range count {
		names = append(names, fmt.Sprintf("folder/%d", i))
		require.NoError(r.t, os.Link(filepath.Join(r.dir, "file"), filepath.Join(r.dir, names[i])))
	}
	return names
}

func (r *rig) chmod(file gofuse.InHeader) gofuse.Status {
	in := &gofuse.SetAttrIn{}
	in.InHeader, in.Valid, in.Mode = file, gofuse.FATTR_MODE, 0o600
	return r.SetAttr(nil, in, &gofuse.AttrOut{})
}

func (r *rig) lastEvent() audit.Event {
	r.t.Helper()
	events := r.events()
	return events[len(events)-1]
}

func TestTheLimitOnHardLinks(t *testing.T) {
	const tooManyLinks = gofuse.Status(unix.EMLINK)
	r := newRig(t, policy.Options{Allow: []string{"."}, Deny: []string{"denied"}})
	r.linkFile(maxLinks - 2)
	root, file := r.on("."), r.on("file")
	link := func(name string) gofuse.Status {
		return r.Link(nil, &gofuse.LinkIn{InHeader: root, Oldnodeid: file.NodeId}, name, &gofuse.EntryOut{})
	}
	require.Equal(t, gofuse.OK, link("last"))
	require.Equal(t, tooManyLinks, link("more"))
	assert.Equal(t, noMoreLinks, r.lastEvent().Reason)
	assert.True(t, r.lastEvent().Routine)
	assert.Less(t, testing.AllocsPerRun(5, func() { link("more") }), 100.0, "a refusal looks at no other name")
	assert.Equal(t, gofuse.EROFS, link("denied"))
	assert.False(t, r.lastEvent().Routine, "the limit does not hide a broken rule")

	require.NoError(t, os.Link(filepath.Join(r.dir, "file"), filepath.Join(r.dir, "more")))
	before := r.state()
	require.Equal(t, tooManyLinks, r.chmod(file))
	assert.Equal(t, before, r.state())
	refusal := r.lastEvent()
	assert.Equal(t, tooLinked, refusal.Reason)
	assert.False(t, refusal.Routine)
	assert.Empty(t, refusal.Aliases)
	assert.Less(t, testing.AllocsPerRun(5, func() { r.chmod(file) }), 100.0)

	assert.Equal(t, gofuse.OK, r.open(unix.O_RDONLY))
	require.Equal(t, gofuse.OK, r.Unlink(nil, &root, "more"))
	require.Equal(t, gofuse.OK, r.chmod(file))
	assert.Len(t, r.lastEvent().Aliases, maxLinks-1)
}

func TestPastTheLimitALinkIntoACacheStillGetsItsCopy(t *testing.T) {
	for secret, want := range map[string]bool{"other": true, "folder/7": false} {
		r := newRig(t, policy.Options{Allow: []string{"."}, DenyRead: []string{secret}})
		r.linkFile(maxLinks + 1)
		cached := filepath.Join(t.TempDir(), "cached")
		require.NoError(t, os.Link(filepath.Join(r.dir, "file"), cached))
		for _, name := range []string{"file", "folder/0"} {
			assert.Equal(t, want, r.chmod(r.on(name)).Ok(), "%s, beside %s", name, secret)
		}
		info, err := os.Stat(cached)
		require.NoError(t, err)
		assert.NotEqualValues(t, 0o600, info.Mode())
	}
}

func TestHardLinksAreLookedAtAgainOnlyIfTheirFolderChanges(t *testing.T) {
	r := newRig(t, everything)
	set := &linkSet{inside: r.linkFile(200)}
	stat := func(name string) *realfs.Stat {
		stat, err := r.tree.Stat(name)
		require.NoError(t, err)
		return &stat
	}
	file, changed := stat("file").ID(), time.Unix(stat("folder").Ctim.Unix())
	looks := func(now time.Time) float64 {
		return testing.AllocsPerRun(2, func() { require.Len(t, r.links.check(set, file, now), 200) })
	}
	assert.Greater(t, looks(changed), 200.0, "a change in the same tick could leave the ctime as it is")
	later := changed.Add(time.Minute)
	assert.Less(t, looks(later), 20.0)

	move := func(from, to string) {
		require.NoError(t, os.Rename(filepath.Join(r.dir, from), filepath.Join(r.dir, to)))
	}
	move("folder", "moved")
	assert.Empty(t, r.links.check(set, file, later))
	move("moved", "folder")
	// This minute has not really passed, so the disk's clock may have yet to tick.
	for move("other", "folder/7"); changed.UnixNano() == stat("folder").Ctim.Nano(); move("other", "folder/7") {
		move("folder/7", "other")
	}
	assert.Len(t, r.links.check(set, file, later), 199)
}

func TestMovingAFolderCostsNoSearchForHardLinks(t *testing.T) {
	r := newRig(t, everything)
	r.linkFile(2)
	file, root := r.on("file"), r.on(".")
	r.on("folder")
	require.Equal(t, gofuse.OK, r.chmod(file))
	require.Equal(t, gofuse.OK, r.Rename(nil, &gofuse.RenameIn{InHeader: root, Newdir: root.NodeId}, "folder", "moved"))
	r.links.walking.Lock()
	defer r.links.walking.Unlock()
	open := &gofuse.OpenIn{InHeader: file, Flags: unix.O_WRONLY | unix.O_TRUNC}
	require.Equal(t, gofuse.OK, r.Open(dying, open, &gofuse.OpenOut{}))
	assert.Equal(t, []string{"moved/0", "moved/1"}, r.lastEvent().Aliases)
}

func TestTheLimitOnAPath(t *testing.T) {
	const tooLong = gofuse.Status(unix.ENAMETOOLONG)
	for _, options := range []policy.Options{everything, {Observe: true}} {
		r := newRig(t, options)
		root, at := r.on("."), r.on("folder")
		var made gofuse.EntryOut
		mkdir := func(name string) gofuse.Status {
			return r.Mkdir(nil, &gofuse.MkdirIn{InHeader: at, Mode: 0o755}, name, &made)
		}
		left := maxPath - len("folder")
		for ; left > 200; left -= 200 {
			require.Equal(t, gofuse.OK, mkdir(strings.Repeat("d", 199)))
			at.NodeId = made.NodeId
		}
		longest := strings.Repeat("d", left-1)
		require.Equal(t, gofuse.OK, mkdir(longest))
		require.Equal(t, tooLong, mkdir(longest+"d"))
		assert.Equal(t, pathTooLong, r.lastEvent().Reason)
		link := &gofuse.LinkIn{InHeader: at, Oldnodeid: r.on("file").NodeId}
		assert.Equal(t, tooLong, r.Link(nil, link, longest+"d", &made))
		rename := &gofuse.RenameIn{InHeader: root, Newdir: root.NodeId}
		if !options.Observe {
			assert.Equal(t, tooLong, r.Rename(nil, rename, "folder", "folders"))
		}

		// What is too long already can be moved and removed.
		require.NoError(t, os.Rename(filepath.Join(r.dir, "folder"), filepath.Join(r.dir, "folders")))
		r.on("folders")
		require.Equal(t, gofuse.OK, r.Rename(nil, rename, "folders", "FOLDERS"))
		at = r.on("FOLDERS" + strings.Repeat("/"+strings.Repeat("d", 199), (maxPath-left)/200))
		assert.Equal(t, gofuse.OK, r.Rmdir(nil, &at, longest))
	}
}
