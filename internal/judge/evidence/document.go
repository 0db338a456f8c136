package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// A document is a JSON file in a run's folder that has a version of its own. It embeds versioned.
type document interface{ version() int }

type versioned struct {
	Version int `json:"version"`
}

func (v versioned) version() int { return v.Version }

func storeDocument(log *audit.Writer, name string, d document) error {
	content, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return log.Store(name, bytes.NewReader(content))
}

// loadDocument returns nil unless the log vouches for the file.
func loadDocument[D document](run audit.Run, name string, version int) (*D, error) {
	if run.Damage != nil || !slices.Contains(run.Files, name) {
		return nil, nil
	}
	content, err := fs.ReadFile(os.DirFS(run.Folder), name)
	if err != nil {
		return nil, err
	}
	var d D
	if err := json.Unmarshal(content, &d); err != nil {
		return nil, err
	}
	if d.version() != version {
		return nil, fmt.Errorf("it has version %d, and this roguard reads version %d", d.version(), version)
	}
	return &d, nil
}

// Following a symbolic link is not logged, and a report does not look at the folder.
// So the links that explain why a call left no trace are stored with the run.
const (
	linksFile    = "links.json"
	linksVersion = 1
)

type storedLinks struct {
	versioned
	Outside []escape.String `json:"outside"`
}

func storeLinks(log *audit.Writer, files []string) error {
	if len(files) == 0 {
		return nil
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	return storeDocument(log, linksFile, storedLinks{versioned{linksVersion}, escape.Convert[escape.String](files)})
}

// excuseLinks does nothing unless the log vouches for the file.
func excuseLinks(checker *crosscheck.Checker, run audit.Run) error {
	stored, err := loadDocument[storedLinks](run, linksFile, linksVersion)
	if stored == nil {
		return err
	}
	checker.ExcuseLinks(func(file string) bool { return slices.Contains(stored.Outside, escape.String(file)) })
	return nil
}
