package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A runFolder is the folder of a run that is being written.
type runFolder struct {
	id   string
	path string
	root *os.Root // keeps working if the folder is moved or mounted over
	made bool     // it did not exist before
	link string   // its entry in the store, if it lives elsewhere
}

// newRunFolder makes the folder, or accepts an empty one. For "" it picks one in the store.
// It must not lie in any of the guarded folders, of which the first is the run's Dir.
func newRunFolder(folder string, guarded ...string) (*runFolder, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	run := &runFolder{id: id.String()}
	if folder == "" {
		runsFolder, err := runsFolderOf(guarded[0])
		if err != nil {
			return nil, err
		}
		folder = filepath.Join(runsFolder, run.id)
	}
	run.path, err = paths.Resolve(folder)
	if err != nil {
		return nil, unwritable(folder, err)
	}
	for _, dir := range guarded {
		if dir != "" && paths.Within(run.path, dir) {
			return nil, fmt.Errorf("the run folder %s is inside the guarded folder %s; "+
				"name one outside it with --run-dir", run.path, dir)
		}
	}
	entries, err := os.ReadDir(run.path)
	if len(entries) > 0 {
		return nil, fmt.Errorf("the run folder %s is not empty; name a new or empty one with --run-dir", run.path)
	}
	run.made = errors.Is(err, fs.ErrNotExist)
	if run.made {
		err = os.MkdirAll(run.path, 0o700)
	}
	if err == nil {
		run.root, err = os.OpenRoot(run.path)
	}
	if err != nil {
		return nil, unwritable(run.path, err)
	}
	return run, nil
}

func unwritable(folder string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write the run folder %s: %w; name a writable one with --run-dir", folder, err)
}

// register links a folder that lives elsewhere into the store, so that Find
// knows it. A run does not depend on that: it can always be named by its folder.
func (r *runFolder) register(dir string) {
	runsFolder, err := runsFolderOf(dir)
	if err != nil || paths.Within(runsFolder, dir) || filepath.Dir(r.path) == runsFolder {
		return
	}
	link := filepath.Join(runsFolder, r.id)
	_ = os.MkdirAll(runsFolder, 0o700) // If this fails, so does the link.
	if err := os.Symlink(r.path, link); err == nil {
		r.link = link
	}
}

// remove takes away whatever it can of what the run made.
func (r *runFolder) remove() {
	entries, _ := fs.ReadDir(r.root.FS(), ".")
	for _, entry := range entries {
		_ = r.root.RemoveAll(entry.Name())
	}
	if r.made {
		_ = os.Remove(r.path)
	}
	if r.link != "" {
		_ = os.Remove(r.link)
	}
}
