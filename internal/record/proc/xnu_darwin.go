package proc

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A kernel is XNU, of which there is only the local one.
type kernel struct{}

var local kernel

// Kinds of proc_pidinfo, and their layouts, from XNU's proc_info.h and proc_info_private.h.
const (
	infoFolders, foldersBytes, workingFolderAt = 9, 2352, 152
	infoPath, pathBytes                        = 11, 4096
	infoIdentifiers, identifiersBytes          = 17, 56 // they change at exec
	infoCoalitions, coalitionsBytes            = 20, 40
)

// pidInfo leaves buf as it is if the kernel does not tell.
func pidInfo(pid int, kind uintptr, buf []byte) {
	const callPidInfo = 2
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, callPidInfo, uintptr(pid), kind, 0,
		uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)))
}

func describe(pid int) (*unix.KinfoProc, error) { return unix.SysctlKinfoProc("kern.proc.pid", pid) }

func (kernel) stat(pid int) (stat, error) {
	info, err := describe(pid)
	if err != nil {
		return stat{}, err
	}
	facts := struct {
		name        [17]byte
		started     int64
		session     int
		identifiers [identifiersBytes]byte
	}{name: info.Proc.P_comm, started: info.Proc.P_starttime.Nano()}
	facts.session, _ = unix.Getsid(pid)
	pidInfo(pid, infoIdentifiers, facts.identifiers[:])
	return stat{
		parent: int(info.Eproc.Ppid), session: max(facts.session, 0), started: facts.started,
		identity: identity(maphash.Comparable(identitySeed, facts)),
	}, nil
}

func (kernel) program(pid int) program {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // another user's are closed to us
	p := parseProcArgs(data)
	path := make([]byte, pathBytes)
	pidInfo(pid, infoPath, path)
	p.exe = cmp.Or(unix.ByteSliceToString(path), p.exe)
	return p
}

// mayBeOrphanOf is asked about a child of process 1. It goes by what an orphan keeps: its age, and its
// coalition, which it shares with all that one terminal program or launchd job has started.
func (kernel) mayBeOrphanOf(init, pid int) bool {
	first, firstErr := describe(init)
	orphan, orphanErr := describe(pid)
	if firstErr != nil || orphanErr != nil {
		return true
	}
	var ours, theirs [coalitionsBytes]byte
	pidInfo(init, infoCoalitions, ours[:])
	pidInfo(pid, infoCoalitions, theirs[:])
	return isYounger(orphan, first) && bytes.Equal(ours[:8], theirs[:8])
}

func isYounger(a, than *unix.KinfoProc) bool {
	return a.Proc.P_starttime.Nano() > than.Proc.P_starttime.Nano()
}
