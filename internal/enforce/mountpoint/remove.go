package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Remove unmounts the guard that any process has attached on path, live or dead, and returns its run's folder.
func Remove(path string) (runFolder string, err error) {
	resolved, err := Resolve(path)
	runFolder, mounted := runAt(resolved)
	if err != nil || !mounted {
		return "", fmt.Errorf("roguard is not mounted on %s; `%s` lists where it is", path, listCommand)
	}
	return runFolder, unmount(resolved)
}

// RemoveDead is Remove for a guard whose server has died. It returns "" if there is no guard, and an
// error for a live one.
func RemoveDead(path string) (runFolder string, err error) {
	resolved, err := Resolve(path)
	runFolder, mounted := runAt(resolved)
	if err != nil || !mounted {
		return "", nil //nolint:nilerr // whoever uses the path next says what is wrong with it
	}
	// The log is asked first: a stopped server would not answer, and one whose log has failed answers as if dead.
	run, err := audit.Read(runFolder, nil)
	if err == nil && run.Live || !errors.Is(probe(resolved), unix.ENOTCONN) {
		return "", errTaken(resolved)
	}
	return runFolder, unmount(resolved)
}

// Resolve makes an existing path absolute and follows its symbolic links. It does not touch a guard
// that is mounted there, which may be dead, stopped, or another user's.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := unix.Getwd() // unlike os.Getwd, it does not look at the folder
		if err != nil {
			return "", err
		}
		path = filepath.Join(here, path)
	}
	path = filepath.Clean(path)
	parent, err := paths.Resolve(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	if _, mounted := runAt(path); mounted {
		return path, nil
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return paths.Resolve(path)
}
