package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

const ownDescriptors = "/proc/self/fd"

var socketsAtHome = []string{".docker/run", ".docker/desktop"}

// inInitialUserNamespace reports whether uid 0 here is the one that owns the kernel's settings.
func inInitialUserNamespace() bool {
	var settings unix.Stat_t
	return unix.Stat("/proc/sys/kernel", &settings) == nil && settings.Uid == 0
}

func systemCaches() []State { return nil }

func isWalkable(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Type != unix.FUSE_SUPER_MAGIC && stat.Type != unix.PROC_SUPER_MAGIC
}

// closeSent closes a socket that has been sent through a channel.
func closeSent(socket *os.File) { _ = socket.Close() }
