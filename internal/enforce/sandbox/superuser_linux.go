package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

// This file confines the superuser, who needs no capability to write a disk or a kernel setting,
// being the owner of those files.

func isMeantForDevices(path string) bool {
	info, err := os.Stat(path)
	return paths.Within(path, "/dev") && path != "/dev/shm" || err == nil && info.Mode()&fs.ModeDevice != 0
}

// kernelSettings returns the parts of /proc that are the machine's, not a process's.
func kernelSettings() (settings []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if strings.Trim(entry.Name(), "0123456789") == "" {
			continue
		}
		info, err := entry.Info()
		if err == nil && (info.IsDir() || info.Mode().IsRegular() && info.Mode()&0o200 != 0) {
			settings = append(settings, "/proc/"+entry.Name())
		}
	}
	return settings
}

// A devEntry is a part of /dev that any user has.
type devEntry struct {
	path   string
	mode   fs.FileMode
	target string // of a symbolic link
}

// commonDevices lists the parts of /dev that the command keeps, each folder before its contents.
// A mounted folder stands for all in it.
func commonDevices(v *view) (entries []devEntry) {
	_ = filepath.WalkDir("/dev", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "/dev" {
			return nil //nolint:nilerr // what cannot be listed is left out
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // likewise
		}
		mode := info.Mode()
		target, _ := os.Readlink(path)
		isCommon := mode&fs.ModeCharDevice != 0 && mode&0o006 == 0o006
		if mode&fs.ModeDevice == 0 || isCommon || v.isWritable(path) || isOurTerminal(info) {
			entries = append(entries, devEntry{path: path, mode: mode, target: target})
		}
		if slices.Contains(mountedInDev, path) {
			return fs.SkipDir
		}
		return nil
	})
	return entries
}

var mountedInDev = []string{"/dev/pts", "/dev/shm", "/dev/mqueue", "/dev/hugepages"}

func isOurTerminal(device fs.FileInfo) bool {
	standard := []*os.File{os.Stdin, os.Stdout, os.Stderr}
	return device.Mode()&fs.ModeCharDevice != 0 && slices.ContainsFunc(standard, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(info, device)
	})
}

// replaceDev puts a /dev without disks over the real one, which also keeps out
// those that appear later. It returns a clone of it, for when the rest is nodev.
func (m *mounter) replaceDev() clone {
	entries := commonDevices(m.view)
	var bound []clone
	for _, entry := range entries {
		if entry.isBound() {
			bound = append(bound, m.clone(entry.path))
		}
	}
	m.mount("replace /dev", "dev", "/dev", "tmpfs", unix.MS_NOSUID|unix.MS_NOEXEC, "mode=0755")
	for _, entry := range entries {
		m.do("replace /dev", entry.create)
	}
	m.attach(bound)
	dev := m.clone("/dev")
	m.restrictClone(dev, unix.MOUNT_ATTR_RDONLY)
	return dev
}

// ptmx finds its terminals beside itself, which a bound one cannot.
const ptmx = "/dev/ptmx"

func (e devEntry) isBound() bool {
	return e.target == "" && e.path != ptmx && (!e.mode.IsDir() || slices.Contains(mountedInDev, e.path))
}

func (e devEntry) create() error {
	switch {
	case e.target != "":
		return os.Symlink(e.target, e.path)
	case e.mode.IsDir():
		return errors.Join(os.Mkdir(e.path, 0), os.Chmod(e.path, 0o755))
	case e.path != ptmx:
		return os.WriteFile(e.path, nil, 0)
	case unix.Mknod(ptmx, unix.S_IFCHR, int(unix.Mkdev(5, 2))) == nil:
		return os.Chmod(ptmx, 0o666)
	}
	return os.Symlink("pts/ptmx", ptmx)
}

// keptCapabilities are what root keeps in the shared tier: its rights over files and users, and low ports.
var keptCapabilities = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL,
	unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_NET_BIND_SERVICE,
}

// dropCapabilities keeps the others from the programs that this thread starts.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		held, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, capability, 0, 0, 0)
		if err != nil {
			break // past the last
		}
		if held == 1 && !slices.Contains(keptCapabilities, capability) {
			if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
				return err
			}
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var caps [2]unix.CapUserData
	if err := unix.Capget(&header, &caps[0]); err != nil {
		return err
	}
	caps[0].Inheritable, caps[1].Inheritable = 0, 0
	return unix.Capset(&header, &caps[0])
}
