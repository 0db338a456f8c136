package fuse

import (
	"cmp"
	"hash/maphash"
	"math"
	"path"
	"slices"
	"sort"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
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

var hashSeed = maphash.MakeSeed()

func newListing(names []string) listing {
	l := append(make(listing, 0, len(names)+2), listed{1, "."}, listed{2, ".."})
	for _, name := range names {
		l = append(l, listed{3 + maphash.String(hashSeed, name)>>2, name})
	}
	slices.SortFunc(l, func(a, b listed) int { return cmp.Compare(a.offset, b.offset) })
	return slices.Compact(l) // A staged name may have appeared on the disk too.
}

func (fs *filesystem) OpenDir(interrupt, *gofuse.OpenIn, *gofuse.OpenOut) gofuse.Status {
	if fs.device.Offers(capNoOpendir) {
		return gofuse.ENOSYS
	}
	return gofuse.OK
}

func (fs *filesystem) ReleaseDir(*gofuse.ReleaseIn) {}

func (fs *filesystem) ReadDir(signal interrupt, in *gofuse.ReadIn, out *gofuse.DirEntryList) gofuse.Status {
	return fs.list(signal, in, func(_ *dentry, listed gofuse.DirEntry, _ *fileInfo) bool {
		return out.AddDirEntry(listed)
	})
}

func (fs *filesystem) ReadDirPlus(signal interrupt, in *gofuse.ReadIn, out *gofuse.DirEntryList) gofuse.Status {
	return fs.list(signal, in, func(at *dentry, listed gofuse.DirEntry, found *fileInfo) bool {
		room := out.AddDirLookupEntry(listed)
		if room != nil && found != nil {
			fs.enter(at, &found.stat, room)
		}
		return room != nil
	})
}

// list passes names to add until it is full. The fileInfo is nil for those that
// the kernel must not cache.
func (fs *filesystem) list(
	signal interrupt, in *gofuse.ReadIn, add func(*dentry, gofuse.DirEntry, *fileInfo) bool,
) gofuse.Status {
	if in.Offset == endOfListing {
		return gofuse.OK
	}
	return fs.inspect(signal, in.NodeId, self, toList, func(req *request) error {
		n := req.node
		at, err := fs.dentryOf(req, n, self, toList)
		if err != nil {
			return err
		}
		defer at.Close()
		var l listing
		fs.nodes.with(func() {
			l = n.folder.listing
			n.folder.listing = nil
		})
		if l == nil || in.Offset == 0 {
			l, err = fs.listingOf(at)
			if err != nil {
				return err
			}
		}
		for _, item := range l[sort.Search(len(l), func(i int) bool { return l[i].offset > in.Offset }):] {
			at.name = item.name
			listed, found, exists := fs.describe(at)
			listed.Off = item.offset
			if item == l[len(l)-1] {
				listed.Off = endOfListing
			}
			if exists && !add(at, listed, found) {
				fs.nodes.with(func() { n.folder.listing = l })
				break
			}
		}
		return nil
	})
}

func (fs *filesystem) listingOf(folder *dentry) (listing, error) {
	var names []string
	if !folder.parentRole.isStaged() {
		var err error
		names, err = fs.tree.Names(path.Clean(folder.path))
		if err != nil {
			return nil, err
		}
	}
	for _, unlisted := range fs.unlisted {
		if above, name := paths.Split(unlisted); above == path.Clean(folder.path) {
			names = slices.DeleteFunc(names, func(listed string) bool { return listed == name })
		}
	}
	for _, staged := range fs.stage.namesIn(folder.parent) {
		names = append(names, staged.name)
	}
	return newListing(names), nil
}

func (fs *filesystem) describe(at *dentry) (listed gofuse.DirEntry, cacheable *fileInfo, exists bool) {
	listed.Name = at.name
	// Never from the disk: there ".." can cross into our own mount, and wait for us.
	if at.name == "." || at.name == ".." {
		fs.nodes.with(func() {
			n := at.parent
			if at.name == ".." && n.parent != nil {
				n = n.parent
			}
			listed.Mode = syscall.S_IFDIR
			listed.Ino = fs.tree.Inode(n.file)
		})
		return listed, nil, true
	}
	if file, isCached := fs.nodes.cachedFile(at); isCached {
		listed.Mode = syscall.S_IFREG
		listed.Ino = fs.tree.Inode(file)
		return listed, nil, true
	}
	found, err := fs.find(at)
	if err != nil {
		return listed, nil, !realfs.IsGone(err)
	}
	listed.Mode = found.stat.Type()
	listed.Ino = fs.tree.Inode(found.stat.ID())
	return listed, found, true
}

func (fs *filesystem) FsyncDir(signal interrupt, in *gofuse.FsyncIn) gofuse.Status {
	var folder *pinnedFile
	status := fs.inspect(signal, in.NodeId, self, toUse, func(req *request) (err error) {
		folder, err = fs.pinWith(req.node, (*realfs.Tree).OpenToRead)
		return err
	})
	if !status.Ok() {
		return status
	}
	// Syncing is slow, so it holds no lock.
	defer folder.Close()
	return statusOf(folder.Sync())
}
