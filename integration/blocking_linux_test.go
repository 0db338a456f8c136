package integration

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const leased = "src/auth/login.py"

// lease takes a lease on the real leased file, so that the server's open for writing waits until end is called.
// The holder prints "wanted" once the server is waiting.
func (w *world) lease() (holder *process, end func()) { return w.leaseOfKind("F_RDLCK") }

// leaseOfKind is lease for F_RDLCK. For F_WRLCK, an open for reading waits too.
func (w *world) leaseOfKind(kind string) (holder *process, end func()) {
	w.tb.Helper()
	cmd := w.command("python3", "-c", `import fcntl, os, signal, sys
signal.signal(signal.SIGIO, lambda *_: os.write(1, b"wanted\n"))
fcntl.fcntl(os.open(sys.argv[1], os.O_RDONLY), fcntl.F_SETLEASE, getattr(fcntl, sys.argv[2]))
os.write(1, b"leased\n"); sys.stdin.read()`, leased, kind)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.tb, err)
	holder = w.start(cmd)
	holder.stdout.await(w.tb, "leased")
	return holder, func() {
		require.NoError(w.tb, stdin.Close())
		holder.wait()
	}
}

// unrelatedWork makes every kind of request, some in the very folder of the leased file, and prints "done".
const unrelatedWork = `(set -e; cd src; echo 1 > auth/a; echo 2 > auth/a; mv auth/a auth/b; ln auth/b c; echo 3 >> c
	rm auth/b; mkdir d; mv c d; mv d e; chmod 600 e/c; flock e/c sync e/c; rm -r e old; ls auth ../config > /dev/null
	cat ../config/prod.yaml > /dev/null; echo done)`

// untilWaiting defines a shell function that returns once the server has a request of that process. The kernel
// hands requests over in order, so it has that one as soon as a later one has been answered.
const untilWaiting = `untilWaiting() {
	for ((seen = 0; seen < 5; seen++)); do
		grep -q "$2" /proc/$1/cmdline && grep -q request_wait_answer /proc/$1/wchan || seen=0
		: < config/prod.yaml; sleep 0.02
	done
}`

func TestSlowOpenHoldsUpNoUnrelatedRequest(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("src/old", "old")
		before := w.read(leased)
		holder, endLease := w.lease()
		s := w.session("--allow src", "")
		s.say("echo slow >> " + leased + " &")
		holder.stdout.await(t, "wanted")

		assert.Equal(t, "done\n", s.ask(unrelatedWork))
		assert.Equal(t, fmt.Sprintln(len(original)), s.ask("stat -c %s "+protected))
		w.sh("echo 12345 > " + protected)
		s.await("stat -c %s "+protected, "6\n")
		require.Equal(t, before, w.read(leased), "the kernel ended the lease, so the work had waited for the open")

		endLease()
		assert.Equal(t, before+"slow\n", s.ask("wait; cat "+leased))
		s.end()
	})
}

// The rename is related, and waits. Those who come after it must not queue up behind it for as long.
func TestWaitingRenameHoldsUpNoOtherFileInItsFolder(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	w.write("src/auth/other", "other\n")
	before := w.read(leased)
	holder, endLease := w.lease()
	s := w.session("--allow src", "")
	s.say(untilWaiting + "; cat src/auth/other > /dev/null; echo slow > " + leased + " &")
	holder.stdout.await(t, "wanted")
	s.ask("mv src/auth src/moved & untilWaiting $! moved")

	assert.Equal(t, "other\n", s.ask("cat src/auth/other"))
	require.Equal(t, before, w.read(leased))
	endLease()
	assert.Equal(t, "slow\n", s.ask("wait; cat src/moved/login.py"))
	s.end()
	changes := slices.DeleteFunc(w.log(), func(e event) bool { return !e.Change })
	require.GreaterOrEqual(t, len(changes), 2)
	assert.Equal(t, []string{"write", leased}, []string{changes[0].Op, changes[0].Path})
	assert.Equal(t, []string{"rename", "src/auth"}, []string{changes[1].Op, changes[1].Path})
}

func TestWaitingCallerCanBeKilled(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	const python = `python3 -c 'import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os._exit(42)); os.truncate(sys.argv[1], 1)' `
	for name, c := range map[string]struct {
		// blocker, if any, waits for the lease, so that victim waits for a lock of the server's.
		blocker, victim, signal, status string
	}{
		"open":            {victim: "cp " + protected, signal: "KILL", status: "137\n"},
		"fatal signal":    {victim: "cp " + protected, signal: "TERM", status: "143\n"},
		"Ctrl-C, handled": {victim: python, signal: "INT", status: "42\n"},
		"lock":            {blocker: ": >> " + leased + " &", victim: "unlink", signal: "KILL", status: "137\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary)
			before := w.read(leased)
			holder, endLease := w.lease()
			s := w.session("--allow src", "")
			s.say(untilWaiting)
			if c.blocker != "" {
				s.say(c.blocker)
				holder.stdout.await(t, "wanted")
			}
			s.ask(c.victim + " " + leased + " & victim=$!; untilWaiting $victim login")
			if c.blocker == "" {
				holder.stdout.await(t, "wanted")
			}
			assert.Equal(t, c.status, s.ask("{ kill -"+c.signal+" $victim; wait $victim; } 2> /dev/null; echo $?"))

			endLease()
			s.ask("wait")
			require.Zero(t, s.end().status)
			assert.Equal(t, before, w.read(leased))
			f := w.report()
			assert.Equal(t, "clean", f.Verdict)
			assert.Empty(t, f.Changes)
			assert.Empty(t, f.Denials)
		})
	}
}

// ctypes calls the C library directly, so nothing retries after EINTR.
func TestHarmlessSignalsFailNoWaitingRequest(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	w.write("../call.py", `import ctypes, os, signal, sys
for caught in signal.SIGURG, signal.SIGUSR1, signal.SIGALRM, signal.SIGTERM:
    signal.signal(caught, lambda *_: None)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
sys.exit(getattr(ctypes.CDLL(None), sys.argv[1])(sys.argv[2].encode(), 0o644) < 0)`)
	holder, endLease := w.lease()
	s := w.session("--allow src", "")
	s.say(untilWaiting + "; python3 ../call.py creat " + leased + " & opener=$!")
	holder.stdout.await(t, "wanted")
	s.ask("python3 ../call.py unlink " + leased + " & remover=$!; untilWaiting $remover unlink")
	// The pause only gives a server that would fail them the time to do so.
	s.ask("for s in URG USR1 USR2 ALRM TERM HUP WINCH CHLD; do kill -$s $opener $remover; done; sleep 1.2")
	endLease()
	assert.Equal(t, "0\n0\n", s.ask("wait $opener; echo $?; wait $remover; echo $?"))
	s.end()
	assert.Equal(t, []change{{leased, "deleted", ""}}, w.report().Changes)
}

func TestReadWaitsForAWriteLeaseOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	content := w.read(leased)
	s := w.session("", "")
	holder, endLease := w.leaseOfKind("F_WRLCK")
	s.say(`{ cat ` + leased + ` > ../copy; } 2> ../errors &`)
	holder.stdout.await(t, "wanted")
	endLease()
	assert.Equal(t, content, s.ask("wait; cat ../copy ../errors"))
	s.end()
}

func TestRunEndsThoughARequestWaitsForALease(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	before := w.read(leased)
	holder, endLease := w.lease()
	defer endLease()
	s := w.session("--allow src", "")
	s.say("echo slow > " + leased + " &")
	holder.stdout.await(t, "wanted")
	sealIn(t, s.end().stderr)
	assert.Equal(t, before, w.read(leased))
}

// A stuckDisk answers one request late: the first of some kind, after it has been told to.
type stuckDisk struct {
	gofuse.RawFileSystem
	next          atomic.Pointer[string]
	stuck, resume chan struct{}
}

func (d *stuckDisk) pause(kind string) {
	if next := d.next.Load(); next != nil && *next == kind && d.next.CompareAndSwap(next, nil) {
		d.stuck <- struct{}{}
		<-d.resume
	}
}

func (d *stuckDisk) Open(_ <-chan struct{}, in *gofuse.OpenIn, out *gofuse.OpenOut) gofuse.Status {
	d.pause("open")
	return d.RawFileSystem.Open(nil, in, out)
}

func (d *stuckDisk) GetAttr(_ <-chan struct{}, in *gofuse.GetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	d.pause("stat")
	return d.RawFileSystem.GetAttr(nil, in, out)
}

func (d *stuckDisk) Read(_ <-chan struct{}, in *gofuse.ReadIn, buf []byte) (gofuse.ReadResult, gofuse.Status) {
	d.pause("read")
	return d.RawFileSystem.Read(nil, in, buf)
}

func (d *stuckDisk) Writev(_ <-chan struct{}, in *gofuse.WriteIn, data [][]byte) (uint32, gofuse.Status) {
	d.pause("write")
	return d.RawFileSystem.Writev(nil, in, data)
}

func (d *stuckDisk) Fsync(_ <-chan struct{}, in *gofuse.FsyncIn) gofuse.Status {
	d.pause("fsync")
	return d.RawFileSystem.Fsync(nil, in)
}

func (d *stuckDisk) Unlink(_ <-chan struct{}, in *gofuse.InHeader, name string) gofuse.Status {
	d.pause("unlink")
	return d.RawFileSystem.Unlink(nil, in, name)
}

func (d *stuckDisk) SetLk(_ <-chan struct{}, in *gofuse.LkIn) gofuse.Status {
	d.pause("lock")
	return d.RawFileSystem.SetLk(nil, in)
}

func (d *stuckDisk) StatFs(_ <-chan struct{}, in *gofuse.InHeader, out *gofuse.StatfsOut) gofuse.Status {
	d.pause("statfs")
	return d.RawFileSystem.StatFs(nil, in, out)
}

// mountStuckDisk puts one at src/disk, with a file in it.
func (w *world) mountStuckDisk(t *testing.T) *stuckDisk {
	t.Helper()
	w.sh("mkdir ../disk src/disk; echo before > ../disk/file")
	loopback, err := fs.NewLoopbackRoot(w.base + "/disk")
	require.NoError(t, err)
	disk := &stuckDisk{
		RawFileSystem: fs.NewNodeFS(loopback, &fs.Options{}),
		stuck:         make(chan struct{}, 1), resume: make(chan struct{}),
	}
	server, err := gofuse.NewServer(disk, w.dir+"/src/disk", &gofuse.MountOptions{
		DirectMountStrict: true, AllowOther: true, EnableLocks: true, DisabledCapabilities: gofuse.CAP_PASSTHROUGH,
	})
	require.NoError(t, err)
	go server.Serve()
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(w.dir+"/src/disk", unix.MNT_DETACH|unix.MNT_FORCE)) })
	require.NoError(t, server.WaitMount())
	return disk
}

func TestStuckDiskHoldsUpNoUnrelatedRequest(t *testing.T) {
	detectRaces(t)
	for _, c := range []struct {
		stuckIn, command string
		canBeKilled      bool
		after            string
	}{
		{stuckIn: "open", command: "cat", canBeKilled: true, after: "before\n"},
		{stuckIn: "stat", command: "stat", canBeKilled: true, after: "before\n"},
		{stuckIn: "statfs", command: "stat", canBeKilled: true, after: "before\n"},
		{stuckIn: "fsync", command: "sync", canBeKilled: true, after: "before\n"},
		{stuckIn: "lock", command: `sh -c 'flock $0 true'`, after: "before\n"},
		{stuckIn: "read", command: "truncate -s 2", after: "be"}, // This is the saving of the original.
		{stuckIn: "write", command: `sh -c 'echo after >> $0'`, after: "before\nafter\n"},
		{stuckIn: "unlink", command: "unlink"},
	} {
		t.Run(c.stuckIn, func(t *testing.T) {
			w := newWorld(t, root)
			w.write("src/old", "old")
			disk := w.mountStuckDisk(t)
			resume := sync.OnceFunc(func() { close(disk.resume) })
			defer resume()
			s := w.session("--allow src", "")
			s.ask("true")
			if c.stuckIn == "stat" {
				s.ask("stat src/disk") // While it looks that name up, the kernel itself keeps changes out of src.
			}
			disk.next.Store(&c.stuckIn)
			s.ask(c.command + " src/disk/file > /dev/null & slow=$!")
			select {
			case <-disk.stuck:
			case <-time.After(patience / 2):
				require.Fail(t, "the disk got no such request")
			}

			assert.Equal(t, "done\n", s.ask(unrelatedWork))
			if c.canBeKilled {
				assert.Equal(t, "137\n", s.ask("{ kill -KILL $slow; wait $slow; } 2> /dev/null; echo $?"))
			} else if c.stuckIn == "unlink" {
				s.ask("kill -KILL $slow") // The change has begun, so it is finished.
			}
			resume()
			s.ask("wait 2> /dev/null")
			assert.Equal(t, c.after, s.ask("cat src/disk/file 2> /dev/null"))
			sealIn(t, s.end().stderr)
			isFile := func(c change) bool { return c.Path == "src/disk/file" }
			isListed := slices.ContainsFunc(w.report().Changes, isFile)
			assert.Equal(t, c.after != "before\n", isListed)
		})
	}
}
