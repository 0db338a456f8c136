package changes

import (
	"path"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// PutBack returns the paths that requests have changed and that are now as they were at
// the start, times and extended attributes aside. No request may be under way.
func (j *Journal) PutBack(scan audit.Scan) (names []string) {
	// What a path held before its first change is its start only if nobody else changed it.
	if scan.Unlisted.Protected+scan.Unlisted.Allowed > 0 {
		return nil
	}
	outside := map[string]bool{}
	for _, u := range scan.Unguarded {
		outside[u.Path] = true
	}
	type candidate struct {
		name               string
		isRetyped, putBack bool
	}
	var candidates []*candidate
	for name, n := range j.noted {
		parent := j.noted[path.Dir(name)]
		if n.altered || n.fileType == audit.Absent && parent != nil && parent.altered {
			candidates = append(candidates, &candidate{name: name})
		}
	}
	movedFiles := sync.OnceValue(j.movedFiles)
	iter.ForEach(candidates, func(item **candidate) {
		s := *item
		n := j.noted[s.name]
		now := Look(j.tree, s.name)
		s.isRetyped = now.Type != n.fileType
		s.putBack = !s.isRetyped && n.file != nil && j.isFilePutBack(n.file, now, movedFiles)
	})
	hasOtherNames := map[string]bool{}
	for _, s := range candidates {
		if s.isRetyped {
			hasOtherNames[path.Dir(s.name)] = true
		}
	}
	for _, s := range candidates {
		if folder := j.noted[s.name].folder; folder != nil && !s.isRetyped {
			s.putBack = j.isFolderPutBack(folder, hasOtherNames[s.name])
		}
		if s.putBack && !outside[s.name] {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return names
}

func (j *Journal) isFilePutBack(f *original, now audit.State, movedFiles func() map[realfs.ID]string) bool {
	first := f.before[0]
	switch {
	case !SameAccess(first, now), first.Size != now.Size:
		return false
	case f.copy != 0:
		return sameBytes(j.store.run, contentPath(copyName(f.copy)), j.tree, now.Path, now.Size)
	case first.Inode == now.Inode:
		return true
	case !HasContent(first):
		return first.Type != audit.Device
	}
	// The file itself has been moved aside, and another may have its content.
	name, isFound := movedFiles()[f.id]
	return isFound && sameBytes(j.tree, name, j.tree, now.Path, now.Size)
}

// movedFiles returns a present name for each file that may have been moved.
func (j *Journal) movedFiles() map[realfs.ID]string {
	names := map[realfs.ID]string{}
	for name := range j.carried {
		if stat, err := j.tree.Stat(name); err == nil {
			names[stat.ID()] = name
		}
		for below, err := range j.tree.Walk(name) {
			if err == nil {
				names[below.Stat.ID()] = below.Path
			}
		}
	}
	return names
}

// isFolderPutBack leaves what became of the folder's files to their own events.
// Those that came with another old folder have none.
func (j *Journal) isFolderPutBack(folder *originalFolder, hasOtherNames bool) bool {
	now, stat := look(j.tree, folder.before.Path)
	isOld := j.folders[stat.ID()]
	return SameAccess(folder.before, now) && (isOld && stat.ID() == folder.id || !isOld && !hasOtherNames)
}
