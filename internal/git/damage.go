package git

import (
	"errors"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func (w Rewrite) brokenHead(files *reader) []Loss {
	was, now := w.read(head, files)
	if was == now || strings.HasPrefix(now, "ref:") || IsID(strings.TrimSpace(now)) {
		return nil
	}
	return []Loss{{Kind: Damage, File: head, Detail: "HEAD names no branch or commit"}}
}

// damage asks whether all that the refs lead to is still there. That a file has gone says little: `git gc` packs
// objects anew, and prunes those that nothing needs.
func (w Rewrite) damage(g *Database, refs map[string]string) ([]Loss, error) {
	if len(w.Destroyed) == 0 {
		return nil, nil
	}
	loss := Loss{Kind: Damage, File: w.Destroyed[0]}
	check := []string{"rev-list", "--objects", "--quiet", "--stdin"}
	var loose []string
	for _, name := range w.Destroyed {
		if isFile(filepath.Join(w.Folder, name)) {
			loss.File = name
			check[1] = "--verify-objects"
		} else if id := strings.Replace(strings.TrimPrefix(name, "objects/"), "/", "", 1); IsID(id) {
			loose = append(loose, id)
		}
	}
	if len(loose) == len(w.Destroyed) {
		if missing, err := g.Missing(loose); len(missing) == 0 && err == nil {
			return nil, nil
		}
	}
	if isPartialClone(g.objects) {
		check = append(check, "--missing=allow-any")
	}
	tips := sorted(setOf(slices.Collect(maps.Values(refs))))
	if len(tips) == 0 {
		return nil, nil
	}
	_, err := g.run(joinLines(tips), check...)
	if failure, failed := errors.AsType[*exec.ExitError](err); !failed || !failure.Exited() {
		return nil, err
	}
	_, loss.Detail, _ = strings.Cut(err.Error(), "fatal: ")
	return []Loss{loss}, nil
}

// isPartialClone reports whether the store was never meant to have all its objects.
func isPartialClone(objects string) bool {
	packs, _ := readFolder(filepath.Join(objects, "pack"), defaultBounds.files)
	return slices.ContainsFunc(packs, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".promisor") })
}
