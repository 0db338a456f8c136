package fuse

import (
	"bytes"
	"io"

	"github.com/roguard/roguard/internal/realfs"
	"github.com/roguard/roguard/policy"
)

// git rewrites its config to rename or delete any branch, mostly to the same
// bytes. The config is protected, so such a save succeeds by doing nothing.

const maxRestated = 1 << 20

func (fs *filesystem) restates(m *move) bool {
	staged := m.moved.role
	if !staged.isStaged() || !staged.mayRestate || staged.target != m.to.path || !m.event.Replaces || !m.replaced.stat.IsRegular() {
		return false
	}
	var isOpen bool
	fs.nodes.with(func() { isOpen = len(m.moved.node.handles) > 0 })
	// The answer would tell what a file holds.
	if isOpen || m.replaced.stat.IsLinked() || !fs.Policy.Decide(policy.Read, m.to.path).Allowed {
		return false
	}
	was, wasRead := contentOf(fs.tree, m.to.path)
	now, nowRead := contentOf(fs.stage.tree, staged.slot)
	return wasRead && nowRead && bytes.Equal(was, now)
}

func contentOf(tree *realfs.Tree, path string) (content []byte, isWhole bool) {
	file, err := tree.OpenToRead(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	reader, err := file.Reader()
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	content, err = io.ReadAll(io.LimitReader(reader, maxRestated))
	return content, err == nil && len(content) < maxRestated
}

// restate drops the staged file, and has its node stand for the real one.
func (fs *filesystem) restate(m *move) error {
	m.event.Detail = "unchanged"
	if err := fs.gate(&m.event, func(r *ruling) { r.allow(stagedRule) }, func() error { return nil }); err != nil {
		return err
	}
	fs.nodes.with(func() { m.moved.node.file, m.moved.node.opened = m.replaced.stat.ID(), outdated })
	fs.stage.discard(m.moved.role)
	fs.expireAttr(m.moved.node)
	return nil
}
