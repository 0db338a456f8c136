package audit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Store returns the folder in which runs are kept by default.
func Store() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("neither XDG_STATE_HOME nor HOME is set; set one, or name the run's folder")
		}
		state = filepath.Join(home, ".local", "state")
	}
	store, err := paths.Resolve(filepath.Join(state, "roguard"))
	if err != nil {
		return "", unwritable(state, err)
	}
	return store, nil
}

// Folders returns every place where this user's runs are known to be: Store, and
// the folders that were named for runs.
func Folders() []string {
	store, err := Store()
	if err != nil {
		return nil
	}
	var links []string
	_ = fs.WalkDir(os.DirFS(store), "runs", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // There are no runs yet.
		case entry.Type() == fs.ModeSymlink:
			links = append(links, name)
		case entry.IsDir() && strings.Count(name, "/") == 2:
			return fs.SkipDir
		}
		return nil
	})
	// A folder that has been emptied is no longer a run's.
	named := slices.DeleteFunc(resolveEntries(store, links), func(folder string) bool { return idOf(folder) == "" })
	return append(named, store)
}

// runsFolderOf returns the part of the store that holds dir's runs. Going by place,
// not by each log's header, means that a damaged run is still found.
func runsFolderOf(dir string) (string, error) {
	store, err := Store()
	key := sha256.Sum256([]byte(dir))
	return filepath.Join(store, "runs", fmt.Sprintf("%x", key[:8])), err
}

// Find returns the folder of a run that is named by its folder, its id or the
// start of its id. For "" it is the newest run that guarded the current folder,
// or else the nearest one above it.
func Find(run string) (string, error) {
	if run == "" {
		return newestHere()
	}
	if _, err := os.Stat(filepath.Join(run, LogName)); err == nil {
		return filepath.Abs(run)
	} else if errors.Is(err, fs.ErrPermission) {
		return "", fmt.Errorf("cannot read the run in %s: permission denied; ask as the user who made it", run)
	}
	if strings.Trim(run, "0123456789abcdef-") != "" {
		return "", fmt.Errorf("%s holds no %s; name a run's folder or id", run, LogName)
	}
	store, err := Store()
	if err != nil {
		return "", err
	}
	entries, _ := fs.Glob(os.DirFS(store), path.Join("runs", "*", run+"*"))
	folders := resolveEntries(store, entries)
	switch len(folders) {
	case 0:
		return "", fmt.Errorf("no run's id starts with %s; "+
			"it may have been pruned, and `roguard list` shows those that are kept", run)
	case 1:
		return folders[0], nil
	default:
		return "", fmt.Errorf("the ids of %d runs start with %s; give more of the id", len(folders), run)
	}
}

func newestHere() (string, error) {
	here, err := paths.Resolve(".")
	if err != nil {
		return "", fmt.Errorf("cannot tell the current folder: %w; name a run's folder or id", err)
	}
	for dir := here; ; dir = filepath.Dir(dir) {
		runsFolder, err := runsFolderOf(dir)
		if err != nil {
			return "", err
		}
		// Ids are UUIDv7, so that this order is by time.
		entries, _ := fs.Glob(os.DirFS(runsFolder), "*")
		for _, entry := range slices.Backward(entries) {
			if folders := resolveEntries(runsFolder, []string{entry}); len(folders) == 1 {
				return folders[0], nil
			}
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no run has guarded %s; "+
				"name a run's folder or id, or start one with `roguard run`", here)
		}
	}
}

// resolveEntries resolves entries of the store, leaving out links to folders that
// were deleted, or reused by another run.
func resolveEntries(base string, entries []string) (folders []string) {
	for _, entry := range entries {
		folder, err := filepath.EvalSymlinks(filepath.Join(base, entry))
		if err != nil {
			continue
		}
		if id := idOf(folder); id == "" || id == path.Base(entry) {
			folders = append(folders, folder)
		}
	}
	return folders
}
