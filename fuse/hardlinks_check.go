package fuse

import (
	"time"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A folderStamp stands for the names in a folder. None can come, go or be replaced without moving the folder's ctime.
type folderStamp struct {
	id    realfs.ID
	ctime int64
}

// isSettled reports whether a change from now on is sure to give another stamp, however coarse the disk's clock.
func (s folderStamp) isSettled(now time.Time) bool {
	tick := 100 * time.Millisecond
	if s.ctime%int64(time.Second) == 0 {
		tick = 3 * time.Second // The disk seems to keep whole seconds, or only the even ones.
	}
	return now.Sub(time.Unix(0, s.ctime)) > tick
}

// check returns those of the set's names that the file has on the disk. now is from before the call.
func (x *linkIndex) check(set *linkSet, file realfs.ID, now time.Time) []string {
	found := make([]string, 0, len(set.inside))
	for first, end := 0, 0; first < len(set.inside); first = end {
		dir := paths.Dir(set.inside[first])
		for end < len(set.inside) && paths.Dir(set.inside[end]) == dir {
			end++
		}
		found = append(found, x.checkFolder(set, file, now, first, end)...)
	}
	return found
}

// checkFolder is check for set.inside[first:end], which are in one folder. While that stays as it is, they
// are looked at only once.
func (x *linkIndex) checkFolder(set *linkSet, file realfs.ID, now time.Time, first, end int) (found []string) {
	names := set.inside[first:end]
	if len(names) == 1 {
		if stat, err := x.tree.Stat(names[0]); err != nil || stat.ID() != file {
			return nil
		}
		return names
	}
	folder, err := x.tree.Folder(paths.Dir(names[0]))
	if err != nil {
		return nil
	}
	defer folder.Close()
	stat, err := folder.Stat()
	if err != nil {
		return nil
	}
	stamp := folderStamp{id: stat.ID(), ctime: stat.Ctim.Nano()}
	if x.settledAs(set, first) == stamp {
		return names
	}
	for _, name := range names {
		_, base := paths.Split(name)
		if named, err := folder.StatOf(base); err == nil && named.ID() == file {
			found = append(found, name)
		}
	}
	if len(found) == len(names) && stamp.isSettled(now) {
		x.settle(set, first, stamp)
	}
	return found
}

func (x *linkIndex) settledAs(set *linkSet, first int) folderStamp {
	x.mu.Lock()
	defer x.mu.Unlock()
	return set.settled[first]
}

func (x *linkIndex) settle(set *linkSet, first int, stamp folderStamp) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if set.settled == nil {
		set.settled = map[int]folderStamp{}
	}
	set.settled[first] = stamp
}
