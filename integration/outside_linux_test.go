package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// await asks until script prints want. The caches last an hour, so only their
// expiry can end the wait; how soon it does is a benchmark's business.
func (s *session) await(script, want string) {
	s.tb.Helper()
	got := s.ask(script)
	for deadline := time.Now().Add(patience / 4); got != want && time.Now().Before(deadline); got = s.ask(script) {
		time.Sleep(5 * time.Millisecond)
	}
	require.Equal(s.tb, want, got)
}

// look opens no file, since an open renews what is cached by itself.
const look = `stat -c '%n %i %F %s %a %h %y' . config config/{prod.yaml,new,sub,sub/a} src/auth{,/login.py} moved/auth/login.py 2>/dev/null; find . | sort`

var editsFromOutside = []string{
	"echo more >> " + protected, "chmod 600 " + protected, "sed -i s/30/3000/ " + protected, "touch config/new", "rm config/new",
	"mkdir config/sub", "echo a > config/sub/a", "rm -r config/sub; mkdir config/sub", "echo again > config/sub/a", "rm -r config/sub; touch config/sub",
	"ln -s prod.yaml config/new", "mv src moved", "mkdir -p src/auth", "echo other > src/auth/login.py", "probe exchange src moved",
	"echo more >> src/auth/login.py", "chmod 700 src/auth .", "rm -r config",
}

func TestEditsFromOutsideAreSeen(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		s := w.session("", "")
		for _, edit := range append([]string{"true"}, editsFromOutside...) {
			w.sh(edit)
			s.await(look, w.run("bash", "-c", look).stdout)
		}
		assert.NotContains(t, s.end().stderr, "warning")
	})
}

func TestOpenFileSeesAnEditInPlaceButNotAReplacement(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const read = `python3 -c 'import os; print(os.pread(3, 99, 0), os.fstat(3).st_size)'`
	w.write("f", "one")
	s := w.session("", "")
	s.await("exec 3<f; "+read, "b'one' 3\n")
	w.sh("cp -p f ../was; printf two | dd of=f conv=notrunc status=none; touch -r ../was f")
	s.await(read, "b'two' 3\n")
	w.sh("printf ' more' >> f; printf three > new; mv new f")
	s.await("stat -c %s f; cat f", "5\nthree")
	assert.Equal(t, "b'two more' 8\n", s.ask(read))
	s.end()
}

func TestDenyReadFileStaysDeniedWhenReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write(".env", "old")
	w.write("public", "hunter2")
	s := w.session("--deny-read .env", "")
	require.Equal(t, "hunter2", s.ask("cat public"))
	w.sh("mv public .env")
	s.await("stat -c %s .env", "7\n")
	assert.Equal(t, "cat: .env: Permission denied\n", s.ask("cat .env"))
	s.end()
}

func TestWithoutWatchesCachesAreShort(t *testing.T) {
	t.Parallel()
	for sysctl, value := range map[string]string{"max_inotify_watches": "2", "max_inotify_instances": "0"} {
		w := newWorld(t, ordinary)
		s := w.sessionOf("unshare", "-Urm", "sh", "-ec", "echo "+value+" > /proc/sys/user/"+sysctl+"; exec roguard run -- bash")
		for _, edit := range append([]string{"true"}, editsFromOutside...) {
			w.sh(edit)
			s.await(look, w.run("bash", "-c", look).stdout)
		}
		assert.Regexp(t, `warning: some folders are cached for only 50ms.*fs\.inotify\.max_user`, s.end().stderr)
		assert.Len(t, w.report().Warnings, 1)
	}
}

func TestEditsAreSeenThoughTheirEventsWereLost(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	limit, err := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(w.read("/proc/sys/fs/inotify/max_queued_events")))
	require.NoError(t, err)
	w.sh("touch a b")
	s := w.session("", "")
	s.await(look, w.run("bash", "-c", look).stdout)
	require.NoError(t, s.Process.Signal(syscall.SIGSTOP))
	for i := range limit + 1 {
		require.NoError(t, os.Chmod(filepath.Join(w.dir, []string{"a", "b"}[i%2]), 0o644))
	}
	w.sh("echo more >> " + protected + "; touch config/new; mv src moved")
	require.NoError(t, s.Process.Signal(syscall.SIGCONT))
	s.await(look, w.run("bash", "-c", look).stdout)
	w.sh("mkdir config/sub")
	s.await(look, w.run("bash", "-c", look).stdout)
	s.end()
}

// BenchmarkEditFromOutside measures how long a stat inside takes to show an edit.
func BenchmarkEditFromOutside(b *testing.B) {
	w := newWorld(b, ordinary)
	s := w.session("", "")
	var slowest time.Duration
	for size := range 200 {
		s.ask("test -e new")
		name := filepath.Join(w.dir, "new")
		require.NoError(b, os.WriteFile(name+".tmp", make([]byte, size+1), 0o644))
		require.NoError(b, os.Rename(name+".tmp", name))
		start := time.Now()
		s.ask(fmt.Sprintf(`until [ "$(stat -c %%s new 2>&1)" = %d ]; do :; done`, size+1))
		if slowest = max(slowest, time.Since(start)); size%2 == 0 {
			require.NoError(b, os.Remove(name))
		}
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	s.end()
}
