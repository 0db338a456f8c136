package sandbox

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// mountLayers keeps in Layers those that it could mount. Linux before 5.11 mounts none, nor does any
// version where the store of runs is itself on an overlay or on NFS.
func (m *mounter) mountLayers() {
	m.Layers = slices.DeleteFunc(m.Layers, func(l layer) bool { return m.err != nil || l.mount() != nil })
}

func (l layer) mount() error {
	// Descriptors stand in for the paths, in which a comma or a colon would mean something.
	var folders []any
	for _, path := range []string{l.Cache, l.Upper, l.Work} {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer realfs.File(fd).Close()
		folders = append(folders, realfs.File(fd).Self())
	}
	// Without volatile, the end of the run would wait for the whole disk to be synced.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,index=off,volatile", folders...)
	if err := unix.Mount("layer", l.Cache, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	// An overlay that cannot use its work folder is mounted all the same, read-only.
	var stat unix.Statfs_t
	if unix.Statfs(l.Cache, &stat) == nil && stat.Flags&unix.ST_RDONLY != 0 {
		_ = unix.Unmount(l.Cache, unix.MNT_DETACH)
		return unix.EROFS
	}
	return nil
}
