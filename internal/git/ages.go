package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An age is what the dates of the object store's files say of an object. That helps where no ref that
// was noted at the start leads to it.
type age int

const (
	unknownAge age = iota // it is in a new pack, or borrowed from another repository
	fromBefore
	newlyWritten
)

// looseAge is for an object that is in none of the old packs.
func (s *Baseline) looseAge(g *Database, id string) age {
	info, err := os.Stat(filepath.Join(g.objects, id[:2], id[2:]))
	switch {
	case err != nil:
		return unknownAge
	case s.predates(info):
		return fromBefore
	}
	return newlyWritten
}

// notInOldPacks asks git which of the ids are missing from a store that has only the packs from before the run.
func (s *Baseline) notInOldPacks(g *Database, ids []string) (idSet, error) {
	old := *g
	old.objects = filepath.Join(g.dir, "old")
	packs, links := filepath.Join(g.objects, "pack"), filepath.Join(old.objects, "pack")
	entries, err := readFolder(packs, s.bounds.files)
	if err := errors.Join(err, os.MkdirAll(links, 0o700)); err != nil {
		return nil, err
	}
	anyOld := false
	for _, entry := range entries {
		name, isIndex := strings.CutSuffix(entry.Name(), ".idx")
		if !isIndex {
			continue
		}
		// Git sets the time of a pack when it finds an object there again, but leaves that of its index.
		info, err := os.Stat(filepath.Join(packs, entry.Name()))
		if err != nil || !info.Mode().IsRegular() || !s.predates(info) {
			continue
		}
		for _, file := range []string{name + ".idx", name + ".pack"} {
			if err := os.Symlink(filepath.Join(packs, file), filepath.Join(links, file)); err != nil {
				return nil, err
			}
		}
		anyOld = true
	}
	if !anyOld {
		return setOf(ids), nil
	}
	return old.Missing(ids)
}

// predates reports whether a file was surely last written before the start. The clock that
// stamps files runs up to a tick behind, and some filesystems keep only even seconds.
func (s *Baseline) predates(file fs.FileInfo) bool {
	lag := 20 * time.Millisecond
	if file.ModTime().Nanosecond() == 0 {
		lag += 2 * time.Second
	}
	return file.ModTime().Add(lag).Before(s.time)
}
