package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/roguard/roguard/audit"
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
