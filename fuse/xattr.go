package fuse

import (
	"bytes"
	"slices"
	"strings"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

const maxXattrList = 64 << 10 // XATTR_LIST_MAX

func (fs *filesystem) GetXAttr(_ interrupt, header *gofuse.InHeader, name string, buf []byte) (uint32, gofuse.Status) {
	if question, ok := strings.CutPrefix(name, QuestionPrefix); ok && fs.server.config.Answer != nil {
		size, err := fs.answer(fs.callers.Lookup(header.Pid), question, buf)
		return uint32(size), statusOf(err)
	}
	return fs.readXattr(header, xattrRead{
		name: name, buf: buf, ifRemoved: errNoXattr,
		read: func(file realfs.File, buf []byte) (int, error) { return file.GetXattr(name, buf) },
	})
}

// answer holds no lock: what it waits for may use the mount.
func (fs *filesystem) answer(caller *audit.Process, question string, buf []byte) (int, error) {
	switch {
	case fs.server.stopped.Load():
		return 0, errStopped
	case caller == nil || caller.Outsider:
		return 0, errNoXattr
	}
	answer, err := fs.server.config.Answer(caller, question)
	if len(answer) > len(buf) {
		return 0, syscall.ERANGE
	}
	return copy(buf, answer), err
}

func (fs *filesystem) ListXAttr(_ interrupt, header *gofuse.InHeader, buf []byte) (uint32, gofuse.Status) {
	list := realfs.File.ListXattr
	if fs.actsForOthers() && header.Uid != 0 {
		list = listUntrusted
	}
	return fs.readXattr(header, xattrRead{buf: buf, read: list})
}

func listsContent(names []byte) bool {
	return slices.ContainsFunc(strings.Split(string(names), "\x00"), isContent)
}

// isContent is true of the attributes that are read as a file's content is. The others are like its mode:
// ls shows them, and the kernel asks for them to check permissions.
func isContent(attribute string) bool {
	return attribute != "" && !strings.HasPrefix(attribute, "system.") &&
		!slices.Contains([]string{"security.selinux", "security.SMACK64", "security.capability"}, attribute)
}

// listUntrusted leaves out the names that the disk shows only to root.
func listUntrusted(file realfs.File, buf []byte) (int, error) {
	size, err := file.ListXattr(nil)
	if err != nil || size == 0 {
		return 0, err
	}
	all := make([]byte, maxXattrList)
	if size, err = file.ListXattr(all); err != nil {
		return 0, err
	}
	var shown []byte
	for name := range bytes.SplitAfterSeq(all[:size], []byte{0}) {
		if !bytes.HasPrefix(name, []byte("trusted.")) {
			shown = append(shown, name...)
		}
	}
	if len(buf) > 0 && copy(buf, shown) < len(shown) {
		return 0, syscall.ERANGE
	}
	return len(shown), nil
}

// An xattrRead is a request for an attribute's value, or if name is "" for the attributes' names.
type xattrRead struct {
	name string
	// buf is empty if only the size is asked for.
	buf []byte
	// ifRemoved is the answer for what is in use but has neither name nor handle.
	ifRemoved error
	read      func(file realfs.File, buf []byte) (int, error)
}

// readXattr is a kind of stat, and goes unrecorded, unless it would tell of a deny-read file's content.
func (fs *filesystem) readXattr(header *gofuse.InHeader, x xattrRead) (uint32, gofuse.Status) {
	isJudged := fs.rules.Now().DeniesReads() && (isContent(x.name) || x.name == "" && len(x.buf) > 0)
	e := audit.Event{Op: audit.OpRead, Xattr: x.name}
	if isJudged {
		e.Process = fs.callers.Lookup(header.Pid)
	}
	var size int
	status := fs.inspect(header.NodeId, func(n *node) error {
		file, err := fs.pinToInspect(n)
		if err != nil {
			if !fs.nodes.locate(n).attached {
				return x.ifRemoved
			}
			return err
		}
		defer file.Close()
		size, err = x.read(file.File, x.buf)
		if err != nil || !isJudged || x.name == "" && !listsContent(x.buf[:size]) {
			return err
		}
		trial := ruling{policy: fs.rules.Now(), event: &e}
		fs.examineFile(&trial, &e, file)
		if !trial.refused {
			return nil
		}
		return fs.gateFile(&e, file, func() error { return nil }) // A refusal is answered without what was read.
	})
	return uint32(max(size, 0)), status
}

func (fs *filesystem) SetXAttr(_ interrupt, in *gofuse.SetXAttrIn, name string, value []byte) gofuse.Status {
	return fs.changeXattr(&in.InHeader, name, len(name)+len(value), func(req request, file *object) error {
		if err := file.SetXattr(name, value, int(in.Flags)); err != nil || name != realfs.AccessACL {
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
		e := audit.Event{Op: audit.OpXattr, Xattr: name, Change: true, Process: req.caller}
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
