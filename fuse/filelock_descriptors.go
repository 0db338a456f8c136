package fuse

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A descriptorList is those by which the owner of a POSIX lock had the file open when it took the lock.
// It is empty for an OFD lock, and if /proc does not tell. The lock then lasts until its open file's last close.
// It is immutable.
type descriptorList struct {
	proc    procFolder
	owner   lockOwner
	process string
	// file is what fdinfo says of each of them, to tell it from a later use of its number.
	file    string
	numbers []string
}

// listDescriptors is for a thread that awaits the answer to its request for a record lock.
func listDescriptors(proc procFolder, got fileLock, thread uint32) *descriptorList {
	list := &descriptorList{proc: proc, owner: got.owner, process: strconv.Itoa(int(got.pid))}
	task := fmt.Sprintf("%d/task/%d", got.pid, thread)
	number, isPOSIX := proc.posixLockCall(task)
	if !isPOSIX {
		return list
	}
	list.file, _ = proc.fileOf(task, number)
	if list.file == "" {
		return list
	}
	all, _ := proc.names(task + "/fdinfo")
	list.numbers = slices.DeleteFunc(all, func(number string) bool {
		file, _ := proc.fileOf(task, number)
		return file != list.file
	})
	return list
}

// anyIsClosed says no where it cannot tell: a lock had better last too long than end too soon.
func (list *descriptorList) anyIsClosed() bool {
	return slices.ContainsFunc(list.numbers, func(number string) bool {
		if list.mayBeOpenIn(list.process, number) {
			return false
		}
		// The first thread may have ended before the others.
		threads, err := list.proc.names(list.process + "/task")
		return (err == nil || hasVanished(err)) && !slices.ContainsFunc(threads, func(thread string) bool {
			return list.mayBeOpenIn(list.process+"/task/"+thread, number)
		})
	})
}

func (list *descriptorList) mayBeOpenIn(task, number string) bool {
	file, err := list.proc.fileOf(task, number)
	if err != nil {
		return !hasVanished(err)
	}
	return file == list.file
}

func hasVanished(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ESRCH)
}

// A procFolder is the /proc of the PID namespace that made the mount.
type procFolder struct{ *os.File }

// posixLockCall returns the descriptor through which a waiting task is asking for a lock, if that is a POSIX lock.
func (p procFolder) posixLockCall(task string) (number string, isPOSIX bool) {
	call, _ := p.read(task + "/syscall")
	// It has sent its request, but may not have gone to sleep yet.
	for pause := 10 * time.Microsecond; call == "running\n" && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		call, _ = p.read(task + "/syscall")
	}
	var systemCall int
	var descriptor, command uint64
	if _, err := fmt.Sscanf(call, "%d %v %v", &systemCall, &descriptor, &command); err != nil {
		return "", false
	}
	// Both arguments are ints, in registers that may be wider.
	return strconv.Itoa(int(int32(descriptor))), int32(command) == unix.F_SETLK || int32(command) == unix.F_SETLKW
}

// fileOf returns a text that is the same for a task's descriptors of one file, or "" before Linux 5.14.
// Unlike stat(2), it makes no request to the mount.
func (p procFolder) fileOf(task, number string) (string, error) {
	info, err := p.read(task + "/fdinfo/" + number)
	fields := strings.Fields(info)
	at := slices.Index(fields, "mnt_id:")
	if at < 0 || len(fields) < at+4 || fields[at+2] != "ino:" {
		return "", err
	}
	return fields[at+1] + " " + fields[at+3], err
}

func (p procFolder) open(name string) (int, error) {
	return unix.Openat(int(p.Fd()), name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

// read returns the beginning of a file.
func (p procFolder) read(name string) (string, error) {
	fd, err := p.open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(fd) }()
	var text [256]byte
	n, err := unix.Read(fd, text[:])
	return string(text[:max(n, 0)]), err
}

func (p procFolder) names(folder string) ([]string, error) {
	fd, err := p.open(folder)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), folder)
	defer file.Close()
	return file.Readdirnames(-1)
}
