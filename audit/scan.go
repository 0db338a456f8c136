package audit

import (
	"encoding/json"
	"slices"

	"github.com/roguard/roguard/internal/lib/escape"
)

// A Scan is the outcome of comparing the real tree at the end of a run with its start.
type Scan struct {
	// Unguarded has the protected paths first, and the routine ones last.
	Unguarded []Unguarded
	Unscanned []Unscanned
	Unlisted  Unlisted
	// PutBack are the paths that were changed through the gate, and ended as they began.
	PutBack []string
}

// Include adds the scan of the root that w is for.
func (s *Scan) Include(other Scan, w RootWriter) {
	for _, u := range other.Unguarded {
		u.Path = w.Name(u.Path)
		s.Unguarded = append(s.Unguarded, u)
	}
	slices.SortStableFunc(s.Unguarded, func(a, b Unguarded) int { return a.Rank() - b.Rank() })
	for _, u := range other.Unscanned {
		u.Path = w.Name(u.Path)
		s.Unscanned = append(s.Unscanned, u)
	}
	for _, name := range other.PutBack {
		s.PutBack = append(s.PutBack, w.Name(name))
	}
	s.Unlisted.Protected += other.Unlisted.Protected
	s.Unlisted.Allowed += other.Unlisted.Allowed
	s.Unlisted.Routine += other.Unlisted.Routine
	s.Unlisted.Unscanned += other.Unlisted.Unscanned
}

// keepOnly leaves the paths of one root, under the names that locate gives them.
func (s *Scan) keepOnly(locate func(string) (string, bool)) {
	s.Unguarded = keptIn(s.Unguarded, func(u *Unguarded) *string { return &u.Path }, locate)
	s.Unscanned = keptIn(s.Unscanned, func(u *Unscanned) *string { return &u.Path }, locate)
	s.PutBack = keptIn(s.PutBack, func(name *string) *string { return name }, locate)
}

func keptIn[T any](items []T, pathOf func(*T) *string, locate func(string) (string, bool)) (kept []T) {
	for _, item := range items {
		if relative, isInRoot := locate(*pathOf(&item)); isInRoot {
			*pathOf(&item) = relative
			kept = append(kept, item)
		}
	}
	return kept
}

// Unguarded is a path that changed without passing the gate.
type Unguarded struct {
	Path string
	Kind Difference
	// Protected says that the rules would have refused the change.
	Folder, Protected, Routine bool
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
)

// Unscanned is a path at and beneath which changes could not be looked for.
type Unscanned struct{ Path, Why string }

// Unlisted counts what a Scan's lists had no room for. No path counts twice.
type Unlisted struct {
	Protected int `json:"protected,omitempty"`
	Allowed   int `json:"allowed,omitempty"`
	Routine   int `json:"routine,omitempty"`
	Unscanned int `json:"unscanned,omitempty"`
}

// Scanned logs the outcome of the scan.
func (w *Writer) Scanned(scan Scan) error {
	fields := scanFields{Unlisted: scan.Unlisted}
	for _, u := range scan.Unguarded {
		fields.Unguarded = append(fields.Unguarded, unguardedFields{escape.String(u.Path), u.Kind, u.Folder, u.Protected, u.Routine})
	}
	for _, u := range scan.Unscanned {
		fields.Unscanned = append(fields.Unscanned, unscannedFields{escape.String(u.Path), escape.String(u.Why)})
	}
	others, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	const framing = 1 << 10 // the line's head and sum, and the field's name
	fields.PutBack = fittingPaths(scan.PutBack, maxLineBytes-len(others)-framing)
	return w.writeNow(kindScan, fields)
}

// fittingPaths returns as many of the first paths as fit in room bytes of JSON.
func fittingPaths(paths []string, room int) []escape.String {
	list := escape.Convert[escape.String](paths)
	for i, path := range list {
		text, _ := path.MarshalJSON() // it takes any bytes
		if room -= len(text) + len(","); room < 0 {
			return list[:i]
		}
	}
	return list
}

type scanFields struct {
	Unguarded []unguardedFields `json:"unguarded,omitempty"`
	Unscanned []unscannedFields `json:"unscanned,omitempty"`
	Unlisted  Unlisted          `json:"unlisted,omitzero"`
	PutBack   []escape.String   `json:"put_back,omitempty"`
}

type unguardedFields struct {
	Path      escape.String `json:"path"`
	Kind      Difference    `json:"kind"`
	Folder    bool          `json:"folder,omitempty"`
	Protected bool          `json:"protected,omitempty"`
	Routine   bool          `json:"routine,omitempty"`
}

type unscannedFields struct {
	Path escape.String `json:"path"`
	Why  escape.String `json:"why"`
}

func (f *scanFields) scan() *Scan {
	scan := &Scan{Unlisted: f.Unlisted, PutBack: escape.Convert[string](f.PutBack)}
	for _, u := range f.Unguarded {
		scan.Unguarded = append(scan.Unguarded, Unguarded{string(u.Path), u.Kind, u.Folder, u.Protected, u.Routine})
	}
	for _, u := range f.Unscanned {
		scan.Unscanned = append(scan.Unscanned, Unscanned{string(u.Path), string(u.Why)})
	}
	return scan
}
