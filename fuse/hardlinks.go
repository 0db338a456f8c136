package fuse

import (
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// linkIndex knows the names of the files that have several. Only a walk of the
// whole tree can find them, so it is a cache: filled on first need, kept up as
// names change, and checked against the disk at every use.
type linkIndex struct {
	mu    sync.Mutex
	files map[realfs.ID]*linkSet
	blind bool
}

type linkSet struct {
	names  []string
	unseen int // links that the last walk did not find
}

type otherNames struct {
	inside []string
	unseen int
	// blind says that the unseen names may be inside the tree after all.
	blind bool
}

func (x *linkIndex) otherNames(tree *realfs.Tree, file *object) otherNames {
	x.mu.Lock()
	defer x.mu.Unlock()
	id, count := file.stat.ID(), int(file.stat.Nlink)
	set := x.files[id]
	if set != nil {
		set.names = slices.DeleteFunc(set.names, func(name string) bool {
			stat, err := tree.Stat(name)
			return err != nil || stat.ID() != id
		})
	}
	if set == nil || len(set.names)+set.unseen != count {
		set = x.rebuild(tree, &file.stat)
	}
	inside := slices.DeleteFunc(slices.Clone(set.names), func(name string) bool { return file.named && name == file.path })
	slices.Sort(inside)
	return otherNames{inside, set.unseen, x.blind}
}

// rebuild walks the tree and returns the entry for wanted.
func (x *linkIndex) rebuild(tree *realfs.Tree, wanted *realfs.Stat) *linkSet {
	x.files, x.blind = map[realfs.ID]*linkSet{wanted.ID(): {unseen: int(wanted.Nlink)}}, false
	for entry, err := range tree.Walk(".") {
		id := entry.Stat.ID()
		if err != nil {
			// The command can hide a name in a folder of ours, but not in another user's.
			x.blind = x.blind || !errors.Is(err, syscall.EACCES) || int(entry.Stat.Uid) == os.Geteuid() || entry.Path == "."
			continue
		}
		if x.files[id] == nil && entry.Stat.IsLinked() {
			x.files[id] = &linkSet{unseen: int(entry.Stat.Nlink)}
		}
		if set := x.files[id]; set != nil {
			set.names, set.unseen = append(set.names, entry.Path), max(set.unseen-1, 0)
		}
	}
	return x.files[wanted.ID()]
}

// linked notes a new name for file, which is described as it was before.
func (x *linkIndex) linked(file *object, name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	id := file.stat.ID()
	if !file.hasOtherNames() {
		if x.files == nil {
			x.files = map[realfs.ID]*linkSet{}
		}
		x.files[id] = &linkSet{names: []string{file.path}}
	}
	if set := x.files[id]; set != nil && !slices.Contains(set.names, name) {
		set.names = append(set.names, name)
	}
}

// unlinked notes that a file, described as it was before, has lost a name.
func (x *linkIndex) unlinked(stat *realfs.Stat) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if stat.Nlink <= 2 {
		delete(x.files, stat.ID())
	}
}

// moved notes a rename. Missing one costs a walk, never a wrong answer.
func (x *linkIndex) moved(stat *realfs.Stat, from, to string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !stat.IsFolder() {
		x.files[stat.ID()].move(from, to)
		return
	}
	for _, set := range x.files {
		set.move(from, to)
	}
}

func (s *linkSet) move(from, to string) {
	if s == nil {
		return
	}
	for i, name := range s.names {
		if paths.Within(name, from) {
			s.names[i] = to + name[len(from):]
		}
	}
	// A name that was counted twice would hide one that is missing.
	slices.Sort(s.names)
	s.names = slices.Compact(s.names)
}
