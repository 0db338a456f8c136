package fuse

import (
	"bytes"
	"io"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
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
	// The answer would tell what a file holds.
	if m.replaced.stat.IsLinked() || !fs.rules.Allows(policy.Read, m.to.path) {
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

// restate drops the staged file, and has its node stand for the real one. git has
// closed it, but the kernel may not have told us yet.
func (fs *filesystem) restate(m *move) error {
	file, err := fs.tree.OpenToRead(m.to.path)
	if err != nil {
		return err
	}
	c := copying{fs: fs, copies: []copied{{m.moved.node, m.replaced.stat.ID(), file}}}
	defer c.end()
	m.event.Detail = audit.DetailUnchanged
	if err := fs.gate(&m.event, func(r *ruling) { r.allow(stagedRule) }, func() error { return nil }); err != nil {
		return err
	}
	return c.settle(nil)
}
