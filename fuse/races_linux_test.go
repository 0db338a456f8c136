package fuse

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// race runs each step that many times, in a goroutine of its own, with seeded pauses.
// No kernel keeps any two of these requests apart.
func race(rounds int, steps ...func(round int)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(steps)))
	var running sync.WaitGroup
	for i, step := range steps {
		random := rand.New(rand.NewPCG(15, uint64(i)))
		running.Go(func() {
			for round := range rounds {
				for range random.IntN(20) {
					runtime.Gosched()
				}
				step(round)
			}
		})
	}
	running.Wait()
}

func (r *rig) overwrite(file gofuse.InHeader, content string) gofuse.Status {
	var opened gofuse.OpenOut
	status := r.Open(nil, &gofuse.OpenIn{InHeader: file, Flags: unix.O_WRONLY | unix.O_TRUNC}, &opened)
	if status.Ok() {
		_, status = r.Write(nil, &gofuse.WriteIn{Fh: opened.Fh}, []byte(content))
		r.Release(nil, &gofuse.ReleaseIn{Fh: opened.Fh})
	}
	return status
}

// A folder goes to and fro between two names. A key may be made in it under one name, but not under the other.
func TestRenamesThatRaceWritesLetNothingDeniedLand(t *testing.T) {
	r := newRig(t, policy.Options{Allow: []string{"."}, Deny: []string{"strict/*.pem"}})
	top := r.on(".")
	toggle := &gofuse.RenameIn{InHeader: top, Newdir: top.NodeId}
	folder, file := r.on("folder"), r.on("file")
	require.Equal(t, gofuse.OK, r.Rename(nil, toggle, "folder", "lax"))
	link := &gofuse.LinkIn{InHeader: folder, Oldnodeid: file.NodeId}
	require.Equal(t, gofuse.OK, r.Link(nil, link, "alias", &gofuse.EntryOut{}))
	alias := r.on("lax/alias")

	makeAndRemove := func(name string) func(int) {
		return func(int) {
			var made gofuse.CreateOut
			if r.Create(nil, &gofuse.CreateIn{InHeader: folder, Flags: unix.O_WRONLY, Mode: 0o644}, name, &made).Ok() {
				_, status := r.Write(nil, &gofuse.WriteIn{Fh: made.Fh}, []byte("x"))
				assert.Equal(t, gofuse.OK, status)
				r.Release(nil, &gofuse.ReleaseIn{Fh: made.Fh})
				assert.Equal(t, gofuse.OK, r.Unlink(nil, &folder, name))
			}
		}
	}
	race(600, makeAndRemove("key.pem"), makeAndRemove("notes"),
		func(int) {
			if r.Rename(nil, toggle, "lax", "strict").Ok() {
				assert.NoFileExists(t, filepath.Join(r.dir, "strict/key.pem"))
				assert.Equal(t, gofuse.OK, r.Rename(nil, toggle, "strict", "lax"))
			}
		},
		func(int) { assert.Equal(t, gofuse.OK, r.overwrite(file, "by one name")) },
		func(int) { assert.Equal(t, gofuse.OK, r.overwrite(alias, "by the other")) },
		func(round int) {
			if round%50 == 0 {
				found, err := r.server.Scan()
				assert.Empty(t, found.Unguarded)
				assert.NoError(t, err)
			}
		})

	// Each event must name the folder as the renames before it in the log have left it.
	name := "folder"
	for _, e := range r.events() {
		for _, path := range append(e.Aliases, e.Path) {
			if in, _, isInside := strings.Cut(path, "/"); isInside && e.Changed() {
				require.Equal(t, name, in, "event %d", e.Seq)
			}
		}
		if e.Op == audit.OpRename && e.Changed() {
			name = e.To
		}
		assert.False(t, e.Changed() && e.Path == "strict/key.pem")
	}
	found, err := r.server.Scan()
	require.NoError(t, err)
	assert.Empty(t, found.Unguarded)
}

// The policy judges a nested repository's config by its content.
func TestARenameThatRacesAWriteBringsNoUnjudgedContent(t *testing.T) {
	const harmless, harmful = "[core]\n\tbare = false\n", "[core]\n\tfsmonitor = ./run\n"
	r := newRig(t, everything)
	for round := range 150 {
		git := fmt.Sprintf("folder/%d/.git", round)
		r.write(git+"/draft", harmless)
		move := &gofuse.RenameIn{InHeader: r.on(git), Newdir: r.on(git).NodeId}
		write := &gofuse.WriteIn{Fh: r.smuggle(git + "/draft")}
		_, status := r.Write(nil, write, []byte(harmless)) // The next one need not pass the gate.
		require.Equal(t, gofuse.OK, status)
		var moved, written gofuse.Status
		race(1, func(int) { moved = r.Rename(nil, move, "draft", "config") }, func(int) {
			for range round {
				runtime.Gosched()
			}
			_, written = r.Write(nil, write, []byte(harmful))
		})
		require.NotEqual(t, moved.Ok(), written.Ok(), "whichever comes second is refused")
		content, _ := os.ReadFile(filepath.Join(r.dir, git, "config"))
		require.NotEqual(t, harmful, string(content))
	}
}
