package fuse

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/policy"
)

// A rig calls the handlers as the kernel would, without a mount. Its tree holds
// file, other, link (to file) and an empty folder.
type rig struct {
	*filesystem
	t      *testing.T
	dir    string
	server *Server
}

func newRig(t *testing.T, options policy.Options) *rig {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	for _, name := range []string{"file", "other"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("in "+name), 0o644))
	}
	err := unix.Setxattr(filepath.Join(dir, "file"), "user.old", []byte("1"), 0)
	require.NoError(t, err, "TMPDIR must allow user xattrs")
	require.NoError(t, os.Symlink("file", filepath.Join(dir, "link")))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "folder"), 0o755))

	rules, err := policy.Load(dir, options)
	require.NoError(t, err)
	log, err := audit.Create("", audit.Header{Dir: dir})
	require.NoError(t, err)
	server, err := New(Config{Policy: rules, Log: log})
	require.NoError(t, err)
	procfs, err := os.Open("/proc")
	require.NoError(t, err)
	server.callers = proc.NewCallers(procfs, 1)
	t.Cleanup(func() {
		_ = server.Close()
		_ = log.Close()
	})
	return &rig{filesystem: server.roots[0], t: t, dir: dir, server: server}
}

// on looks a path up, and returns the header of a request about it.
func (r *rig) on(path string) gofuse.InHeader {
	r.t.Helper()
	caller := gofuse.Caller{Owner: r.self, Pid: uint32(os.Getpid())}
	header := gofuse.InHeader{NodeId: gofuse.FUSE_ROOT_ID, Caller: caller}
	for name := range strings.SplitSeq(path, "/") {
		if name != "." {
			var out gofuse.EntryOut
			require.Equal(r.t, gofuse.OK, r.Lookup(nil, &header, name, &out))
			require.NotZero(r.t, out.NodeId, path)
			header.NodeId = out.NodeId
		}
	}
	return header
}

// smuggle returns a writable handle that never passed the gate.
func (r *rig) smuggle(path string) uint64 {
	r.t.Helper()
	n, err := r.nodes.get(r.on(path).NodeId)
	require.NoError(r.t, err)
	pinned, err := r.tree.Pin(path)
	require.NoError(r.t, err)
	defer pinned.Close()
	file, err := pinned.Reopen(unix.O_RDWR)
	require.NoError(r.t, err)
	id, err := r.nodes.addHandle(&handle{node: n, file: file}, n.file, true)
	require.NoError(r.t, err)
	return id
}

func (r *rig) open(flags uint32) gofuse.Status {
	return r.Open(nil, &gofuse.OpenIn{InHeader: r.on("file"), Flags: flags}, &gofuse.OpenOut{})
}

func (r *rig) events() (events []audit.Event) {
	r.t.Helper()
	require.NoError(r.t, r.log.Flush())
	_, err := audit.Read(r.log.Folder(), func(e audit.Event) error {
		events = append(events, e)
		return nil
	})
	require.NoError(r.t, err)
	return events
}

// state describes everything about the real tree that a handler could change.
func (r *rig) state() string {
	r.t.Helper()
	var out strings.Builder
	require.NoError(r.t, filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil {
			err = unix.Lstat(path, &stat)
		}
		var content []byte
		if stat.Mode&unix.S_IFMT == unix.S_IFREG {
			content, _ = os.ReadFile(path)
		}
		xattrs := make([]byte, 256)
		n, _ := unix.Llistxattr(path, xattrs)
		fmt.Fprintf(&out, "%s %o %d:%d %d %d %v %q %q\n",
			path, stat.Mode, stat.Uid, stat.Gid, stat.Nlink, stat.Size, stat.Mtim, content, xattrs[:max(n, 0)])
		return err
	}))
	return out.String()
}
