package undo

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// planObjects only ever adds objects: the run's commits need those that it made, and so may
// any commit made since. What goes is damaged or temporary, or a cache.
func (r *Repository) planObjects() {
	var loose, caches []*Step
	packs := map[string][]*Step{}
	for _, s := range r.steps {
		name, isObject := strings.CutPrefix(r.nameOf(s), "objects/")
		pack := strings.TrimSuffix(name, path.Ext(name))
		switch {
		case !isObject || s.Action == done:
		case git.IsID(strings.Replace(name, "/", "", 1)):
			loose = append(loose, s)
		case strings.HasPrefix(name, "pack/pack-") && path.Ext(name) != ".bitmap":
			packs[pack] = append(packs[pack], s)
		case name != "info/alternates" && s.Before.Type != audit.Folder && s.now.Type != audit.Folder:
			caches = append(caches, s)
		}
	}
	iter.ForEach(loose, func(item **Step) {
		s := *item
		id := path.Base(path.Dir(s.Path)) + path.Base(s.Path)
		skipIfSound(s, r.isSound(s.Path, func(file io.Reader, _ int64) bool { return git.IsSoundObject(file, id) }))
	})
	for pack, steps := range packs {
		isSound := func(file io.Reader, size int64) bool {
			return git.IsSoundPackFile(file, size, strings.TrimPrefix(pack, "pack/pack-"))
		}
		name := path.Join(r.Folder, "objects", pack)
		isWhole := r.isSound(name+".pack", isSound) && r.isSound(name+".idx", isSound)
		for _, s := range steps {
			skipIfSound(s, isWhole && (s.Before.Type == audit.Absent || s.Action == Refuse || !s.Changed()))
		}
	}
	// The caches refer to each other. If git has rewritten one since, it has rewritten all that need it.
	if slices.ContainsFunc(caches, (*Step).isRefused) {
		for _, s := range caches {
			s.skip()
		}
	}
}

// skipIfSound leaves a file that is sound. A damaged one is undone without force, since it is of no use to anybody.
func skipIfSound(s *Step, isSound bool) {
	if isSound {
		s.skip()
	} else {
		s.override()
	}
}

func (r *Repository) isSound(name string, check func(file io.Reader, size int64) bool) bool {
	state := changes.Look(r.tree, name)
	if state.Type != audit.Regular {
		return false
	}
	file, err := changes.OpenAt(r.tree, name)
	if err != nil {
		return true // What cannot be read is not ours to judge.
	}
	defer file.Close() //nolint:errcheck // It was only read.
	return check(file, state.Size)
}

// database returns the objects as they will be once the plan is applied.
func (r *Repository) database() (*git.Database, error) {
	if r.objects != nil || r.objectsErr != nil {
		return r.objects, r.objectsErr
	}
	restored := map[string]string{}
	for _, s := range r.steps {
		name := r.nameOf(s)
		isObject := strings.HasPrefix(name, "objects/") && !strings.HasPrefix(name, "objects/info")
		matters := isObject || name == "config" || name == shallow
		switch {
		case !matters || s.Action != Restore || s.Before.Type != audit.Regular:
		case s.source != "":
			restored[name] = filepath.Join(r.run.Dir, s.source)
		case changes.HasCopy(s.Before):
			// If this fails, git takes the file for missing.
			restored[name], _ = filepath.Abs(filepath.Join(r.run.Folder, changes.StoredName(s.Before)))
		}
	}
	r.objects, r.objectsErr = git.OpenDatabase(r.run.Dir, filepath.Join(r.run.Dir, r.Folder), restored)
	return r.objects, r.objectsErr
}

// mayHavePruned reports whether objects may have been removed since the run,
// as `git gc` does with those that the run left unreachable.
func (r *Repository) mayHavePruned() bool {
	objects := path.Join(r.Folder, "objects")
	names, _ := r.tree.Names(objects) // If the run removed the folder, all of it comes back.
	return slices.ContainsFunc(append(names, "."), func(name string) bool {
		return changes.Look(r.tree, path.Join(objects, name)).Modified > r.run.Written.UnixNano()
	})
}

// missing returns the ids that name no object. If git cannot be asked, it takes them all to be there.
func (r *Repository) missing(ids []string) (missing map[string]bool) {
	if len(ids) == 0 {
		return nil
	}
	if objects, err := r.database(); err == nil {
		missing, _ = objects.Missing(ids)
	}
	return missing
}

// refuseIfPruned keeps a step from bringing back what would lead git to an object that is gone.
func (r *Repository) refuseIfPruned(s *Step, ids []string, missing map[string]bool) {
	if i := slices.IndexFunc(ids, func(id string) bool { return missing[id] }); i >= 0 && !r.force {
		s.refuseUnlessForced(fmt.Sprintf("it needs the object %s, which has been pruned since the run", short(ids[i])))
	}
}

// planIndex goes by what is staged. `git status` rewrites the file without changing that.
func (r *Repository) planIndex(s *Step) {
	if s.Action == done || s.now.Type != audit.Regular {
		return
	}
	var staged [moments]string
	for when := range moments {
		entries, err := r.staged(s, when)
		if err != nil {
			entries = fmt.Sprint(when, err) // It then equals no other.
		}
		staged[when] = entries
	}
	isBack := s.Before.Type == audit.Regular && staged[before] == staged[now] && changes.SameAccess(s.Before, s.now)
	switch {
	case isBack && r.isIndexWhole(s):
		s.skip()
		return
	case s.Action == Refuse && s.Forcible && staged[before] == staged[after] && staged[after] != staged[now]:
		s.skip() // All that differs has been staged since.
	case staged[after] == staged[now] && (!s.Outside || s.Routine):
		s.override()
	}
	if s.Acts() && r.mayHavePruned() {
		blobs := blobsOnlyIn(staged[before], staged[now])
		r.refuseIfPruned(s, blobs, r.missing(blobs))
	}
}

func (r *Repository) staged(s *Step, when moment) (string, error) {
	index, err := r.read(s, when)
	if err != nil || index == nil {
		return "", err
	}
	objects, err := r.database()
	if err != nil {
		return "", err
	}
	return objects.Staged(filepath.Join(r.run.Dir, path.Dir(s.Path)), index)
}

func (r *Repository) isIndexWhole(s *Step) bool {
	index, readErr := r.read(s, now)
	objects, err := r.database()
	return readErr == nil && err == nil && objects.IsIndexWhole(filepath.Join(r.run.Dir, path.Dir(s.Path)), index)
}

// blobsOnlyIn leaves out submodules and what a sparse checkout skips, whose objects a repository need not have.
func blobsOnlyIn(staged, other string) (ids []string) {
	isInOther := setOf(strings.Split(other, "\x00"))
	for entry := range strings.SplitSeq(staged, "\x00") {
		// An entry starts with a tag, a mode and an id.
		fields := strings.SplitN(entry, " ", 4)
		if len(fields) == 4 && !isInOther[entry] && fields[0] == "H" && fields[1] != "160000" && git.IsID(fields[2]) {
			ids = append(ids, fields[2])
		}
	}
	return ids
}
