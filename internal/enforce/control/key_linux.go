package control

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// newKey hides a secret in the name of a memory file, which shows only in /proc/PID/fd. The kernel lets only those
// read that who may inspect this process. That leaves out other users, and whatever any run has started:
// a Landlock domain or a user namespace keeps it from all processes outside, and cannot be left.
func newKey(string) (key, error) {
	secret := rand.Text()
	fd, err := unix.MemfdCreate(secret, unix.MFD_CLOEXEC)
	if err != nil {
		return key{}, os.NewSyscallError("memfd_create", err)
	}
	return key{secret, os.NewFile(uintptr(fd), "key")}, nil
}

// readKey opens nothing, so a false server cannot have it read a file. It returns "" if it may not look.
func readKey(server, fd int) string {
	name, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", server, fd))
	return strings.TrimSuffix(strings.TrimPrefix(name, "/memfd:"), " (deleted)")
}

func peerOfSocket(fd int) (peer, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	return peer{int(credentials.Pid), int(credentials.Uid)}, nil
}
