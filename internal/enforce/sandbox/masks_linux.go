package sandbox

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// mask covers Hidden. Root ignores modes, so a file gets a device that nobody may open, and a folder is empty.
func (m *mounter) mask() {
	for _, path := range m.Hidden {
		switch info, err := os.Lstat(path); {
		case err != nil: // It has gone, or the command cannot reach it either.
		case info.IsDir():
			m.mount("hide "+path, "hidden", path, "tmpfs", restrictedFlags|unix.MS_RDONLY, "mode=0")
		default:
			m.attach([]clone{m.inertClone(os.DevNull, path)})
		}
	}
}

// adopt puts a read-only copy over each of Adopted.
func (m *mounter) adopt() {
	if len(m.Adopted) == 0 {
		return
	}
	// Older kernels clone only what is mounted somewhere. Any folder would do, and this one is always there.
	const workshop = "/proc"
	m.mount("copy ssh's settings", "copies", workshop, "tmpfs", restrictedFlags, "")
	var clones []clone
	for i, path := range m.Adopted {
		copied := filepath.Join(workshop, strconv.Itoa(i))
		if text, err := os.ReadFile(path); err == nil {
			m.do("copy "+path, func() error { return os.WriteFile(copied, text, 0o444) })
			clones = append(clones, m.inertClone(copied, path))
		}
	}
	m.attach(clones)
	m.do("copy ssh's settings", func() error { return unix.Unmount(workshop, unix.MNT_DETACH) })
}

// inertClone returns a clone of source that is to go on target, and is neither writable nor a device.
func (m *mounter) inertClone(source, target string) clone {
	c := m.clone(source)
	c.path = target
	m.restrictClone(c, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOSUID)
	return c
}
