package integration

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/policy"
)

// A countingMount passes the kernel's requests on to a server in this process.
type countingMount struct {
	*world
	log *audit.Writer
	// requests leaves out those that need no answer, and so hold up nobody.
	requests atomic.Int64
}

func newCountingMount(t *testing.T, w *world) *countingMount {
	t.Helper()
	rules, err := policy.Load(w.dir, policy.Options{Allow: []string{"."}})
	require.NoError(t, err)
	m := &countingMount{world: &world{t, w.account, w.base, filepath.Join(w.base, "mnt")}}
	m.log, err = audit.Create(filepath.Join(w.base, "run"), audit.Header{Dir: w.dir})
	require.NoError(t, err)
	server, err := fuse.New(fuse.Config{Policy: rules, Log: m.log})
	require.NoError(t, err)

	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(m.dir, 0o755))
	require.NoError(t, unix.Mount("counted", m.dir, "fuse", unix.MS_NOATIME, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,default_permissions", device)))
	var relays sync.WaitGroup
	relays.Go(func() { relay(device, ends[0], m.count) })
	relays.Go(func() { relay(ends[0], device, func([]byte) {}) })
	t.Cleanup(func() {
		assert.NoError(t, server.Close())
		assert.NoError(t, unix.Unmount(m.dir, unix.MNT_FORCE|unix.MNT_DETACH))
		relays.Wait()
		_, _, _ = unix.Close(device), unix.Close(ends[0]), m.log.Close()
	})
	procfs, err := os.Open("/proc")
	require.NoError(t, err)
	require.NoError(t, server.Serve(fuse.Connection{Device: os.NewFile(uintptr(ends[1]), "relay"), Proc: procfs}))
	return m
}

func relay(from, to int, note func(message []byte)) {
	buf := make([]byte, 2<<20)
	for {
		if n, err := unix.Read(from, buf); n > 0 {
			note(buf[:n])
			_, _ = unix.Write(to, buf[:n]) // the kernel turns down a notice about what it has not cached
		} else if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func (m *countingMount) count(request []byte) {
	const forget, batchForget = 2, 42
	if opcode := binary.NativeEndian.Uint32(request[4:]); opcode != forget && opcode != batchForget {
		m.requests.Add(1)
	}
}

func TestRoundTripsAndLogBytesPerFile(t *testing.T) {
	const files = 400
	w := newWorld(t, root)
	w.sh(fmt.Sprintf(`for i in $(seq %d); do echo x > src/auth/a_source_file_$i.py; done; mkdir -p ../new/x
		for i in $(seq %[1]d); do head -c 3000 /dev/zero > ../new/x/$i; done; tar cf ../archive -C ../new x`, files))
	m := newCountingMount(t, w)
	for _, step := range []struct {
		script string
		// perFile may be exceeded by a half, for the folders and for what the kernel has dropped.
		perFile float64
	}{
		{"find src -size +0", 0},
		{"stat src/auth/* src/auth/a_source_file_{1..400}.pyc || true", 1}, // the missing ones
		{"stat src/auth/* src/auth/a_source_file_{1..400}.pyc || true", 0},
		{"grep -r y src || true", 2}, // open, with the content, and release
		{"grep -r y src || true", 2},
		{"tar xf ../archive --no-same-owner --no-same-permissions", 5.3}, // lookup, create, 1.3 writes, times, release
		{"rm -r x", 1},
	} {
		before := m.requests.Load()
		m.sh(step.script)
		assert.InDelta(t, step.perFile, float64(m.requests.Load()-before)/files, 0.5, step.script)
	}

	logSize := func() int64 {
		require.NoError(t, m.log.Flush())
		stat, err := os.Stat(filepath.Join(m.log.Folder(), audit.LogName))
		require.NoError(t, err)
		return stat.Size()
	}
	before := logSize()
	m.sh("cat src/auth/*")
	assert.InDelta(t, 150, (logSize()-before)/files, 50, "bytes of log for a read")
}

// A folder is watched once it has been listed.
func TestALargeProjectIsListedBeforeAnyoneAsks(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	w.sh("mkdir -p lib/{1..60} node_modules/{1..60}; touch lib/{1..60}/{1..10}")
	source := strings.Count(w.sh("find . -name node_modules -prune -o -type d -print"), "\n")
	s := w.session("", "")
	require.Eventually(t, func() bool { return s.mostWatches() >= source }, patience, 10*time.Millisecond)
	assert.Equal(t, source, s.mostWatches())
	assert.Contains(t, s.end().stderr, "CLEAN")
	assert.Empty(t, w.log("--path", "lib"))
}
