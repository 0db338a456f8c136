package integration

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/policy"
)

// breakCalls has strace tamper with the server's use of one of its files, from now on.
func (s *session) breakCalls(w *world, file, injection string) {
	s.tb.Helper()
	call, _, _ := strings.Cut(injection, ":")
	tracer := w.outside().start(w.outside().command("strace", "-fo", "/dev/null", "-p", fmt.Sprint(s.Process.Pid),
		"-P", file, "-e", "trace="+call, "-e", "inject="+injection))
	s.tb.Cleanup(func() { tracer.wait() })
	tracer.stderr.await(s.tb, "attached")
}

func TestBrokenDeviceLeavesTheLogUnsealed(t *testing.T) {
	t.Parallel()
	for injection, cause := range map[string]string{
		"read:error=EIO":     "cannot read the kernel's requests: input/output error",
		"read:retval=3":      "cannot understand a request",
		"write:error=EINVAL": "cannot answer the kernel's request",
	} {
		w := newWorld(t, root)
		s := w.session("--allow .", "")
		require.Empty(t, s.ask("touch before"))
		s.breakCalls(w, "/dev/fuse", injection)
		s.say("touch after")
		r := s.end()
		assert.Equal(t, 125, r.status, injection)
		assert.Contains(t, r.stderr, "the log is unsealed: "+cause)
		assert.Equal(t, "incomplete", w.report().Verdict, injection)
	}
}

func TestAbortedConnectionLeavesTheLogUnsealed(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, root)
	s := w.session("--allow .", "")
	connection := strings.TrimSpace(s.ask("stat -c %Ld ."))
	w.outside().ok("unshare", "-m", "sh", "-ec", "mkdir ctl; mount -t fusectl ctl ctl; echo > ctl/"+connection+"/abort")
	assert.Contains(t, s.end().stderr, "the log is unsealed")
	assert.Equal(t, "incomplete", w.report().Verdict)
}

// The test plays the kernel, which sends no such requests of its own accord.
func TestRequestThatGoFuseRejectsIsAFault(t *testing.T) {
	t.Parallel()
	const opInit, opMkdir, opUnknown = 26, 9, 999
	request := func(opcode uint32, body ...uint32) []byte {
		words := append([]uint32{uint32(40 + 4*len(body)), opcode, 2, 0, 1, 0, 0, 0, 0, 0}, body...)
		message, err := binary.Append(nil, binary.NativeEndian, words)
		require.NoError(t, err)
		return message
	}
	for opcode, isFault := range map[uint32]bool{opMkdir: true, opUnknown: false} {
		dir := t.TempDir()
		rules, err := policy.Load(dir, policy.Options{})
		require.NoError(t, err)
		log, err := audit.Create(filepath.Join(t.TempDir(), "run"), audit.Header{Dir: dir})
		require.NoError(t, err)
		server, err := fuse.New(fuse.Config{Policy: rules, Log: log})
		require.NoError(t, err)
		ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
		require.NoError(t, err)
		kernel := os.NewFile(uintptr(ends[0]), "kernel")
		procfs, err := os.Open("/proc")
		require.NoError(t, err)
		for _, message := range [][]byte{request(opInit, 7, 31, 0, 0), request(opcode)} {
			_, err = kernel.Write(message)
			require.NoError(t, err)
		}
		require.NoError(t, server.Serve(fuse.Connection{Device: os.NewFile(uintptr(ends[1]), "device"), Proc: procfs}))
		for range 2 {
			_, err = kernel.Read(make([]byte, 256))
			require.NoError(t, err)
		}
		fault := server.Close()
		assert.Equal(t, isFault, fault != nil, "request %d: %v", opcode, fault)
		require.NoError(t, log.Close())
		require.NoError(t, kernel.Close())
	}
}

func TestWhenTheWatcherFailsCachesAreShort(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, root)
	s := w.session("", "")
	s.await(look, w.run("bash", "-c", look).stdout)
	s.breakCalls(w, "anon_inode:inotify", "read:error=EIO")
	for _, edit := range editsFromOutside {
		w.sh(edit)
		s.await(look, w.run("bash", "-c", look).stdout)
	}
	const warning = "some folders are cached for only 50ms, which is slower: inotify has stopped reporting changes"
	assert.Contains(t, s.end().stderr, "warning: "+warning)
	assert.Equal(t, []string{warning + ": input/output error"}, w.report().Warnings)
}
