package runstore

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
)

const (
	summaryFile    = "summary.json"
	summaryVersion = 1
)

// A Summary is what a list says of a run that has been judged. It is kept beside the evidence, and is no part of it.
type Summary struct {
	Verdict string `json:"verdict"`
	// Ending and Exit are as in audit.Run.
	Ending audit.Ending `json:"ending,omitempty"`
	Exit   *int         `json:"exit,omitempty"`
	// Sealed is false after a crash.
	Sealed  bool `json:"sealed"`
	Files   int  `json:"files"`
	Commits int  `json:"commits"`
	Risks   int  `json:"risks"`
}

type storedSummary struct {
	Version int   `json:"version"`
	Stamp   Stamp `json:"stamp"`
	Summary
}

// A Stamp stands for the state of a run's files. It holds each one's ctime, which no write leaves as it was and no
// program can set, so it shows a change without reading a byte.
type Stamp string

// StampOf must be called before the run is judged, so that a change in between is not taken for judged.
func StampOf(folder string) Stamp {
	stamp, _ := survey(folder)
	return stamp
}

// survey returns a run's stamp and its size. What cannot be read counts towards neither.
func survey(folder string) (_ Stamp, bytes int64) {
	hash := sha256.New()
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, summaryFile) {
			return nil //nolint:nilerr // The rest is still surveyed.
		}
		// A link is followed, as it is by whoever reads the evidence.
		var stat unix.Stat_t
		if unix.Stat(filepath.Join(folder, name), &stat) == nil {
			_, _ = fmt.Fprintf(hash, "%q %d %d %d\n", name, stat.Ino, stat.Size, stat.Ctim.Nano())
		}
		if entry.Type().IsRegular() {
			bytes += stat.Size
		}
		return nil
	})
	return Stamp(hex.EncodeToString(hash.Sum(nil))), bytes
}

// Keep stores the summary with the run, whole or not at all.
func (s Summary) Keep(folder string, stamp Stamp) error {
	file, err := os.CreateTemp(folder, summaryFile+".*")
	if err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(file).Encode(storedSummary{summaryVersion, stamp, s}), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(folder, summaryFile))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Summary returns the one that was kept, unless any of the run's files has changed since.
func (r *Run) Summary() (_ Summary, isCurrent bool) {
	var stored storedSummary
	content, err := os.ReadFile(filepath.Join(r.Folder, summaryFile))
	if err != nil || r.Live || json.Unmarshal(content, &stored) != nil ||
		stored.Version != summaryVersion || stored.Stamp != r.Stamp {
		return Summary{}, false
	}
	return stored.Summary, true
}
