package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// This file builds a view out of mounts, in init's own mount namespace.

const sealed = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// enclose makes the mounts, and hands the server what it needs to serve the guard.
func enclose(server *channel, v *view) error {
	// Root's /dev will not have it. With the server as its only holder, the mount dies when the server does.
	device, err := openDevice(devicePath)
	if err != nil {
		return err
	}
	defer device.Close()
	// What is mounted later would arrive writable, and could be another way to Dir.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return notPermitted("keep mounts private", err)
	}
	if !v.isOpen() {
		if err := freezeMachine(v); err != nil {
			return err
		}
	}
	if err := unix.Mount("proc", "/proc", "proc", sealed, ""); err != nil {
		return notPermitted("mount /proc", err)
	}
	if err := shield(v); err != nil {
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
			return fmt.Errorf("cannot guard %s, which is a bind mount of %s: %w; unmount it first", a.At, a.Of, err)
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
	if err := mountDevice(device, subtype, dir); err != nil {
		return err
	}
	server.send(message{kind: msgMounted, files: []*os.File{device, procfs}})
	return nil
}

// A clone is a copy of the mounts at a path, as they were, to be put back there.
type clone struct {
	fd   int
	path string
}

func cloneOf(path string) (clone, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return clone{}, notPermitted("bind "+path, err)
	}
	return clone{fd, path}, nil
}

func (c clone) restrict(attributes uint64) error {
	if err := unix.MountSetattr(c.fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes}); err != nil {
		return notPermitted("restrict "+c.path, err)
	}
	return nil
}

// freeze gives a symbolic link every flag that bubblewrap wants. Or that would
// try to add them, follow the link, and give up on finding no mount there.
func (c clone) freeze() error {
	if _, err := os.Readlink(c.path); err == nil {
		return c.restrict(unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV)
	}
	return c.restrict(unix.MOUNT_ATTR_RDONLY)
}

func attachAll(clones []clone) error {
	for _, c := range clones {
		if err := unix.MoveMount(c.fd, "", unix.AT_FDCWD, c.path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return notPermitted("bind "+c.path, err)
		}
		_ = unix.Close(c.fd)
	}
	return nil
}

// freezeMachine makes everything read-only but for v.Writable.
func freezeMachine(v *view) error {
	var kept []clone
	attributes := uint64(unix.MOUNT_ATTR_RDONLY)
	if v.MachineRoot {
		var err error
		if kept, err = replaceDev(v); err != nil {
			return err
		}
		attributes |= unix.MOUNT_ATTR_NODEV
	}
	for _, path := range v.Writable {
		c, err := cloneOf(path)
		if err == nil && v.MachineRoot && !isMeantForDevices(path) {
			err = c.restrict(unix.MOUNT_ATTR_NODEV)
		}
		if err != nil {
			return err
		}
		kept = append(kept, c)
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes}); err != nil {
		return notPermitted("make the machine read-only", err)
	}
	return attachAll(kept)
}

// shield protects what lies in the writable paths.
func shield(v *view) error {
	frozen := outermost(slices.DeleteFunc(slices.Clone(v.Frozen), func(path string) bool { return !v.isWritable(path) || isMissing(path) }))
	if v.MachineRoot && !v.isOpen() {
		frozen = append(frozen, kernelSettings()...)
	}
	for _, path := range movableAbove(v, slices.Concat(frozen, slices.DeleteFunc(slices.Clone(v.Current), isMissing), []string{v.Dir})) {
		// A mount point cannot be renamed or removed.
		if err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return notPermitted("pin "+path, err)
		}
	}
	var clones []clone
	for i, path := range slices.Concat(frozen, v.Thawed) {
		c, err := cloneOf(path)
		if err == nil && i < len(frozen) {
			err = c.freeze()
		}
		if err != nil {
			return err
		}
		clones = append(clones, c)
	}
	return attachAll(clones)
}

// hide covers what is not the command's business.
func hide(v *view) error {
	for _, socket := range v.Sockets {
		if withinAny(socket, v.Private) {
			continue // Codex's sandbox refuses to start if there is a mount in its daemon's folder
		}
		if err := unix.Mount(os.DevNull, socket, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return notPermitted("hide "+socket, err)
		}
	}
	for _, folder := range v.Private {
		options := fmt.Sprintf("mode=0700,uid=%d", v.Owner)
		if err := unix.Mount("private", folder, "tmpfs", sealed, options); err != nil {
			return notPermitted("cover "+folder, err)
		}
	}
	for _, folder := range slices.DeleteFunc(slices.Clone(v.Records), isMissing) {
		if err := unix.Mount("hidden", folder, "tmpfs", sealed|unix.MS_RDONLY, "mode=0555"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return notPermitted("hide "+folder, err)
		}
	}
	return nil
}
