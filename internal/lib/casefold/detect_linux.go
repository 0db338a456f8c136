package casefold

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const foldsEverywhere = false

// flagged has the filesystems on which a folder folds only if it has the flag.
var flagged = []uint32{unix.EXT4_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.BTRFS_SUPER_MAGIC}

// declaration finds the flag of `chattr +F`, which an empty folder may have though its parent does not.
func declaration(folder *os.File) (folds, isKnown bool) {
	const casefold = 0x40000000 // FS_CASEFOLD_FL
	flags, err := unix.IoctlGetUint32(int(folder.Fd()), unix.FS_IOC_GETFLAGS)
	if err == nil && flags&casefold != 0 {
		return true, true
	}
	var disk unix.Statfs_t
	return false, unix.Fstatfs(int(folder.Fd()), &disk) == nil && slices.Contains(flagged, uint32(disk.Type))
}
