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
// The run's other mounts go too: a live server removes them itself.
func Remove(path string) (runFolder string, err error) {
	resolved, err := Resolve(path)
	runFolder, mounted := runAt(resolved)
	if err != nil || !mounted {
		return "", fmt.Errorf("roguard is not mounted on %s; `%s` lists where it is", path, listCommand)
	}
	if err := unmount(resolved); err != nil {
		return runFolder, err
	}
	return runFolder, removeLeftovers(runFolder)
}

// RemoveDead is Remove for a guard whose server has died. It returns "" if there is no guard, and an
// error for a live one.
func RemoveDead(path string) (runFolder string, err error) {
	resolved, err := Resolve(path)
	runFolder, mounted := runAt(resolved)
	if err != nil || !mounted {
		return "", nil //nolint:nilerr // whoever uses the path next says what is wrong with it
	}
	if !isDead(runFolder, resolved) {
		return "", errTaken(resolved)
	}
	return Remove(resolved)
}

func isDead(runFolder, path string) bool {
	// The log is asked first: a stopped server would not answer, and one whose log has failed answers as if dead.
	run, err := audit.Read(runFolder, nil)
	return (err != nil || !run.Live) && errors.Is(probe(path), unix.ENOTCONN)
}

// removeLeftovers unmounts a run's dead mounts.
func removeLeftovers(runFolder string) error {
	mounts, err := ReadTable()
	for _, m := range mounts {
		if folder, isGuard := runOf(m); isGuard && folder == runFolder && isDead(runFolder, m.Mountpoint) {
			err = errors.Join(err, unmount(m.Mountpoint))
		}
	}
	return err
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
