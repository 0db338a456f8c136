package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lockerProgram runs each line that it reads, and prints the value or the errno.
const lockerProgram = `
import errno, fcntl, mmap, os, signal, struct, sys, time
from os import O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY, close
READ, WRITE, NONE = fcntl.F_RDLCK, fcntl.F_WRLCK, fcntl.F_UNLCK
def record(command):
    def call(fd, mode, start=0, length=0):
        fcntl.fcntl(fd, command, struct.pack("hhqqi4x", mode, 0, start, length, 0))
    return call
posix, posix_wait = record(fcntl.F_SETLK), record(fcntl.F_SETLKW)
ofd, ofd_wait = record(fcntl.F_OFD_SETLK), record(fcntl.F_OFD_SETLKW)
def flock_wait(fd, mode, flags=0):
    fcntl.flock(fd, {READ: fcntl.LOCK_SH, WRITE: fcntl.LOCK_EX, NONE: fcntl.LOCK_UN}[mode] | flags)
def flock(fd, mode):
    flock_wait(fd, mode, fcntl.LOCK_NB)
def holder(fd, mode, start=0, length=0):
    answer = fcntl.fcntl(fd, fcntl.F_GETLK, struct.pack("hhqqi4x", mode, 0, start, length, 0))
    mode, _, start, length, pid = struct.unpack("hhqqi4x", answer)
    return "free" if mode == NONE else ({READ: "read", WRITE: "write"}[mode], start, length, pid)
def fork():
    """Leaves a child that shares every descriptor, and returns what ends it."""
    pid = os.fork()
    if not pid:
        time.sleep(600)
    return lambda: (os.kill(pid, signal.SIGKILL), os.waitpid(pid, 0)) and None
def interrupt(*_):
    raise OSError(errno.EINTR, "")
def until_alarm(wait, *args):
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    wait(*args)
names = globals()
for line in sys.stdin:
    try:
        names["value"] = None
        exec(line, names)
        print("ok" if value is None else value, flush=True)
    except OSError as error:
        print(errno.errorcode[error.errno], flush=True)
`

// A locker is a process that takes locks as it is told to. It has f open, as the variable f.
type locker struct{ *session }

func (l locker) answer() string {
	l.tb.Helper()
	from := l.stdout.awaited
	l.stdout.await(l.tb, "\n")
	return strings.TrimSpace(l.stdout.String()[from:l.stdout.awaited])
}

func (l locker) do(line string) string {
	l.tb.Helper()
	l.say(line)
	return l.answer()
}

func (l locker) ok(line string) {
	l.tb.Helper()
	require.Equal(l.tb, "ok", l.do(line), line)
}

// awaitSystemCall returns once the locker is inside fcntl(2) or flock(2).
func (l locker) awaitSystemCall(w *world) {
	l.tb.Helper()
	waiting := fmt.Sprintf("^(%d|%d) ", syscall.SYS_FCNTL, syscall.SYS_FLOCK)
	w.sh(fmt.Sprintf("until grep -qE %q /proc/%d/syscall; do sleep 0.005; done", waiting, l.Process.Pid))
}

// A lockWorld has a file f, in the project and through a mount beside it.
type lockWorld struct{ real, mount *world }

func newLockWorld(w *world) lockWorld {
	w.tb.Helper()
	w.write("f", "0123456789")
	mount := &world{w.tb, w.account, w.base, w.base + "/mnt"}
	w.ok("mkdir", mount.dir)
	w.ok("roguard", "mount", "--daemon", "--allow", ".", "--at", mount.dir, w.dir)
	w.tb.Cleanup(func() { w.run("roguard", "unmount", mount.dir) })
	return lockWorld{real: w, mount: mount}
}

func (w *world) locker() locker {
	w.tb.Helper()
	l := locker{w.sessionOf("python3", "-c", lockerProgram)}
	w.tb.Cleanup(func() {
		_ = syscall.Kill(-l.Process.Pid, syscall.SIGKILL) // It may have ended.
		l.wait()
	})
	return l
}

func (w *world) lockerOfF() locker {
	w.tb.Helper()
	l := w.locker()
	l.ok(`f = os.open("f", O_RDWR)`)
	return l
}

var lockCalls = []string{"flock", "posix", "ofd"}

func TestLocksHoldBothWays(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		m := newLockWorld(w)
		for name, sides := range map[string][2]*world{
			"on the disk": {m.real, m.real}, "inwards": {m.real, m.mount},
			"outwards": {m.mount, m.real}, "inside": {m.mount, m.mount},
		} {
			first, second := sides[0].lockerOfF(), sides[1].lockerOfF()
			for _, call := range lockCalls {
				first.ok(call + "(f, READ)")
				assert.Equal(t, "EAGAIN", second.do(call+"(f, WRITE)"), "%s %s", call, name)
				second.ok(call + "(f, READ); " + call + "(f, NONE)")
				first.ok(call + "(f, WRITE)")
				assert.Equal(t, "EAGAIN", second.do(call+"(f, READ)"), "%s %s", call, name)

				assert.Equal(t, "EINTR", second.do("until_alarm("+call+"_wait, f, READ)"), "%s %s", call, name)
				second.say(call + "_wait(f, WRITE)")
				second.awaitSystemCall(w)
				first.ok(`close(f); f = os.open("f", O_RDWR)`)
				require.Equal(t, "ok", second.answer())
				assert.Equal(t, "EAGAIN", first.do(call+"(f, READ)"), "%s %s", call, name)
				second.ok(call + "(f, NONE)")
			}
		}
	})
}

// Two of the three lockers are inside. Each step is also made on a plain file, and must give the same answer.
func TestRandomLocksMatchTheDisk(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	m := newLockWorld(w)
	w.outside().write("f", "")
	var twins [][2]locker
	for _, side := range []*world{m.real, m.mount, m.mount} {
		twins = append(twins, [2]locker{w.outside().lockerOfF(), side.lockerOfF()})
	}
	random := rand.New(rand.NewPCG(1, 2))
	answers := map[string]int{}
	for range 800 {
		mode := []string{"READ", "WRITE", "NONE"}[random.IntN(3)]
		bytes := fmt.Sprintf("%d, %d", random.IntN(20), random.IntN(6))
		line := []string{
			"posix(f, " + mode + ", " + bytes + ")", "ofd(f, " + mode + ", " + bytes + ")", "flock(f, " + mode + ")",
			`value = holder(f, WRITE, ` + bytes + `) == "free"`,
		}[random.IntN(4)]
		if random.IntN(30) == 0 {
			line = `close(os.open("f", O_RDONLY))`
		}
		pair := twins[random.IntN(len(twins))]
		pair[1].say(line)
		want := pair[0].do(line)
		require.Equal(t, want, pair[1].answer(), line)
		answers[want]++
	}
	assert.Len(t, answers, 4, "the steps are granted and refused, and find bytes locked and free")
}

func TestLocksEndAsOnTheDisk(t *testing.T) {
	t.Parallel()
	const read, write = `os.open("f", O_RDONLY)`, `os.open("f", O_RDWR)`
	cases := []struct{ name, lock, keeps, ends, call string }{
		{"another descriptor", "a = " + write + "; posix(a, WRITE)", "fork()", "close(" + read + ")", "posix"},
		{"an earlier one", "b = " + read + "; a = " + write + "; posix(a, WRITE)", "fork()", "close(b)", "posix"},
		{"a duplicate", "a = " + read + "; b = os.dup(a); posix(a, READ)", "pass", "close(b)", "posix"},
		{"shared with a child", "a = " + read + "; posix(a, READ)", "fork()()\nfork()", "close(a)", "posix"},
		{"emptied", `a = os.open("f", O_WRONLY | O_TRUNC); posix(a, WRITE)`, "fork()", "close(a)", "posix"},
		{
			"new", `os.unlink("f"); a = os.open("f", O_WRONLY | O_CREAT | O_EXCL); posix(a, WRITE)`,
			"fork()", "close(a)", "posix",
		},
		{"OFD", "a = " + read + "; ofd(a, READ)", "end = fork(); close(a)", "end()", "ofd"},
		{"OFD, to write", "a = " + write + "; ofd(a, WRITE)", "end = fork(); close(a)", "end()", "ofd"},
		{"flock, as go and cargo do", "a = " + read + "; flock(a, WRITE)", "end = fork(); close(a)", "end()", "flock"},
	}
	asEveryone(t, func(t *testing.T, w *world) {
		m := newLockWorld(w)
		for _, side := range []*world{m.real, m.mount} {
			for _, c := range cases {
				w.sh("rm f; touch f")
				side.sh("cat f")
				owner := side.locker()
				owner.ok(c.lock)
				for line := range strings.SplitSeq(c.keeps, "\n") {
					owner.ok(line)
				}
				other, outsider := side.lockerOfF(), m.real.lockerOfF()
				take := c.call + "(f, WRITE)"
				assert.Equal(t, "EAGAIN", other.do(take), "%s in %s", c.name, side.dir)
				assert.Equal(t, "EAGAIN", outsider.do(take), "%s in %s", c.name, side.dir)
				owner.ok(c.ends)
				assert.Equal(t, "ok", other.do(take), "%s in %s", c.name, side.dir)
				other.ok("close(f)")
				outsider.ok(c.call + "_wait(f, WRITE); close(f)")
			}
		}
	})
}

func TestCloseWithoutAFlushReachesAWaiterOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	m := newLockWorld(newWorld(t, ordinary))
	owner, outsider := m.mount.locker(), m.real.lockerOfF()
	owner.ok(`a = os.open("f", O_RDONLY); posix(a, READ); fork()`)
	require.Equal(t, "EAGAIN", outsider.do("posix(f, WRITE)"))
	owner.ok("close(a)")
	outsider.ok("posix_wait(f, WRITE)")
}

func TestLockIsFreeAsSoonAsItsFileIsClosed(t *testing.T) {
	t.Parallel()
	l := newLockWorld(newWorld(t, ordinary)).mount.locker()
	for _, call := range []string{"flock", "ofd"} {
		l.ok(`for _ in range(2000): a, b = os.open("f", O_RDWR), os.open("f", O_RDWR); ` +
			call + `(a, WRITE); close(a); ` + call + `(b, WRITE); close(b)`)
	}
}

func TestHolderAndDeadlockAreReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	m := newLockWorld(w)
	first, second, outsider := m.mount.lockerOfF(), m.mount.lockerOfF(), m.real.lockerOfF()
	first.ok("posix(f, WRITE, 0, 2); posix(f, WRITE, 2, 3)")
	outsider.ok("posix(f, READ, 20, 0)")
	assert.Equal(t, fmt.Sprintf("('write', 0, 5, %d)", first.Process.Pid), second.do("value = holder(f, READ, 1, 1)"))
	assert.Equal(t, "free", first.do("value = holder(f, WRITE, 0, 20)"))
	assert.Equal(t, "('read', 20, 0, 0)", second.do("value = holder(f, WRITE, 30, 1)"))
	assert.Equal(t, "('write', 0, 5, -1)", outsider.do("value = holder(f, READ)"))

	// Whichever asks last is refused, and lets the other through.
	second.ok("posix(f, WRITE, 5, 1)")
	const wait = `exec("try: posix_wait(f, WRITE, 0, 6)\nfinally: posix(f, NONE)")`
	first.say(wait)
	second.say(wait)
	assert.ElementsMatch(t, []string{"ok", "EDEADLOCK"}, []string{first.answer(), second.answer()})
}

func TestLockCoversWhatWasDoneUnderIt(t *testing.T) {
	t.Parallel()
	m := newLockWorld(newWorld(t, ordinary))
	sides := []locker{m.real.lockerOfF(), m.mount.lockerOfF()}
	for _, l := range sides {
		l.ok("page = mmap.mmap(f, 10)")
	}
	sides[0].ok("page[0] = 0")
	for i := range 120 {
		call := lockCalls[i/40]
		got := sides[i%2].do(fmt.Sprintf(`%s(f, WRITE); value = page[0], os.fstat(f).st_size, os.path.exists("%d"); `+
			`page[0] += 1; os.pwrite(f, b"x", value[1]); os.path.exists("%d"); os.mkdir("%d"); %[1]s(f, NONE)`,
			call, i-1, i+1, i))
		require.Equal(t, fmt.Sprintf("(%d, %d, %s)", i, 10+i, map[bool]string{true: "True", false: "False"}[i > 0]), got)
	}
}

func TestLockFollowsAStagedFileIntoTheTree(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	w.write("f", "old")
	inside := locker{w.sessionOf("roguard", guarded("--allow f", "python3", "-c", lockerProgram)...)}
	inside.ok(`a = os.open("f.tmp.1.0123456789ab", O_RDWR | O_CREAT | O_EXCL); flock(a, WRITE); posix(a, WRITE)`)
	require.NotContains(t, w.sh("ls"), "tmp", "it is staged")
	inside.ok(`os.rename("f.tmp.1.0123456789ab", "f")`)
	outsider := w.lockerOfF()
	assert.Equal(t, "EAGAIN", outsider.do("flock(f, READ)"))
	assert.Equal(t, "EAGAIN", outsider.do("posix(f, READ)"))
	inside.ok("close(a)")
	outsider.ok("flock_wait(f, WRITE); posix_wait(f, WRITE)")
	inside.end()
}

func TestWaitForALockHoldsNothingUp(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("touch f g")
		outsider := w.lockerOfF()
		outsider.ok(`flock(f, WRITE); g = os.open("g", O_RDWR)`)
		s := w.session("--allow .", "")
		script := fmt.Sprintf(`exec 8<g; flock 8; waiters=
			for i in $(seq 20); do flock f touch never & waiters="$waiters $!"; done
			for pid in $waiters; do until grep -q '^%d ' /proc/$pid/syscall; do sleep 0.005; done; done
			echo more >> src/auth/login.py; set -- $waiters
			{ kill -TERM $1; wait $1; echo $?; kill -KILL $2; wait $2; echo $?; } 2>/dev/null`, syscall.SYS_FLOCK)
		assert.Equal(t, "143\n137\n", s.ask(script))
		assert.Equal(t, "EAGAIN", outsider.do("flock(g, READ)"))
		assert.Zero(t, s.end().status)
		outsider.ok("flock(g, WRITE)")
		assert.Equal(t, []change{{"src/auth/login.py", "modified", ""}}, w.report().Changes)
	})
}

func TestUnmountEndsLocksAndWaits(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		m := newLockWorld(w)
		inside, outsider := m.mount.lockerOfF(), m.real.lockerOfF()
		outsider.ok("flock(f, WRITE)")
		inside.ok("posix(f, WRITE)")
		inside.say("flock_wait(f, WRITE)")
		inside.awaitSystemCall(w)
		w.ok("roguard", "unmount", m.mount.dir)
		assert.Contains(t, []string{"ENOTCONN", "ECONNABORTED"}, inside.answer())
		outsider.ok("posix(f, WRITE)")
	})
}

// BenchmarkLock measures taking and giving up a POSIX lock that nobody else wants.
func BenchmarkLock(b *testing.B) {
	l := newLockWorld(newWorld(b, ordinary)).mount.lockerOfF()
	const rounds = 5000
	start := time.Now()
	l.ok(fmt.Sprintf("for _ in range(%d): posix(f, READ); posix(f, NONE)", rounds))
	b.ReportMetric(float64(time.Since(start).Nanoseconds())/rounds, "ns/op")
}
