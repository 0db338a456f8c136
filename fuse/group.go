package fuse

import "github.com/roguard/roguard/internal/lib/realfs"

// A run without root shows every file as the user's. So a tool that saves by
// making a new file cannot see the old one's group in order to keep it, and we do.

// A displacement is the last file in a folder that was moved aside as a backup.
type displacement struct {
	name  string
	group uint32
}

func (fs *filesystem) noteDisplaced(from *place, stat *realfs.Stat) {
	if fs.oneUser {
		fs.nodes.with(func() { from.parent.folder.displaced = &displacement{from.name, stat.Gid} })
	}
}

// keepGroup gives name the group of the file whose place it takes. replaced may be nil.
func (fs *filesystem) keepGroup(folder realfs.Folder, name string, at *place, replaced *entry) {
	if !fs.oneUser {
		return
	}
	var former *displacement
	fs.nodes.with(func() {
		if d := at.parent.folder.displaced; d != nil && d.name == at.name {
			former, at.parent.folder.displaced = d, nil
		}
	})
	if replaced != nil && !replaced.role.isStaged() {
		former = &displacement{group: replaced.stat.Gid}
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
		_ = file.Chmod(uint32(stat.Mode) & 0o7777) // chown drops set-id bits
	}
}
