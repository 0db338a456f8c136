package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Runs returns the folders of all the runs that Find knows, the oldest first.
func Runs() ([]string, error) {
	store, err := Store()
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(filepath.Join(store, "runs")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the runs: %w", err)
	}
	entries, _ := fs.Glob(os.DirFS(store), "runs/*/*")
	slices.SortFunc(entries, func(a, b string) int { return strings.Compare(path.Base(a), path.Base(b)) })
	return present(store, entries), nil
}

// Peek returns a run's Header, Folder and Live, whatever the size of its log. It verifies nothing.
func Peek(folder string) (Run, error) {
	run := Run{Folder: folder}
	if dir, err := os.Open(folder); err == nil {
		defer dir.Close()
		run.Live = isLocked(dir)
	}
	file, err := os.Open(filepath.Join(folder, LogName))
	if err != nil {
		return run, fmt.Errorf("cannot read the log: %w", err)
	}
	defer file.Close()
	run.Live = run.Live || isLocked(file)
	var first record
	if err := json.NewDecoder(io.LimitReader(file, maxLineBytes)).Decode(&first); err != nil || first.Run == "" {
		return run, fmt.Errorf("the log in %s has no readable start", folder)
	}
	run.Header = first.header()
	return run, nil
}

// Remove deletes a run that is in Store and is not live. Interrupted, it leaves no half of a run to be found.
func Remove(folder string) error {
	store, err := Store()
	if err != nil {
		return err
	}
	if rel, inside := paths.Relative(folder, filepath.Join(store, "runs")); !inside || strings.Count(rel, "/") != 1 {
		return fmt.Errorf("%s is not a run in %s; remove it yourself", folder, store)
	}
	if run, _ := Peek(folder); run.Live {
		return fmt.Errorf("the run in %s is still going", folder)
	}
	trash := filepath.Join(store, "trash")
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	if err := os.Rename(folder, filepath.Join(trash, filepath.Base(folder))); err != nil {
		return err
	}
	if os.RemoveAll(trash) == nil {
		return nil
	}
	// A leftover may be a read-only folder.
	_ = filepath.WalkDir(trash, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(trash)
}
