package audit

import (
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Scan is the outcome of comparing the real tree at the end of a run with its start.
type Scan struct {
	// Unguarded has the protected paths first, and the routine ones last.
	Unguarded []Unguarded `json:"unguarded,omitempty"`
	Unscanned []Unscanned `json:"unscanned,omitempty"`
	Unlisted  Unlisted    `json:"unlisted,omitzero"`
	// PutBack are the paths that were changed through the gate, and ended as they began.
	PutBack []string `json:"put_back,omitempty"`
}

// Include adds the scan of one root, whose paths are relative to the root that w is for.
func (s *Scan) Include(other Scan, w RootWriter) {
	s.add(other, w.Name)
	slices.SortStableFunc(s.Unguarded, func(a, b Unguarded) int { return a.Rank() - b.Rank() })
}

// add appends other's paths under the names that rename gives them, and leaves out those for which it returns "".
func (s *Scan) add(other Scan, rename func(string) string) {
	for _, u := range other.Unguarded {
		u.Path = rename(u.Path)
		s.Unguarded = append(s.Unguarded, u)
	}
	for _, u := range other.Unscanned {
		s.Unscanned = append(s.Unscanned, Unscanned{Path: rename(u.Path), Why: u.Why})
	}
	for _, name := range other.PutBack {
		s.PutBack = append(s.PutBack, rename(name))
	}
	s.Unlisted.Protected += other.Unlisted.Protected
	s.Unlisted.Allowed += other.Unlisted.Allowed
	s.Unlisted.Routine += other.Unlisted.Routine
	s.Unlisted.Unscanned += other.Unlisted.Unscanned
}

// Unguarded is a path that changed without passing the gate.
type Unguarded struct {
	Path   string     `json:"path"`
	Kind   Difference `json:"kind"`
	Folder bool       `json:"folder,omitempty"`
	// Protected says that the rules would have refused the change.
	Protected bool `json:"protected,omitempty"`
	Routine   bool `json:"routine,omitempty"`
}

// MayHaveChanged reports whether name is among the listed changes, or may have gone unseen beneath one.
func (s Scan) MayHaveChanged(name string) bool {
	return slices.ContainsFunc(s.Unguarded, func(u Unguarded) bool { return u.MayBe(name) })
}

// MayBe reports whether name is the path that changed, or one that may have gone unseen.
func (u Unguarded) MayBe(name string) bool {
	return u.Path == name || u.Kind == Unknown && path.IsAbs(name) == path.IsAbs(u.Path) && paths.Within(name, u.Path)
}

// Rank is 0 for a protected path, 1 for an allowed one and 2 for a routine one.
func (u Unguarded) Rank() int {
	switch {
	case u.Routine:
		return 2
	case u.Protected:
		return 0
	}
	return 1
}

// Difference is the way in which a path changed.
type Difference string

// The differences.
const (
	Created  Difference = "created"
	Deleted  Difference = "deleted"
	Modified Difference = "modified"
	// Metadata is a change of mode or owner.
	Metadata Difference = "metadata"
	// Touched is a change of ctime alone, which an edit that puts the size and
	// mtime back leaves, and so does a new hard link or extended attribute.
	Touched Difference = "touched"
	// Unknown is for a folder that changed before the first scan had reached it. Anything beneath it may have gone.
	Unknown Difference = "unknown"
)

// Unscanned is a path at and beneath which changes could not be looked for.
type Unscanned struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Unlisted counts what a Scan's lists had no room for. No path counts twice.
type Unlisted struct {
	Protected int `json:"protected,omitempty"`
	Allowed   int `json:"allowed,omitempty"`
	Routine   int `json:"routine,omitempty"`
	Unscanned int `json:"unscanned,omitempty"`
}

// Scanned logs the outcome of the scan, with as much of PutBack as fits in the line.
func (w *Writer) Scanned(scan Scan) error {
	others, err := json.Marshal(Scan{Unguarded: scan.Unguarded, Unscanned: scan.Unscanned}, logJSON)
	if err != nil {
		return err
	}
	const framing = 1 << 10 // This is room for the line's head and sum, the counts, and the field's name.
	room := maxLineBytes - len(others) - framing
	for i, name := range scan.PutBack {
		room -= len(escape.String(name).Append(nil)) + len(",")
		if room < 0 {
			scan.PutBack = scan.PutBack[:i]
			break
		}
	}
	return w.writeNow(kindScan, &rareFields{Scan: scan})
}
