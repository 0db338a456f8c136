package proc

import (
	"bytes"
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// A kernel is asked through one mount of /proc: dir, or else the one that prefix names.
type kernel struct {
	dir    *os.File
	prefix string
}

// local knows processes by the ids that this one sees.
var local = kernel{prefix: "/proc/"}

var errMalformed = errors.New("malformed file in /proc")

func (k kernel) open(id int, name string) (*os.File, error) {
	path := k.prefix + strconv.Itoa(id) + "/" + name
	fd, err := unix.Openat(int(k.dir.Fd()), path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// read returns what can be read of a file, which may be nothing.
func (k kernel) read(id int, name string, limit int64) []byte {
	file, err := k.open(id, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, 4096))
	_, _ = data.ReadFrom(io.LimitReader(file, limit))
	return data.Bytes()
}

// readlink returns "" if the link cannot be read.
func (k kernel) readlink(id int, name string) string {
	buf := make([]byte, unix.PathMax)
	n, _ := unix.Readlinkat(int(k.dir.Fd()), k.prefix+strconv.Itoa(id)+"/"+name, buf)
	return string(buf[:max(n, 0)])
}

func (k kernel) processOf(tid int) (int, error) {
	_, rest, _ := bytes.Cut(k.read(tid, "status", 512), []byte("\nTgid:\t"))
	digits, _, _ := bytes.Cut(rest, []byte("\n"))
	return strconv.Atoi(string(digits))
}

func (k kernel) stat(pid int) (stat, error) {
	file, err := k.open(pid, "stat")
	if err != nil {
		return stat{}, err
	}
	defer file.Close()
	return readStat(file)
}

// Field numbers from proc_pid_stat(5).
const (
	fieldParent, fieldSession, fieldFlags, fieldStartTime = 4, 6, 9, 22
	fieldStartCode, fieldStartStack                       = 26, 28
	fieldArgStart, fieldEnvEnd                            = 48, 51
)

// pread reads once, from the start. File.ReadAt would read a second time, to find the end.
func pread(file *os.File, into []byte) (n int, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { n, err = unix.Pread(int(fd), into, 0) })
	return n, cmp.Or(closed, err)
}

// readStat makes the identity from the name, the start time and where the program lies in memory.
func readStat(file *os.File) (s stat, err error) {
	var buf [1024]byte
	n, err := pread(file, buf[:])
	if err != nil {
		return s, err
	}
	// The name, field 2, is in parentheses and may hold anything.
	nameEnd := bytes.LastIndexByte(buf[:n], ')')
	if nameEnd < 0 {
		return s, errMalformed
	}
	// Every gated request waits for this, so the fields are found in one pass.
	var starts [fieldEnvEnd + 2]uint16
	last := 2
	for i := nameEnd + 1; i < n && last <= fieldEnvEnd; i++ {
		if buf[i] <= ' ' {
			last++
			starts[last] = uint16(i + 1)
		}
	}
	if last <= fieldEnvEnd {
		return s, errMalformed
	}
	fields := func(from, to int) []byte { return buf[starts[from] : starts[to+1]-1] }
	s.parent, _ = strconv.Atoi(string(fields(fieldParent, fieldParent)))
	s.session, _ = strconv.Atoi(string(fields(fieldSession, fieldSession)))
	s.started, _ = strconv.ParseInt(string(fields(fieldStartTime, fieldStartTime)), 10, 64)
	const forkNoExec = 0x40 // PF_FORKNOEXEC
	flags, _ := strconv.Atoi(string(fields(fieldFlags, fieldFlags)))
	s.isFork = flags&forkNoExec != 0
	hashed := append(buf[:nameEnd], fields(fieldSession, fieldSession)...) // over what has been read already
	hashed = append(hashed, fields(fieldStartTime, fieldStartTime)...)
	hashed = append(hashed, fields(fieldStartCode, fieldStartStack)...)
	hashed = append(hashed, fields(fieldArgStart, fieldEnvEnd)...)
	s.identity = identity(maphash.Bytes(identitySeed, hashed))
	return s, nil
}

// program returns as much as can be read.
func (k kernel) program(tid int) program {
	return program{k.readlink(tid, "exe"), k.read(tid, "cmdline", maxArgvBytes+1), k.read(tid, "environ", 1<<20)}
}

// mayBeOrphanOf is false, because init adopts the orphans of its own descendants.
func (kernel) mayBeOrphanOf(_, _ int) bool { return false }
