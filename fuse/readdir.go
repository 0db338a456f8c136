package fuse

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"sort"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/internal/realfs"
)

// Folders are read without a handle, which saves two round trips and lets the
// kernel cache listings. An offset must then mean the same in every listing of
// the folder, even while names come and go, so it is a hash of the last name.

// A listing is a folder's names in the order of their offsets.
type listing []listed

type listed struct {
	offset uint64
	name   string
}

// endOfListing is given out as the last name's offset, to spare a last look at the folder.
const endOfListing = math.MaxInt64

var offsetSeed = maphash.MakeSeed()

func newListing(names []string) listing {
	l := append(make(listing, 0, len(names)+2), listed{1, "."}, listed{2, ".."})
	for _, name := range names {
		l = append(l, listed{3 + maphash.String(offsetSeed, name)>>2, name})
	}
	slices.SortFunc(l, func(a, b listed) int { return cmp.Compare(a.offset, b.offset) })
	return l
}

func (fs *filesystem) OpenDir(interrupt, *gofuse.OpenIn, *gofuse.OpenOut) gofuse.Status {
	if fs.device != nil && fs.device.offers&capNoOpendir != 0 {
		return gofuse.ENOSYS
	}
	return gofuse.OK
}

func (fs *filesystem) ReleaseDir(*gofuse.ReleaseIn) {}

func (fs *filesystem) ReadDir(_ interrupt, in *gofuse.ReadIn, out *gofuse.DirEntryList) gofuse.Status {
	return fs.list(in, func(_ *node, entry gofuse.DirEntry, _ *realfs.Stat) bool { return out.AddDirEntry(entry) })
}

func (fs *filesystem) ReadDirPlus(_ interrupt, in *gofuse.ReadIn, out *gofuse.DirEntryList) gofuse.Status {
	return fs.list(in, func(parent *node, entry gofuse.DirEntry, stat *realfs.Stat) bool {
		found := out.AddDirLookupEntry(entry)
		if found != nil && stat != nil {
			fs.expireOldListing(fs.enter(parent, entry.Name, stat, found))
		}
		return found != nil
	})
}

// list passes entries to add until it is full. The stat is nil for those that
// the kernel must not cache.
func (fs *filesystem) list(in *gofuse.ReadIn, add func(*node, gofuse.DirEntry, *realfs.Stat) bool) gofuse.Status {
	if in.Offset == endOfListing {
		return gofuse.OK
	}
	return fs.inspect(in.NodeId, func(n *node) error {
		folder, path, err := fs.folderOf(n)
		if err != nil {
			return err
		}
		defer folder.Close()
		var l listing
		fs.nodes.with(func() { l, n.listing, n.renewed = n.listing, nil, time.Now() })
		if l == nil || in.Offset == 0 {
			names, err := fs.tree.Names(path)
			if err != nil {
				return err
			}
			l = newListing(names)
		}
		for _, item := range l[sort.Search(len(l), func(i int) bool { return l[i].offset > in.Offset }):] {
			entry, stat, exists := fs.describe(n, folder, item)
			if item == l[len(l)-1] {
				entry.Off = endOfListing
			}
			if exists && !add(n, entry, stat) {
				fs.nodes.with(func() { n.listing = l })
				break
			}
		}
		return nil
	})
}

// expireOldListing drops a cached listing whose entries have expired. Listing
// again renews them all at once, where each would otherwise cost a lookup. It is
// for folders that a walk is about to enter, not for those that a path goes through.
func (fs *filesystem) expireOldListing(n *node) {
	if n.fileType != syscall.S_IFDIR || fs.device == nil {
		return
	}
	var isOld bool
	fs.nodes.with(func() {
		if isOld = !n.renewed.IsZero() && time.Since(n.renewed) > cacheTime*9/10; isOld {
			n.renewed = time.Time{}
		}
	})
	if isOld {
		fs.device.expire(n.id, true)
	}
}

func (fs *filesystem) describe(n *node, folder realfs.Folder, item listed) (entry gofuse.DirEntry, cacheable *realfs.Stat, exists bool) {
	entry = gofuse.DirEntry{Name: item.name, Off: item.offset}
	// Never from the disk: there ".." can cross into our own mount, and wait for us.
	if item.name == "." || item.name == ".." {
		fs.nodes.with(func() {
			if item.name == ".." && n.parent != nil {
				n = n.parent
			}
			entry.Mode, entry.Ino = syscall.S_IFDIR, n.shown.Ino
		})
		return entry, nil, true
	}
	stat, err := folder.StatOf(item.name)
	if err != nil {
		return entry, nil, !realfs.IsGone(err)
	}
	entry.Mode, entry.Ino = stat.Type(), fs.tree.Inode(&stat)
	return entry, &stat, true
}

func (fs *filesystem) FsyncDir(_ interrupt, in *gofuse.FsyncIn) gofuse.Status {
	var folder *object
	status := fs.inspect(in.NodeId, func(n *node) (err error) {
		folder, err = fs.reach(n, fs.tree.OpenToRead)
		return err
	})
	if !status.Ok() {
		return status
	}
	// Syncing is slow, so it holds no lock.
	defer folder.Close()
	return statusOf(folder.Sync())
}
