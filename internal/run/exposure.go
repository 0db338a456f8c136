package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// An exposure is a time in which a command could make links in a client's state folder, as in the shared tier.
// It is a file in the store, locked while it lasts, with its start and then its end. It stays if a link was made.
type exposure struct {
	file    *os.File
	start   int64
	folders []string
}

// fileClockLag is how far a file's times may be behind the clock.
const fileClockLag = int64(10 * time.Millisecond)

func exposuresFolder() (string, error) {
	store, err := audit.Store()
	return filepath.Join(store, "exposures"), err
}

// expose returns nil if the gate keeps links out of every state folder.
func (r *run) expose(header *audit.Header) (*exposure, error) {
	e := &exposure{}
	for _, c := range r.config.Policy.Clients() {
		folder, _ := paths.Resolve(c.Folder) // One that cannot be reached is not writable.
		root, _ := r.config.Policy.Holding(folder)
		if isOpen(header, folder) || root != nil && root.Root().Scanned {
			e.folders = append(e.folders, folder)
		}
	}
	if e.folders == nil || header.Tier == audit.TierMount {
		return nil, nil //nolint:nilnil // There is nothing to note.
	}
	if err := e.begin(); err != nil {
		return nil, fmt.Errorf("cannot note that a client's state is writable: %w; make the runs' store writable", err)
	}
	return e, nil
}

func (e *exposure) begin() error {
	folder, err := exposuresFolder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err == nil {
		e.file, err = os.CreateTemp(folder, "")
	}
	if err != nil {
		return err
	}
	if err := unix.Flock(int(e.file.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	e.start = time.Now().UnixNano() - fileClockLag
	_, err = fmt.Fprintln(e.file, e.start)
	return err
}

// end leaves any failure to the next run, which takes it for a crash.
func (e *exposure) end() {
	if e == nil {
		return
	}
	defer e.file.Close()
	if slices.ContainsFunc(e.folders, e.gainedLink) {
		_, _ = fmt.Fprintln(e.file, time.Now().UnixNano())
	} else {
		_ = os.Remove(e.file.Name())
	}
}

// gainedLink also counts a broken one, whose target may be made later.
func (e *exposure) gainedLink(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err != nil && !os.IsNotExist(err) || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Type() == os.ModeSymlink && changeTime(filepath.Join(folder, entry.Name())) >= e.start
	})
}

// changeTime is when a link was made or moved, which no process can set.
func changeTime(link string) int64 {
	var stat unix.Stat_t
	if unix.Lstat(link, &stat) != nil {
		return time.Now().UnixNano()
	}
	return stat.Ctim.Nano()
}

// wasExposed reports whether a link was made during an exposure.
func wasExposed(link string) bool {
	folder, err := exposuresFolder()
	if err != nil {
		return true
	}
	made := changeTime(link)
	entries, _ := os.ReadDir(folder) // There may have been none.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		start, end := readExposure(filepath.Join(folder, entry.Name()))
		return start <= made && made <= end
	})
}

// readExposure ends one whose run has crashed.
func readExposure(name string) (start, end int64) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return 0, 0 // It has just ended, and no link was made.
	}
	defer file.Close()
	switch count, _ := fmt.Fscan(file, &start, &end); count {
	case 0: // Its command has not started.
	case 1:
		end = time.Now().UnixNano()
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			_, _ = fmt.Fprintln(file, end) // The next run tries again.
		}
	}
	return start, end
}
