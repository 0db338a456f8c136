package recordtest

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
)

// ChangeAtRandom makes some changes of any sort. It draws on few names, so that changes pile up on the same paths.
func (r *Root) ChangeAtRandom(random *rand.Rand, count int) {
	for count > 0 {
		if r.tryChange(random) {
			count--
		}
	}
}

// tryChange reports false if the change that it drew is not possible.
func (r *Root) tryChange(random *rand.Rand) bool {
	entries := Snapshot(r.t, r.Dir)
	names := slices.Sorted(maps.Keys(entries))
	old := names[random.IntN(len(names))]
	folder := names[random.IntN(len(names))]
	if !entries[folder].Mode.IsDir() {
		folder = path.Dir(folder)
	}
	target := path.Join(folder, string(rune('a'+random.IntN(5))))
	_, isTaken := entries[target]
	isFile := entries[old].Mode.IsRegular()
	content := fmt.Sprintln(random.IntN(200))

	switch sort := random.IntN(10); {
	case sort == 0 && !isTaken:
		r.Write(target, content)
	case sort == 1 && !isTaken:
		r.Mkdir(target)
	case sort == 2 && !isTaken:
		r.Symlink(target, path.Base(old))
	case sort == 3 && isFile:
		r.Write(old, content)
	case sort == 4 && isFile:
		r.Append(old, content)
	case sort == 5 && isFile:
		r.Chmod(old, []fs.FileMode{0o600, 0o644, 0o755}[random.IntN(3)])
	case sort == 6 && old != ".":
		r.Remove(old)
	case sort > 6 && r.mayRename(old, target):
		r.Rename(old, target)
	default:
		return false
	}
	return true
}

func (r *Root) mayRename(from, to string) bool {
	moved, replaced := r.lstat(from), r.lstat(to)
	if replaced != nil {
		return !moved.IsDir() && !replaced.IsDir() && !os.SameFile(moved, replaced)
	}
	return from != "." && !strings.HasPrefix(to, from+"/")
}
