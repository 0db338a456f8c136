package runstore

import (
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// OnlyCopies names the files that the run holds and that neither the guarded folder nor its repository has.
// Git's own files come last, since their names say least.
func (r *Run) OnlyCopies() ([]string, error) {
	run, err := changes.Load(r.Folder)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	kept, err := run.Kept()
	if err != nil || len(kept) == 0 {
		return nil, err
	}
	var names, inGit []string
	for _, k := range withoutBlobs(run, kept) {
		if changes.InGit(k.Name) {
			inGit = append(inGit, k.Name)
		} else {
			names = append(names, k.Name)
		}
	}
	return append(names, inGit...), nil
}

// withoutBlobs leaves out the content that git has. Whatever git cannot be asked about stays.
func withoutBlobs(run *changes.Run, kept []changes.Kept) []changes.Kept {
	repository, found := git.Find(run.Dir)
	if !found {
		return kept
	}
	objects, err := git.OpenDatabase(repository.Root, repository.Common, nil)
	if err != nil {
		return kept
	}
	defer objects.Close()
	idOf := map[changes.Kept]string{}
	var ids []string
	for _, k := range kept {
		if id, err := blobID(run, k, objects); err == nil {
			idOf[k] = id
			ids = append(ids, id)
		}
	}
	missing, err := objects.Missing(ids)
	if err != nil {
		return kept
	}
	slices.Sort(missing)
	return slices.DeleteFunc(kept, func(k changes.Kept) bool {
		_, isMissing := slices.BinarySearch(missing, idOf[k])
		return idOf[k] != "" && !isMissing
	})
}

func blobID(run *changes.Run, k changes.Kept, objects *git.Database) (string, error) {
	content, err := run.OpenKept(k)
	if err != nil {
		return "", err
	}
	defer content.Close() //nolint:errcheck // It was only read.
	return objects.BlobID(content, k.Size)
}
