package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A layer lies over a cache, and takes the writes to it. Upper and Work are those of the overlay mount.
type layer struct{ Cache, Upper, Work string }

// A layerSet has the layers of one project. The next run takes it over, so that its builds start warm.
// It is the folder layers/BIRTH-PROJECT-OWNER-RANDOM in the store of runs, and is locked while a run uses it.
type layerSet struct{ folder *os.File }

const layersFolder = "layers"

// layerLife bounds the room that a set takes, and how far it can fall behind the caches beneath it.
const layerLife = 7 * 24 * time.Hour

// These are a set's two folders. Only a run that did not end in order leaves the second behind.
const (
	uppers = "upper"
	works  = "work"
)

// claimLayers gives v its layers. It returns nil if there are none, and the caches are then shared.
func (v *view) claimLayers() *layerSet {
	store, err := audit.Store()
	if err != nil || len(v.toLayer) == 0 {
		return nil
	}
	set := claimSet(filepath.Join(store, layersFolder), fmt.Sprint(projectMark(v.Dir), v.Owner, "-"))
	if set == nil {
		return nil
	}
	for _, cache := range v.toLayer {
		if l, err := set.layerFor(cache); err == nil {
			v.Layers = append(v.Layers, l)
		}
	}
	return set
}

// projectMark is what the names of a project's sets have in them.
func projectMark(dir string) string { return "-" + digest(dir, "") + "-" }

func digest(path string, number any) string {
	sum := sha256.Sum256(fmt.Append(nil, number, " ", path))
	return fmt.Sprintf("%x", sum[:8])
}

// claimSet makes a new set if no old one will do, as when another run of the project has that.
func claimSet(all, project string) *layerSet {
	for _, folder := range pathsIn(all, -1) {
		// One without layers may be another run's, which has just made it and is about to lock it.
		if !strings.Contains(filepath.Base(folder), project) || isMissing(filepath.Join(folder, uppers)) {
			continue
		}
		if set := lockSet(folder); set != nil {
			if set.isUsable() {
				return set
			}
			_ = set.folder.Close()
		}
	}
	if os.MkdirAll(all, 0o700) != nil {
		return nil
	}
	folder, err := os.MkdirTemp(all, fmt.Sprint(time.Now().Unix(), project))
	if err != nil {
		return nil
	}
	return lockSet(folder)
}

// lockSet returns nil for a set that is in use.
func lockSet(folder string) *layerSet {
	file, err := os.Open(folder)
	if err != nil {
		return nil
	}
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || isMissing(folder) {
		_ = file.Close()
		return nil
	}
	return &layerSet{file}
}

func (s *layerSet) path(names ...string) string {
	return filepath.Join(s.folder.Name(), filepath.Join(names...))
}

func (s *layerSet) isUsable() bool { return isUsableSet(s.path()) }

// isUsableSet is also false of a set that is in use.
func isUsableSet(folder string) bool {
	var birth int64
	_, _ = fmt.Sscanf(filepath.Base(folder), "%d-", &birth) // Without one, it counts as old.
	return time.Since(time.Unix(birth, 0)) < layerLife && isMissing(filepath.Join(folder, works))
}

func (s *layerSet) layerFor(cache string) (layer, error) {
	var stat unix.Stat_t
	if err := unix.Stat(cache, &stat); err != nil {
		return layer{}, err
	}
	// A layer would not fit a cache that has been removed and made again.
	name := digest(cache, stat.Ino)
	l := layer{Cache: cache, Upper: s.path(uppers, name), Work: s.path(works, name)}
	for _, folder := range []string{l.Work, l.Upper} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return layer{}, err
		}
	}
	// The top of the mount has the owner and mode of the upper folder. Only root can give that away, or needs to.
	_ = os.Chown(l.Upper, int(stat.Uid), int(stat.Gid))
	return l, os.Chmod(l.Upper, os.FileMode(stat.Mode).Perm())
}

// release follows the end of the mounts. It also removes the sets, of any project, that no run will use again.
// What it fails to remove is left for the next run.
func (s *layerSet) release() {
	if s == nil {
		return
	}
	_ = s.within().RemoveAll(works)
	_ = s.folder.Close()
	for _, folder := range pathsIn(s.path(".."), -1) {
		if !isUsableSet(folder) {
			removeSet(folder)
		}
	}
}

func removeSet(folder string) {
	s := lockSet(folder)
	if s == nil {
		return
	}
	defer s.folder.Close()
	if !s.isUsable() {
		_ = s.remove()
	}
}

// remove keeps the set unusable until its layers have gone, since a part of a cache can be worse than none.
func (s *layerSet) remove() error {
	_ = os.Mkdir(s.path(works), 0o700) // A full disk must not keep the room from being freed.
	for _, name := range []string{uppers, works} {
		if isMissing(s.path(name)) {
			continue
		}
		if err := s.within().RemoveAll(name); err != nil {
			return err
		}
	}
	return os.Remove(s.path())
}

func (s *layerSet) within() realfs.Folder { return realfs.Folder{File: realfs.File(s.folder.Fd())} }
