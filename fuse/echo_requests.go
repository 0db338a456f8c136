package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/internal/lib/echo"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// pretending answers the player's requests as if the change were still to be made. They change nothing, and so do not
// pass the gate. What the kernel is told is false only for the player, since none of it may be cached.
type pretending struct{ *filesystem }

func (p pretending) isPlayer(header *gofuse.InHeader) bool {
	// A caller in another PID namespace has the id 0.
	return header.Pid != 0 && header.Pid == p.echoes.thread.Load()
}

// played returns the change that the player is at, if the request is about its name.
func (p pretending) played(header *gofuse.InHeader, name string) *playedChange {
	if c := p.echoes.playing.Load(); c != nil && c.folder.id == header.NodeId && c.name == name {
		return c
	}
	return nil
}

func (p pretending) Lookup(signal interrupt, header *gofuse.InHeader, name string, out *gofuse.EntryOut) gofuse.Status {
	if !p.isPlayer(header) {
		return p.filesystem.Lookup(signal, header, name, out)
	}
	switch c := p.played(header, name); {
	case c == nil:
	case c.Kind == echo.Removed:
		return p.ifMissing(signal, header, name, func(at *dentry) { p.enterGhost(at, c.Type, out) })
	case c.Kind == echo.Created && p.nodes.knownType(c.nameIn) == 0:
		// To deny a name that the kernel knows would drop whatever is mounted on it.
		return gofuse.ENOENT
	}
	return p.filesystem.Lookup(signal, header, name, out)
}

// ifMissing runs do, unless the name has come back.
func (p pretending) ifMissing(signal interrupt, header *gofuse.InHeader, name string, do func(*dentry)) gofuse.Status {
	return p.inspect(signal, header.NodeId, name, toUse, func(req *request) error {
		at, err := p.dentryOf(req, req.node, name, toUse)
		if err != nil {
			return err
		}
		defer at.Close()
		found, err := p.findIfAny(at)
		if found != nil {
			return syscall.EBUSY // Unlike ENOENT, this leaves the kernel's entry as it is.
		} else if err == nil {
			do(at)
		}
		return err
	})
}

// enterGhost tells the kernel of a file that has gone. It keeps its node, which watchers of the file itself are on.
func (p pretending) enterGhost(at *dentry, fileType uint32, out *gofuse.EntryOut) {
	p.nodes.with(func() {
		n := at.parent.folder.children[at.name]
		if n == nil || n.fileType != fileType {
			n = p.nodes.newNodeLocked(realfs.ID{}, fileType)
			n.parent = at.parent
			n.name = at.name
			n.detached = true
		}
		n.lookups++
		out.NodeId = n.id
		out.Attr = gofuse.Attr{Mode: fileType | 0o700, Nlink: 1, Size: n.shownSize, Owner: p.self}
	})
}

func (p pretending) Unlink(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	if p.isPlayer(header) {
		return p.feignRemoval(signal, header, name)
	}
	return p.filesystem.Unlink(signal, header, name)
}

func (p pretending) Rmdir(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	if p.isPlayer(header) {
		return p.feignRemoval(signal, header, name)
	}
	return p.filesystem.Rmdir(signal, header, name)
}

func (p pretending) feignRemoval(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return p.ifMissing(signal, header, name, func(at *dentry) { p.nodes.remove(at, nil) })
}

func (p pretending) Mknod(signal interrupt, in *gofuse.MknodIn, name string, out *gofuse.EntryOut) gofuse.Status {
	if p.isPlayer(&in.InHeader) {
		return p.feignCreation(signal, &in.InHeader, name, out)
	}
	return p.filesystem.Mknod(signal, in, name, out)
}

func (p pretending) Mkdir(signal interrupt, in *gofuse.MkdirIn, name string, out *gofuse.EntryOut) gofuse.Status {
	if p.isPlayer(&in.InHeader) {
		return p.feignCreation(signal, &in.InHeader, name, out)
	}
	return p.filesystem.Mkdir(signal, in, name, out)
}

func (p pretending) Symlink(
	signal interrupt, header *gofuse.InHeader, target, name string, out *gofuse.EntryOut,
) gofuse.Status {
	if p.isPlayer(header) {
		return p.feignCreation(signal, header, name, out)
	}
	return p.filesystem.Symlink(signal, header, target, name, out)
}

// feignCreation answers with the file that is there.
func (p pretending) feignCreation(
	signal interrupt, header *gofuse.InHeader, name string, out *gofuse.EntryOut,
) gofuse.Status {
	status := p.filesystem.Lookup(signal, header, name, out)
	if status.Ok() && out.NodeId == 0 {
		return gofuse.ENOENT
	}
	return status
}

func (p pretending) SetAttr(signal interrupt, in *gofuse.SetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	if p.isPlayer(&in.InHeader) {
		return p.GetAttr(signal, &gofuse.GetAttrIn{InHeader: in.InHeader}, out)
	}
	return p.filesystem.SetAttr(signal, in, out)
}
