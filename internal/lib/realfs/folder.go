package realfs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// The extended attributes that hold a file's ACL, and the one that a folder hands down.
const (
	AccessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// A Folder is a pinned folder. Its methods take single names.
type Folder struct{ File }

func (d Folder) fd() int { return int(d.File) }

// StatOf describes name.
func (d Folder) StatOf(name string) (stat Stat, err error) {
	err = do(func() error { return unix.Fstatat(d.fd(), name, (*unix.Stat_t)(&stat), unix.AT_SYMLINK_NOFOLLOW) })
	return stat, err
}

// Create makes a file and opens it. It never opens one that exists.
func (d Folder) Create(name string, accessMode int, mode uint32) (File, error) {
	return openat(d.File, name, accessMode|unix.O_CREAT|unix.O_EXCL, mode&0o7777)
}

// WriteFile makes a private file with the given content. If that cannot all be written, it removes the file again.
func (d Folder) WriteFile(name string, content []byte) error {
	fd, err := d.Create(name, unix.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = d.Remove(name, false) // The first error is the one to tell.
	}
	return err
}

// Mkdir makes a folder.
func (d Folder) Mkdir(name string, mode uint32) error {
	return do(func() error { return unix.Mkdirat(d.fd(), name, mode&0o7777) })
}

// Symlink makes a symbolic link.
func (d Folder) Symlink(name, target string) error {
	return do(func() error { return unix.Symlinkat(target, d.fd(), name) })
}

// Remove removes a name, which is an empty folder or else anything but a folder.
func (d Folder) Remove(name string, isFolder bool) error {
	flags := 0
	if isFolder {
		flags = unix.AT_REMOVEDIR
	}
	return do(func() error { return unix.Unlinkat(d.fd(), name, flags) })
}

// HasDefaultACL reports whether an ACL takes the umask's place for what is made here.
func (d Folder) HasDefaultACL() bool {
	_, err := d.GetXattr(defaultACL, nil)
	return err == nil
}

// UndoUmask gives a new file the permissions that this process's umask took
// from mode. The caller's own umask has been applied already, and clearing ours
// would change the whole program. A default ACL overrides both.
func (d Folder) UndoUmask(name string, stat Stat, mode uint32) Stat {
	missing := mode & 0o777 &^ uint32(stat.Mode)
	if missing == 0 || d.HasDefaultACL() {
		return stat
	}
	file, err := d.Pin(name)
	if err != nil {
		return stat
	}
	defer file.Close()
	// Some filesystems have fixed modes, and that is no reason to fail.
	_ = file.Chmod(uint32(stat.Mode)&0o7777 | missing)
	if fixed, err := file.Stat(); err == nil {
		return fixed
	}
	return stat
}
