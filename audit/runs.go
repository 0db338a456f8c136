package audit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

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
	return resolveEntries(store, entries), nil
}

// Peek returns a run's Header, Folder and Live, whatever the size of its log. It verifies nothing.
func Peek(folder string) (Run, error) {
	header, err := readHeader(folder)
	return Run{Header: header, Folder: folder, Live: isLive(folder)}, err
}

// readHeader reads the first line of folder's log. The Header is empty if there is an error.
func readHeader(folder string) (Header, error) {
	file, err := os.Open(filepath.Join(folder, LogName))
	if err != nil {
		return Header{}, fmt.Errorf("cannot read the log: %w", err)
	}
	defer file.Close()
	var first record
	decoder := jsontext.NewDecoder(io.LimitReader(file, maxLineBytes), logJSON)
	if err := json.UnmarshalDecode(decoder, &first); err != nil || first.ID == "" {
		return Header{}, fmt.Errorf("the log in %s has no readable start", folder)
	}
	return first.header(), nil
}

// idOf returns the id of the run in folder, or "" if that cannot be read.
func idOf(folder string) string {
	header, _ := readHeader(folder)
	return header.ID
}

// isLive reports whether a Writer holds its lock on the folder or on the log.
func isLive(folder string) bool {
	return slices.ContainsFunc([]string{".", LogName}, func(name string) bool {
		file, err := os.Open(filepath.Join(folder, name))
		if err != nil {
			return false
		}
		defer file.Close()
		return isLocked(file)
	})
}

// Remove deletes a run that is in Store and is not live. If it is interrupted, no half of a run is found.
func Remove(folder string) error {
	store, err := Store()
	if err != nil {
		return err
	}
	if rel, inside := paths.Relative(folder, filepath.Join(store, "runs")); !inside || strings.Count(rel, "/") != 1 {
		return fmt.Errorf("%s is not a run in %s; remove it yourself", folder, store)
	}
	if isLive(folder) {
		return fmt.Errorf("the run in %s is still going", folder)
	}
	trash := filepath.Join(store, "trash")
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	if err := os.Rename(folder, filepath.Join(trash, filepath.Base(folder))); err != nil {
		return err
	}
	if err := os.RemoveAll(trash); err == nil {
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
