package fuse

import (
	"bytes"
	"slices"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// The policy judges a few small files, such as a new repository's config, by their content. This file shows
// it what each change would leave there. A change whose outcome is not worked out is shown as nil, and refused.

const maxVettedBytes = 1 << 20

// An edit returns what a change makes of a file's content, or nil.
type edit func(content []byte) []byte

func writeEdit(in *gofuse.WriteIn, data []byte) edit {
	return func(content []byte) []byte {
		if in.Flags&openToAppend != 0 && in.WriteFlags&gofuse.WRITE_CACHE == 0 {
			return appended(content, data)
		}
		return overlay(content, data, in.Offset)
	}
}

// appended returns nil unless data begins a line. It could mean something else if the file were emptied meanwhile.
func appended(content, data []byte) []byte {
	rest, endsLine := bytes.CutSuffix(content, []byte("\n"))
	if len(content) > 0 && (!endsLine || bytes.HasSuffix(bytes.TrimSuffix(rest, []byte("\r")), []byte(`\`))) {
		return nil
	}
	return append(content, data...)
}

// overlay returns nil for a write that would leave a hole.
func overlay(content, data []byte, offset uint64) []byte {
	if offset > uint64(len(content)) {
		return nil
	}
	return slices.Concat(content[:offset], data, content[min(len(content), int(offset)+len(data)):])
}

// contentOf returns nil for a file that is too large or cannot be read, or that could be changed by another name.
func (fs *filesystem) contentOf(name string) []byte {
	file, err := fs.tree.OpenToRead(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil || !stat.IsRegular() || stat.IsLinked() || stat.Size > maxVettedBytes {
		return nil
	}
	content := make([]byte, stat.Size)
	if n, err := file.ReadAt(content, 0); err != nil || n != len(content) {
		return nil
	}
	return content
}

func (r *ruling) needContent(name string, content []byte) {
	if decision := r.policy.DecideContent(name, content); !decision.Allowed {
		r.refuseBy(name, decision.Rule)
	}
}

// vet logs and refuses e if the file at name may not have this content.
func (fs *filesystem) vet(e audit.Event, name string, content []byte) error {
	if fs.rules.Now().DecideContent(name, content).Allowed {
		return nil
	}
	e.Path = name
	return fs.gate(&e, func(r *ruling) { r.needContent(name, content) }, func() error { return nil })
}

// vetWrite judges a change through h. The caller makes that change before it calls unlock.
func (fs *filesystem) vetWrite(h *handle, e audit.Event, after edit) (unlock func(), err error) {
	var name string
	fs.nodes.with(func() { name = h.node.name })
	if !policy.MayVet(name) {
		return func() {}, nil
	}
	fs.vetting.Lock()
	at := fs.nodes.locate(h.node)
	if !at.attached || !fs.rules.Now().Vets(at.path) {
		return fs.vetting.Unlock, nil
	}
	content := fs.contentOf(at.path)
	if content == nil || after == nil {
		return fs.vetting.Unlock, fs.vet(e, at.path, nil)
	}
	return fs.vetting.Unlock, fs.vet(e, at.path, after(content))
}

// isVetted reports whether the policy vets the content of an open file.
func (fs *filesystem) isVetted(handleID uint64) bool {
	h, err := fs.nodes.handle(handleID)
	return err == nil && fs.rules.Now().Vets(fs.nodes.locate(h.node).path)
}

// lockForVetting keeps the files that a rename may bring under a vetted name from changing meanwhile.
func (fs *filesystem) lockForVetting(oldName, newName string) (unlock func()) {
	if !policy.MayVet(oldName) && !policy.MayVet(newName) {
		fs.vetting.Lock()
		return fs.vetting.Unlock
	}
	// A write under the file's present name does not take the other lock.
	fs.writes.Lock()
	return fs.writes.Unlock
}

func (fs *filesystem) vetMove(r *ruling, moved *realfs.Stat, from, to string) {
	if !r.refused && !moved.IsFolder() && r.policy.Vets(to) {
		r.needContent(to, fs.contentOf(from))
	}
}
