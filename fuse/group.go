package fuse

import "github.com/roguard/roguard/internal/lib/realfs"

// A run without root shows every file as the user's. So a tool that saves by
// making a new file cannot see the old one's group in order to keep it, and we do.

// A backup is the last file in a folder that was renamed to a temporary's name.
type backup struct {
	name  string
	group uint32
}

func (fs *filesystem) noteBackup(from *dentry, stat *realfs.Stat) {
	if fs.oneUser {
		fs.nodes.with(func() { from.parent.folder.lastBackup = &backup{from.name, stat.Gid} })
	}
}

// keepGroup gives name the group of the file whose place it takes. replaced may be nil.
func (fs *filesystem) keepGroup(folder realfs.Folder, name string, at *dentry, replaced *fileInfo) {
	if !fs.oneUser {
		return
	}
	var former *backup
	fs.nodes.with(func() {
		if last := at.parent.folder.lastBackup; last != nil && last.name == at.name {
			former = last
			at.parent.folder.lastBackup = nil
		}
	})
	if replaced != nil && !replaced.role.isStaged() {
		former = &backup{group: replaced.stat.Gid}
	}
	if former == nil {
		return
	}
	file, err := folder.Pin(name)
	if err != nil {
		return
	}
	defer file.Close()
	// As for the tool, a group that the user is not in is no reason to fail.
	stat, err := file.Stat()
	if err == nil && stat.Gid != former.group && !stat.IsLinked() && file.Chown(-1, int(former.group)) == nil {
		_ = file.Chmod(uint32(stat.Mode) & 0o7777) // chown has dropped the set-id bits.
	}
}
