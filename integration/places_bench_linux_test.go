package integration

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var onlyPlaces = flag.String("places", "", "the comma-separated columns of BenchmarkPeers or BenchmarkNight, beside native")

// A place is one way to reach a tree. Each has a copy to itself, in its world's folder.
type place struct {
	name string
	// program must be installed.
	program string
	// unprivileged ones run as an ordinary user, and the others as root.
	unprivileged bool
	// guarded ones are roguard's.
	guarded bool
	// enter mounts the tree anew, and starts a shell in it.
	enter func(s *stage) (shell *session, leave func())
}

var places = []place{
	{name: "native", enter: natively, unprivileged: true},
	{name: "roguard", enter: underGuard, guarded: true},
	{name: "roguard-user", enter: underGuard, guarded: true, unprivileged: true},
	{name: "floor", enter: onFloor},
	{name: "loopback", enter: onLoopback},
	onPeer("fuse-overlayfs", `mkdir -p upper work; exec fuse-overlayfs -f -o "lowerdir=$0,upperdir=upper,workdir=work" mnt`),
	onPeer("bindfs", `exec bindfs -f "$0" mnt`),
	// It mounts in place, so it gets the tree under a second name. It logs each request.
	onPeer("loggedfs", `mount --bind "$0" mnt; exec loggedfs -f -l /dev/null "$PWD/mnt" >/dev/null 2>&1`),
}

// chosenPlaces returns native, and those that -places names. Without that flag it takes the usual ones, or else all.
func chosenPlaces(b *testing.B, usual ...string) []place {
	b.Helper()
	if *onlyPlaces != "" {
		usual = strings.Split(*onlyPlaces, ",")
	}
	if len(usual) == 0 {
		return places
	}
	chosen := []place{places[0]}
	for _, name := range usual {
		i := slices.IndexFunc(places, func(p place) bool { return p.name == name })
		require.NotEqual(b, -1, i, "there is no place named %q", name)
		if i > 0 {
			chosen = append(chosen, places[i])
		}
	}
	return chosen
}

func (w *world) shellIn(dir string, unmount func()) (*session, func()) {
	shell := (&world{w.tb, w.account, w.base, dir}).sessionOf("bash", "-c", "exec bash 2>&1")
	return shell, func() {
		shell.end()
		unmount()
	}
}

func natively(s *stage) (*session, func()) { return s.shellIn(s.dir, func() {}) }

func underGuard(s *stage) (*session, func()) {
	shell := s.session(s.rules, "")
	return shell, func() { require.Zero(s.tb, shell.end().status, "%s", &shell.stderr) }
}

var compileFloor = sync.OnceValue(func() error { return quickBuild.compile(true, "./floor") })

func onFloor(s *stage) (*session, func()) {
	server := s.start(s.outside().command("floor", s.dir))
	awaitMount(server, s.dir)
	return s.shellIn(s.dir, func() {
		require.NoError(s.tb, unix.Unmount(s.dir, unix.MNT_DETACH))
		_, err := fmt.Sscan(server.wait().stdout, &s.opensSeen)
		require.NoError(s.tb, err, "%s", &server.stderr)
	})
}

// onLoopback is go-fuse's example, with its cache time.
func onLoopback(s *stage) (*session, func()) {
	root, err := fs.NewLoopbackRoot(s.dir)
	require.NoError(s.tb, err)
	server, err := fs.Mount(s.base+"/mnt", root, &fs.Options{
		EntryTimeout: new(time.Second), AttrTimeout: new(time.Second), MountOptions: fuse.MountOptions{DirectMountStrict: true},
	})
	require.NoError(s.tb, err)
	return s.shellIn(s.base+"/mnt", func() { require.NoError(s.tb, server.Unmount()) })
}

// onPeer takes a script that serves the tree, which is its $0, at mnt.
func onPeer(program, script string) place {
	return place{name: program, program: program, enter: func(s *stage) (*session, func()) {
		mountpoint := s.base + "/mnt"
		server := s.start(s.outside().command("bash", "-ec", script, s.dir))
		awaitMount(server, mountpoint)
		return s.shellIn(mountpoint, func() {
			for unix.Unmount(mountpoint, unix.MNT_DETACH) == nil { //nolint:revive // there may be a bind beneath
			}
			server.wait()
		})
	}}
}

func awaitMount(server *process, mountpoint string) {
	require.Eventually(server.tb, func() bool {
		var stat unix.Statfs_t
		return unix.Statfs(mountpoint, &stat) == nil && stat.Type == unix.FUSE_SUPER_MAGIC
	}, time.Minute, time.Millisecond, "%s does not mount: %s", server.Args, &server.stderr)
}
