package mountpoint

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	fsType      = "macfuse"
	listCommand = "mount -t " + fsType
)

// ReadTable does not use mountinfo.GetMounts, which here waits for every server, stopped or not.
func ReadTable() (mounts Table, err error) {
	const spare = 16 // for those that are mounted meanwhile
	count, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	stats := make([]unix.Statfs_t, max(count, 0)+spare)
	if err == nil {
		count, err = unix.Getfsstat(stats, unix.MNT_NOWAIT)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the mount table: %w", err)
	}
	for i, stat := range stats[:count] {
		at := unix.ByteSliceToString(stat.Mntonname[:])
		// The data volume's folders have two paths, and a mount shows through both.
		if below, isLong := strings.CutPrefix(at, "/System/Volumes/Data/"); isLong {
			at = "/" + below
		}
		// There are no bind mounts, so each is a device of its own.
		mounts = append(mounts, &mountinfo.Info{
			Minor:      i,
			Root:       "/",
			Mountpoint: at,
			FSType:     unix.ByteSliceToString(stat.Fstypename[:]),
			Source:     unix.ByteSliceToString(stat.Mntfromname[:]),
		})
	}
	return mounts, nil
}

// watch follows the table until stopWatching.
func (a *Attachment) watch() error {
	var stopped atomic.Bool
	a.stopWatching = func() { stopped.Store(true) }
	go a.follow(func() bool {
		time.Sleep(200 * time.Millisecond)
		return !stopped.Load()
	})
	return nil
}
