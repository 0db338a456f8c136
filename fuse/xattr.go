package fuse

import (
	"bytes"
	"slices"
	"strings"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

const maxXattrList = 64 << 10 // XATTR_LIST_MAX

func (fs *filesystem) GetXAttr(
	signal interrupt, header *gofuse.InHeader, name string, buf []byte,
) (uint32, gofuse.Status) {
	if question, ok := strings.CutPrefix(name, QuestionPrefix); ok && fs.server.config.Answer != nil {
		size, err := fs.answer(fs.server.callers.Lookup(header.Pid), question, buf)
		return uint32(size), statusOf(err)
	}
	return fs.readXattr(signal, header, xattrRead{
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

func (fs *filesystem) ListXAttr(signal interrupt, header *gofuse.InHeader, buf []byte) (uint32, gofuse.Status) {
	list := realfs.File.ListXattr
	if fs.actsForOthers() && header.Uid != 0 {
		list = listUntrusted
	}
	return fs.readXattr(signal, header, xattrRead{buf: buf, read: list})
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
	size, err = file.ListXattr(all)
	if err != nil {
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
func (fs *filesystem) readXattr(signal interrupt, header *gofuse.InHeader, x xattrRead) (uint32, gofuse.Status) {
	// No rule that is added in mid-run denies reads, so this holds for the request's own policy too.
	isJudged := fs.rules.Now().DeniesReads() && (isContent(x.name) || x.name == "" && len(x.buf) > 0)
	var caller *audit.Process
	if isJudged {
		caller = fs.server.callers.Lookup(header.Pid)
	}
	var size int
	status := fs.inspect(signal, header.NodeId, self, toUse, func(req *request) error {
		file, err := fs.pinToInspect(req.node)
		if err != nil {
			if !fs.nodes.locate(req.node).attached {
				return x.ifRemoved
			}
			return err
		}
		defer file.Close()
		size, err = x.read(file.File, x.buf)
		if err != nil || !isJudged || x.name == "" && !listsContent(x.buf[:size]) {
			return err
		}
		req.caller = caller
		e := audit.Event{Op: audit.OpRead, Xattr: x.name}
		if err := fs.findAliases(req, &e, file); err != nil {
			return err
		}
		dryRun := req.decider(&e)
		dryRun.needFile(&e, file)
		if !dryRun.refused {
			return nil
		}
		return fs.gateFile(req, &e, file, changes.AtEnd, noAct) // A refusal is answered without what was read.
	})
	return uint32(max(size, 0)), status
}

func (fs *filesystem) SetXAttr(signal interrupt, in *gofuse.SetXAttrIn, name string, value []byte) gofuse.Status {
	return fs.changeXattr(signal, &in.InHeader, name, len(name)+len(value), func(req *request, file *pinnedFile) error {
		if err := file.SetXattr(name, value, int(in.Flags)); err != nil || name != realfs.AccessACL {
			return err
		}
		return fs.dropOutsidersSetGID(req, file)
	})
}

func (fs *filesystem) RemoveXAttr(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.changeXattr(signal, header, name, 0, func(_ *request, file *pinnedFile) error {
		return file.RemoveXattr(name)
	})
}

func (fs *filesystem) changeXattr(
	signal interrupt, header *gofuse.InHeader, name string, adds int, change func(*request, *pinnedFile) error,
) gofuse.Status {
	return fs.gated(signal, header, self, toChange, func(req *request) error {
		file, err := fs.pin(req.node)
		if err != nil {
			return err
		}
		defer file.Close()
		e := audit.Event{Op: audit.OpXattr, Xattr: name, Change: true}
		if err := fs.stage.addXattr(req, &e, adds); err != nil {
			return err
		}
		if err := fs.gateFile(req, &e, file, changes.AtEnd, func() error { return change(req, file) }); err != nil {
			return err
		}
		fs.expireAttr(req.node) // An ACL also sets the mode.
		return nil
	})
}
