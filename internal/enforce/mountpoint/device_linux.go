package mountpoint

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/obstacle"
)

const (
	devicePath = "/dev/fuse"
	subtype    = "roguard"
	fsType     = "fuse." + subtype
)

// OpenDevice opens a new FUSE connection, for MountPrivate.
func OpenDevice() (*os.File, error) { return openDevice(devicePath) }

// openDevice does not go through package os, whose poller would make the descriptor non-blocking.
func openDevice(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, unix.EACCES):
		return nil, obstacle.Errorf(obstacle.DeviceForbidden,
			"no permission to open /dev/fuse; as root, run `chmod 666 /dev/fuse`, which is how distributions ship it")
	case err != nil:
		return nil, obstacle.Errorf(obstacle.NoDevice,
			"cannot open /dev/fuse: %v; run `modprobe fuse`, or start the container with --device /dev/fuse", err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// mount mounts for all to see, and returns the device.
func mount(source, target string) (*os.File, error) {
	device, err := OpenDevice()
	if err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 {
		_ = device.Close() // It was worth trying: the helper's words for a missing device do not say what to do.
		return mountWithHelper(source, target)
	}
	if err := mountDevice(device, source, target); err != nil {
		_ = device.Close()
		return nil, err
	}
	return device, nil
}

// MountPrivate mounts in a namespace of the caller's own. Nobody outside can see the mount, so it names no run.
func MountPrivate(device *os.File, target string) error { return mountDevice(device, subtype, target) }

// mountDevice calls mount(2), which takes CAP_SYS_ADMIN in the current user namespace.
func mountDevice(device *os.File, source, target string) error {
	options := fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d,default_permissions,allow_other",
		device.Fd(), unix.S_IFDIR, os.Geteuid(), os.Getegid())
	err := unix.Mount(source, target, fsType, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOATIME, options)
	return obstacle.Mount("mount on "+target, err)
}

// CanMount reports whether this process is root, and may mount without a helper or a user namespace.
func CanMount() bool {
	var caps [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0])
	return err == nil && os.Geteuid() == 0 && caps[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}
