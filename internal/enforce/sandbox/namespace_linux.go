package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/obstacle"
	"github.com/roguard/roguard/internal/lib/echo"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file builds a view out of mounts, in init's own mount namespace.

const restrictedFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// A mounter builds a view step by step. It keeps its first error, and takes no step after that.
type mounter struct {
	*view
	err error
}

// do takes a step. action says what could not be done, if it fails.
func (m *mounter) do(action string, step func() error) {
	if m.err == nil {
		m.err = obstacle.Mount(action, step())
	}
}

func (m *mounter) mount(action, source, target, fsType string, flags uintptr, options string) {
	m.do(action, func() error { return unix.Mount(source, target, fsType, flags, options) })
}

// mountView makes the mounts, and hands the server what it needs to serve the guard.
func mountView(server *channel, v *view, inherited descriptors) error {
	// The devices are opened first, since the /dev that root gets may lack them. They are closed at the end,
	// so that the server is their only holder, and the mounts die when the server does.
	devices := map[string]*os.File{}
	for _, root := range v.Roots {
		device, err := mountpoint.OpenDevice()
		if err != nil {
			return err
		}
		defer device.Close()
		devices[root.Path] = device
	}
	m := mounter{view: v}
	// What is mounted later would arrive writable, and could be another way to Dir.
	m.mount("keep mounts private", "", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	m.mountLayers()
	if !v.isAllWritable() {
		m.remountReadOnly()
	}
	m.mount("mount /proc", "proc", "/proc", "proc", restrictedFlags, "")
	m.mountReadOnly()
	// The user has handed these over, so they are opened again while no gate or mask is in the way.
	m.do("renew the inherited descriptors", func() error { return inherited.reopen(renewed) })
	m.adopt()
	m.hide()
	m.mask()
	if m.err != nil {
		return m.err
	}
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w", err)
	}
	defer procfs.Close()
	if err := m.mountRoots(server, devices, procfs); err != nil {
		return err
	}
	for _, a := range v.Aliases {
		if err := unix.Mount(a.Of, a.At, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("cannot guard %s, which is a bind mount of %s: %w; unmount it first", a.At, a.Of, err)
		}
	}
	return nil
}

// mountRoots puts the guard on each root, and the holes back on top of it.
func (m *mounter) mountRoots(server *channel, devices map[string]*os.File, procfs *os.File) error {
	holes := map[string][]clone{}
	for root := range devices {
		for _, path := range m.holesIn(root) {
			holes[root] = append(holes[root], m.clone(path))
		}
	}
	for _, root := range m.outermostFirst() {
		if m.err != nil {
			break
		}
		if err := mountpoint.MountPrivate(devices[root], root); err != nil {
			return err
		}
		// The way to a hole, or to an inner root, leads through this mount, so the server must have it first.
		if err := m.handOver(server, root, devices[root], procfs); err != nil {
			return err
		}
		m.attach(holes[root])
	}
	return m.err
}

// handOver sends the server the files for a root that has just been mounted.
func (m *mounter) handOver(server *channel, root string, files ...*os.File) error {
	if m.isScanned(root) {
		player, err := echo.Start(root)
		if err != nil {
			return fmt.Errorf("cannot pass edits on to watchers in %s: %w", root, err)
		}
		defer player.Close()
		files = append(files, player)
	}
	server.send(message{Kind: msgMounted, files: files})
	return nil
}

// holesIn returns the paths in a root that do not pass its gate, as far as they exist.
func (v *view) holesIn(root string) []string {
	all := slices.Concat(v.Writable, v.Unwatched, v.Private, v.RunFolders)
	return existing(paths.Outermost(lists.Without(all, func(path string) bool {
		return path == root || v.rootOf(path) != root
	})))
}

// A clone is a copy of the mounts at a path, as they were, to be put back there.
type clone struct {
	fd   int
	path string
}

func (m *mounter) clone(path string) clone {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	c := clone{path: path}
	m.do("bind "+path, func() (err error) {
		c.fd, err = unix.OpenTree(unix.AT_FDCWD, path, flags)
		return err
	})
	return c
}

func (m *mounter) restrictClone(c clone, attributes uint64) {
	m.do("restrict "+c.path, func() error {
		return unix.MountSetattr(c.fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	})
}

func (m *mounter) attach(clones []clone) {
	for _, c := range clones {
		m.do("bind "+c.path, func() error {
			defer realfs.File(c.fd).Close()
			return unix.MoveMount(c.fd, "", unix.AT_FDCWD, c.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
		})
	}
}

// remountReadOnly makes everything read-only but for Writable.
func (m *mounter) remountReadOnly() {
	var kept []clone
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	if m.HostRoot {
		kept = append(kept, m.replaceDev())
		attributes.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	for _, path := range m.Writable {
		c := m.clone(path)
		if m.HostRoot && !isMeantForDevices(path) {
			m.restrictClone(c, unix.MOUNT_ATTR_NODEV)
		}
		kept = append(kept, c)
	}
	// Holes are cut from what lies beneath a root, so that must be read-only even within a writable path.
	for _, root := range m.Roots {
		if !root.Scanned && m.isWritable(filepath.Dir(root.Path)) {
			c := m.clone(root.Path)
			m.restrictClone(c, attributes.Attr_set)
			kept = append(kept, c)
		}
	}
	slices.SortStableFunc(kept, func(a, b clone) int { return strings.Compare(a.path, b.path) })
	m.do("make the machine read-only", func() error {
		return unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &attributes)
	})
	m.attach(kept)
}

// mountReadOnly protects ReadOnly where it lies in a writable path, and pins the folders above it.
func (m *mounter) mountReadOnly() {
	readOnly := slices.DeleteFunc(slices.Clone(m.ReadOnly), func(path string) bool { return !m.isWritable(path) })
	readOnly = paths.Outermost(existing(readOnly))
	if m.HostRoot && !m.isAllWritable() {
		readOnly = append(readOnly, kernelSettings()...)
	}
	pinned := slices.Concat(readOnly, existing(m.InUse), m.Hidden, m.layered(), m.outermostFirst())
	for _, path := range m.movableAbove(pinned) {
		// A mount point cannot be renamed or removed.
		m.mount("pin "+path, path, path, "", unix.MS_BIND|unix.MS_REC, "")
	}
	var clones []clone
	for _, path := range readOnly {
		attributes := uint64(unix.MOUNT_ATTR_RDONLY)
		// A symbolic link gets every flag that bubblewrap wants. Otherwise bubblewrap would
		// try to add them, follow the link, and give up on finding no mount there.
		if _, err := os.Readlink(path); err == nil {
			attributes |= unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
		}
		c := m.clone(path)
		m.restrictClone(c, attributes)
		clones = append(clones, c)
	}
	for _, path := range m.Exempt {
		clones = append(clones, m.clone(path))
	}
	m.attach(clones)
}

// hide covers what is not the command's business.
func (m *mounter) hide() {
	hideIfThere := func(path, source, fsType string, flags uintptr, options string) {
		m.do("hide "+path, func() error {
			if err := unix.Mount(source, path, fsType, flags, options); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	for _, socket := range m.Sockets {
		// Codex's sandbox refuses to start if there is a mount in its daemon's folder.
		if !paths.WithinAny(socket, m.Private) {
			hideIfThere(socket, os.DevNull, "", unix.MS_BIND, "")
		}
	}
	for _, folder := range m.Private {
		m.mount("cover "+folder, "private", folder, "tmpfs", restrictedFlags, fmt.Sprintf("mode=0700,uid=%d", m.Owner))
	}
	for _, folder := range existing(m.RunFolders) {
		hideIfThere(folder, "hidden", "tmpfs", restrictedFlags|unix.MS_RDONLY, "mode=0555")
	}
}
