package runstore

import (
	"maps"
	"path"
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// OnlyCopies names the files that the run holds and that neither their root nor its repository has. A file
// of a further root has its absolute name. Git's own files come last, since their names say least.
func (r *Run) OnlyCopies() ([]string, error) {
	roots := []string{""} // The first root is loaded even if the header is unreadable, which reports the damage.
	for i := 1; i < len(r.Roots); i++ {
		roots = append(roots, r.Roots[i].Path)
	}
	var names []string
	// A file that was set aside, as by undo, comes up for every root. It counts once all of them lack it.
	lackedBy := map[string]int{}
	for _, root := range roots {
		run, err := changes.LoadRoot(r.Folder, root)
		if err != nil {
			return nil, err
		}
		defer run.Close()
		kept, err := run.Kept()
		if err != nil {
			return nil, err
		}
		for _, k := range withoutBlobs(run, kept) {
			switch {
			case run.At(k.Name) != nil:
				names = append(names, path.Join(root, k.Name))
			case lackedBy[k.Name] == len(roots)-1:
				names = append(names, k.Name)
			default:
				lackedBy[k.Name]++
			}
		}
	}
	inGit := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !changes.InGit(name) })
	return append(slices.DeleteFunc(names, changes.InGit), inGit...), nil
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
