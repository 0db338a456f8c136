package git

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// A Checkout tells whether a file of a linked worktree is as git would have written it.
type Checkout struct {
	database *Database
	// trees have the blob at each path, for the commits that its HEAD has been at.
	trees []map[string]string
	// oldTrees are those of the commits from before the run that these are, or were made on.
	oldTrees []map[string]string
}

// OpenCheckout takes the git folder of a linked worktree of the repository.
func (s *Baseline) OpenCheckout(gitDir string) (*Checkout, error) {
	if s.before == nil {
		return nil, errors.New("there was no repository")
	}
	g, err := newDatabase(s.before.Repository, s.bounds, nil)
	if err != nil {
		return nil, err
	}
	heads := s.headsOf(gitDir)
	moved, _ := s.movesSince(s.before) // What cannot be read is not known to be old.
	appeared, err := g.list(revisions(heads, sorted(moved.old)))
	reached := slices.Clone(heads)
	for _, c := range appeared {
		reached = append(reached, c.parents...)
	}
	isNew := setOf(idsOf(appeared))
	c := &Checkout{database: g}
	for _, id := range sorted(setOf(reached)) {
		isHead, isOld := slices.Contains(heads, id), !isNew[id]
		if err != nil || !isHead && !isOld {
			continue
		}
		var tree map[string]string
		tree, err = g.blobsIn(id)
		if isHead {
			c.trees = append(c.trees, tree)
		}
		if isOld {
			c.oldTrees = append(c.oldTrees, tree)
		}
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return c, nil
}

// headsOf returns the first few commits that a worktree's HEAD was at, of which one was checked out, and the last.
func (s *Baseline) headsOf(gitDir string) (ids []string) {
	const few = 3
	files := &reader{room: s.bounds.bytes}
	add := func(f refFile, ref string) {
		content, _ := files.readRefFile(f) // Then it vouches for nothing.
		for e := range f.updates(content) {
			if e.ref == ref && !slices.Contains(ids, e.id) {
				ids = append(ids[:min(len(ids), few)], e.id)
			}
		}
	}
	for _, log := range headLogs(gitDir) {
		add(log, head)
	}
	add(refFile{filepath.Join(gitDir, head), looseRef, head}, head)
	branch, isOnBranch := strings.CutPrefix(readLine(filepath.Join(gitDir, head)), "ref: ")
	if isOnBranch && ids == nil && strings.HasPrefix(branch, branches) && filepath.IsLocal(branch) {
		add(refFile{filepath.Join(s.before.CommonDir, branch), looseRef, branch}, branch)
		add(refFile{file: filepath.Join(s.before.CommonDir, PackedRefs), format: packedRefs}, branch)
	}
	return ids
}

func (g *Database) blobsIn(commit string) (map[string]string, error) {
	out, err := g.run("", "ls-tree", "-r", "-z", commit)
	blobs := map[string]string{}
	for _, line := range splitNUL(out) {
		about, name, _ := strings.Cut(line, "\t")
		if _, id, isBlob := strings.Cut(about, " blob "); isBlob {
			blobs[name] = id
		}
	}
	return blobs, err
}

// Close releases it.
func (c *Checkout) Close() { c.database.Close() }

// Tracks reports whether each of its commits has the path.
func (c *Checkout) Tracks(name string) bool {
	lacksIt := func(tree map[string]string) bool { return tree[name] == "" }
	return len(c.trees) > 0 && !slices.ContainsFunc(c.trees, lacksIt)
}

// Has reports whether one of its commits has this content at the path, and whether one from before the run does.
// The content may have been through git's conversion of line ends, or through LFS.
func (c *Checkout) Has(name string, content io.Reader, size int64) (isCommitted, isOld bool) {
	var small bytes.Buffer
	sum := sha256.New()
	copies := io.Writer(sum)
	if size <= maxBlob {
		copies = io.MultiWriter(sum, &small)
	}
	id, err := c.database.BlobID(io.TeeReader(content, copies), size)
	if err != nil {
		return false, false
	}
	ids := []string{id}
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sum.Sum(nil), size)
	for _, stored := range []string{pointer, strings.ReplaceAll(small.String(), "\r\n", "\n")} {
		if id, err := c.database.BlobID(strings.NewReader(stored), int64(len(stored))); err == nil && stored != "" {
			ids = append(ids, id)
		}
	}
	hasIt := func(tree map[string]string) bool { return slices.Contains(ids, tree[name]) }
	return slices.ContainsFunc(c.trees, hasIt), slices.ContainsFunc(c.oldTrees, hasIt)
}
