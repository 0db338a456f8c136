package runstore

import (
	"maps"
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// OnlyCopies names the files that the run holds and that neither their root nor its repository has. A file
// of a further root has its absolute name. Git's own files come last, since their names say least.
func (r *Run) OnlyCopies() ([]string, error) {
	roots, err := changes.Load(r.Folder)
	if err != nil {
		return nil, err
	}
	defer roots.Close()
	roots = slices.DeleteFunc(slices.Clone(roots), func(run *changes.Run) bool {
		return !run.IsFirst() && len(run.Entries) == 0
	})
	var names []string
	// A file that was set aside, as by undo, comes up for every root. It counts once all of them lack it.
	lackedBy := map[string]int{}
	for _, run := range roots {
		kept, err := run.Kept()
		if err != nil {
			return nil, err
		}
		for _, k := range withoutBlobs(run, kept) {
			switch {
			case run.At(k.Name) != nil:
				names = append(names, run.Name(k.Name))
			case lackedBy[k.Name] == len(roots)-1:
				names = append(names, k.Name)
			default:
				lackedBy[k.Name]++
			}
		}
	}
	isGits := func(name string) bool { return changes.InGit(r.Local(name)) }
	inGit := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isGits(name) })
	return append(slices.DeleteFunc(names, isGits), inGit...), nil
}

// withoutBlobs leaves out the content that git has. Whatever git cannot be asked about stays.
func withoutBlobs(run *changes.Run, kept []changes.Kept) []changes.Kept {
	repository, found := git.Find(run.Dir)
	if !found || len(kept) == 0 {
		return kept
	}
	objects, err := git.OpenDatabase(repository.Worktree, repository.CommonDir, nil)
	if err != nil {
		return kept
	}
	defer objects.Close()
	idOf := map[changes.Kept]string{}
	for _, k := range kept {
		if id, err := blobID(run, k, objects); err == nil {
			idOf[k] = id
		}
	}
	missing, err := objects.Missing(slices.Collect(maps.Values(idOf)))
	gitHas := func(k changes.Kept) bool { return err == nil && idOf[k] != "" && !missing[idOf[k]] }
	return slices.DeleteFunc(kept, gitHas)
}

func blobID(run *changes.Run, k changes.Kept, objects *git.Database) (string, error) {
	content, err := run.OpenKept(k)
	if err != nil {
		return "", err
	}
	defer content.Close() //nolint:errcheck // It was only read.
	return objects.BlobID(content, k.Size)
}
