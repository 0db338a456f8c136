package fuse

import (
	"bytes"
	"errors"
	"slices"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// The policy judges a few small files, such as a repository's config, by their content. This file shows
// it what each change would leave there. A change whose outcome is not worked out is shown as nil, and refused.

const maxJudgedBytes = 1 << 20

// An edit returns what a change makes of a file's content, or nil.
type edit func(content []byte) []byte

func writeEdit(in *gofuse.WriteIn, data []byte) edit {
	return func(content []byte) []byte {
		if isAppend(in) {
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
func contentOf(tree *realfs.Tree, name string) []byte {
	file, err := tree.OpenToRead(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil || !stat.IsRegular() || stat.IsLinked() || stat.Size > maxJudgedBytes {
		return nil
	}
	content := make([]byte, stat.Size)
	if n, err := file.ReadAt(content, 0); err != nil || n != len(content) {
		return nil
	}
	return content
}

// contentChange describes giving wanted to the file at name, which need not exist.
func (fs *filesystem) contentChange(name string, wanted []byte) policy.Content {
	was := contentOf(fs.tree, name)
	if _, err := fs.tree.Stat(name); errors.Is(err, syscall.ENOENT) {
		was = []byte{}
	}
	if was == nil {
		return policy.Content{Wanted: wanted}
	}
	first, _ := fs.firstContents.LoadOrStore(name, was)
	return policy.Content{First: first.([]byte), Was: was, Wanted: wanted}
}

// judgeContent logs and refuses a copy of e if the file at name may not have this content.
func (fs *filesystem) judgeContent(req *request, e *audit.Event, name string, content policy.Content) error {
	dryRun := req.decider(nil)
	dryRun.needContent(name, content)
	if !dryRun.refused {
		return nil
	}
	refused := *e
	refused.Path = name
	return fs.gate(req, &refused, func(d *decider) { d.needContent(name, content) }, noAct)
}

// judgeWrite is judgeContent for a change through an open file. It keeps other changes away until the request ends.
func (fs *filesystem) judgeWrite(req *request, e *audit.Event, after edit) error {
	var name string
	fs.nodes.with(func() { name = req.node.name })
	if !policy.MayVet(name) {
		return nil
	}
	if err := req.lock(req.node, self, toChange); err != nil {
		return err
	}
	at := fs.nodes.locate(req.node)
	if !at.attached || !req.policy.Vets(at.path) {
		return nil
	}
	content := fs.contentChange(at.path, nil)
	if content.Was != nil && after != nil {
		content.Wanted = after(slices.Clone(content.Was))
	}
	return fs.judgeContent(req, e, at.path, content)
}

// hasJudgedContent is a hint, from before any lock is taken. judgeWrite does not rely on it.
func (fs *filesystem) hasJudgedContent(handleID uint64) bool {
	h, err := fs.nodes.handle(handleID)
	return err == nil && fs.rules.Now().Vets(fs.nodes.locate(h.node).path)
}
