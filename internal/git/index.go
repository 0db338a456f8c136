package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errIndex = errors.New("cannot read its index")

// Tracked returns the paths in the index, sorted and relative to Worktree. It starts git, if there is an index.
func (r Repository) Tracked() ([]string, error) {
	file := filepath.Join(r.GitDir, "index")
	if _, err := os.Lstat(file); isAbsent(err) {
		return nil, nil
	}
	index, err := readPlain(file, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errIndex, err)
	}
	g, err := newDatabase(r, defaultBounds, nil)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	out, err := g.runOnIndex(r.GitDir, index, "ls-files", "-z")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errIndex, err)
	}
	// Only a damaged index is out of order, but a path in conflict is listed once for each side.
	tracked := splitNUL(out)
	slices.Sort(tracked)
	return slices.Compact(tracked), nil
}

// runOnIndex runs git with an index that belongs to the given git folder.
func (g *Database) runOnIndex(folder string, index []byte, args ...string) (string, error) {
	// A split index has the rest of its entries in one of these files. They are copied, because git
	// sets the time of the one that it uses. If it misses one, git says so.
	files := reader{room: maxFileSize}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "sharedindex.") {
			continue
		}
		if shared, ok := files.read(filepath.Join(folder, entry.Name())); ok {
			_ = g.write(entry.Name(), shared)
		}
	}
	if err := g.write("index", string(index)); err != nil {
		return "", err
	}
	return g.run("", args...)
}
