package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// This file builds a view out of mounts, in init's own mount namespace.

const restrictedFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// mountView makes the mounts, and hands the server what it needs to serve the guard.
func mountView(server *channel, v *view) error {
	// The device is opened first, since the /dev that root gets may lack it. It is closed at the end,
	// so that the server is its only holder, and the mount dies when the server does.
	device, err := mountpoint.OpenDevice()
	if err != nil {
		return err
	}
	defer device.Close()
	// What is mounted later would arrive writable, and could be another way to Dir.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return obstacle.Mount("keep mounts private", err)
	}
	if !v.isAllWritable() {
		if err := remountReadOnly(v); err != nil {
			return err
		}
	}
	if err := unix.Mount("proc", "/proc", "proc", restrictedFlags, ""); err != nil {
		return obstacle.Mount("mount /proc", err)
	}
	if err := mountReadOnly(v); err != nil {
		return err
	}
	if err := hide(v); err != nil {
		return err
	}
	if err := mountGuard(server, device, v.Dir); err != nil {
		return err
	}
	for _, a := range v.Aliases {
		if err := unix.Mount(a.Of, a.At, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("cannot guard %s, which is a bind mount of %s: %w; unmount it first",
				a.At, a.Of, err)
		}
	}
	return nil
}

func mountGuard(server *channel, device *os.File, dir string) error {
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w", err)
	}
	defer procfs.Close()
	if err := mountpoint.MountPrivate(device, dir); err != nil {
		return err
	}
	server.send(message{Kind: msgMounted, files: []*os.File{device, procfs}})
	return nil
}

// A clone is a copy of the mounts at a path, as they were, to be put back there.
type clone struct {
	fd   int
	path string
}

func cloneOf(path string) (clone, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, flags)
	if err != nil {
		return clone{}, obstacle.Mount("bind "+path, err)
	}
	return clone{fd, path}, nil
}

func (c clone) restrict(attributes uint64) error {
	err := unix.MountSetattr(c.fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	if err != nil {
		return obstacle.Mount("restrict "+c.path, err)
	}
	return nil
}

// makeReadOnly also gives a symbolic link every flag that bubblewrap wants. Otherwise bubblewrap
// would try to add them, follow the link, and give up on finding no mount there.
func (c clone) makeReadOnly() error {
	if _, err := os.Readlink(c.path); err == nil {
		return c.restrict(unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV)
	}
	return c.restrict(unix.MOUNT_ATTR_RDONLY)
}

func attachAll(clones []clone) error {
	for _, c := range clones {
		if err := unix.MoveMount(c.fd, "", unix.AT_FDCWD, c.path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return obstacle.Mount("bind "+c.path, err)
		}
		_ = unix.Close(c.fd)
	}
	return nil
}

// remountReadOnly makes everything read-only but for v.Writable.
func remountReadOnly(v *view) error {
	var kept []clone
	attributes := uint64(unix.MOUNT_ATTR_RDONLY)
	if v.HostRoot {
		dev, err := replaceDev(v)
		if err != nil {
			return err
		}
		kept = append(kept, dev)
		attributes |= unix.MOUNT_ATTR_NODEV
	}
	for _, path := range v.Writable {
		c, err := cloneOf(path)
		if err == nil && v.HostRoot && !isMeantForDevices(path) {
			err = c.restrict(unix.MOUNT_ATTR_NODEV)
		}
		if err != nil {
			return err
		}
		kept = append(kept, c)
	}
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	if err != nil {
		return obstacle.Mount("make the machine read-only", err)
	}
	return attachAll(kept)
}

// mountReadOnly protects v.ReadOnly where it lies in a writable path, and pins the folders above it.
func mountReadOnly(v *view) error {
	readOnly := slices.DeleteFunc(slices.Clone(v.ReadOnly), func(path string) bool { return !v.isWritable(path) })
	readOnly = outermost(existing(readOnly))
	if v.HostRoot && !v.isAllWritable() {
		readOnly = append(readOnly, kernelSettings()...)
	}
	for _, path := range movableAbove(v, slices.Concat(readOnly, existing(v.InUse), []string{v.Dir})) {
		// A mount point cannot be renamed or removed.
		if err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return obstacle.Mount("pin "+path, err)
		}
	}
	var clones []clone
	for i, path := range slices.Concat(readOnly, v.Exempt) {
		c, err := cloneOf(path)
		if err == nil && i < len(readOnly) {
			err = c.makeReadOnly()
		}
		if err != nil {
			return err
		}
		clones = append(clones, c)
	}
	return attachAll(clones)
}

func existing(all []string) []string { return slices.DeleteFunc(slices.Clone(all), isMissing) }

// hide covers what is not the command's business.
func hide(v *view) error {
	for _, socket := range v.Sockets {
		if withinAny(socket, v.Private) {
			continue // Codex's sandbox refuses to start if there is a mount in its daemon's folder
		}
		err := unix.Mount(os.DevNull, socket, "", unix.MS_BIND, "")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return obstacle.Mount("hide "+socket, err)
		}
	}
	for _, folder := range v.Private {
		options := fmt.Sprintf("mode=0700,uid=%d", v.Owner)
		if err := unix.Mount("private", folder, "tmpfs", restrictedFlags, options); err != nil {
			return obstacle.Mount("cover "+folder, err)
		}
	}
	for _, folder := range existing(v.RunFolders) {
		err := unix.Mount("hidden", folder, "tmpfs", restrictedFlags|unix.MS_RDONLY, "mode=0555")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return obstacle.Mount("hide "+folder, err)
		}
	}
	return nil
}
