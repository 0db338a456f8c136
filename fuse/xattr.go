package fuse

import (
	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/realfs"
)

func (fs *filesystem) GetXAttr(_ interrupt, header *gofuse.InHeader, name string, buf []byte) (uint32, gofuse.Status) {
	return fs.readXattr(header, errNoXattr, func(file realfs.File) (int, error) { return file.GetXattr(name, buf) })
}

func (fs *filesystem) ListXAttr(_ interrupt, header *gofuse.InHeader, buf []byte) (uint32, gofuse.Status) {
	return fs.readXattr(header, nil, func(file realfs.File) (int, error) { return file.ListXattr(buf) })
}

// readXattr answers ifRemoved for what is in use but has neither name nor handle.
func (fs *filesystem) readXattr(header *gofuse.InHeader, ifRemoved error, read func(realfs.File) (int, error)) (uint32, gofuse.Status) {
	var size int
	status := fs.inspect(header.NodeId, func(n *node) error {
		file, err := fs.pinToInspect(n)
		if err != nil {
			if !fs.nodes.locate(n).attached {
				return ifRemoved
			}
			return err
		}
		defer file.Close()
		size, err = read(file.File)
		return err
	})
	return uint32(max(size, 0)), status
}

func (fs *filesystem) SetXAttr(_ interrupt, in *gofuse.SetXAttrIn, name string, value []byte) gofuse.Status {
	return fs.changeXattr(&in.InHeader, name, len(name)+len(value), func(req request, file *object) error {
		if err := file.SetXattr(name, value, int(in.Flags)); err != nil || name != "system.posix_acl_access" {
			return err
		}
		return fs.dropOutsidersSetGID(req, file)
	})
}

func (fs *filesystem) RemoveXAttr(_ interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.changeXattr(header, name, 0, func(_ request, file *object) error { return file.RemoveXattr(name) })
}

func (fs *filesystem) changeXattr(header *gofuse.InHeader, name string, adds int, change func(request, *object) error) gofuse.Status {
	return fs.shared(header, func(req request) error {
		file, err := fs.pin(req.node)
		if err != nil {
			return err
		}
		defer file.Close()
		e := audit.Event{Op: audit.OpXattr, Detail: name, Change: true, Process: req.caller}
		if err := fs.reserve(req.node, e, func(u *usage) { u.xattrs += int64(adds) }); err != nil {
			return err
		}
		if err := fs.gateFile(&e, file, func() error { return change(req, file) }); err != nil {
			return err
		}
		fs.expireAttr(req.node) // an ACL also sets the mode
		return nil
	})
}
