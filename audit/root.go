package audit

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Root is a guarded folder. A run's first root is its Dir. The log names a path in
// that one relative to it, and a path in any further root by its absolute name.
type Root struct {
	// Path is absolute, with symbolic links resolved.
	Path string
	// Scanned says that the whole folder is compared with its start, to find changes that did not pass the gate.
	Scanned bool
}

// A RootWriter is a Writer for those who name paths relative to one root.
type RootWriter struct {
	*Writer
	// prefix is "" for the first root.
	prefix string
}

// In returns the writer for one of the header's roots.
func (w *Writer) In(root string) (RootWriter, bool) {
	at := slices.IndexFunc(w.header.Roots, func(r Root) bool { return r.Path == root })
	if at <= 0 {
		return RootWriter{Writer: w}, at == 0
	}
	return RootWriter{Writer: w, prefix: root}, true
}

// Name returns the log's name for a path in the root. It leaves "" as it is.
func (w RootWriter) Name(relative string) string {
	if w.prefix == "" || relative == "" {
		return relative
	}
	return path.Join(w.prefix, relative)
}

// Named returns e with the log's names for its paths.
func (w RootWriter) Named(e Event) Event {
	if w.prefix == "" {
		return e
	}
	return e.withPaths(w.Name)
}

// Record is Writer.Record.
func (w RootWriter) Record(e *Event) error {
	if w.prefix == "" {
		return w.Writer.Record(e)
	}
	named := w.Named(*e)
	err := w.Writer.Record(&named)
	e.Seq, e.Time = named.Seq, named.Time
	return err
}

// Describe is Writer.Describe.
func (w RootWriter) Describe(s State) error {
	s.Path = w.Name(s.Path)
	return w.Writer.Describe(s)
}

// Leave is Writer.Leave.
func (w RootWriter) Leave(leftover Leftover) error {
	leftover.Path = w.Name(leftover.Path)
	return w.Writer.Leave(leftover)
}

func (e Event) withPaths(rename func(string) string) Event {
	e.Aliases = slices.Clone(e.Aliases)
	for i := range e.Aliases {
		e.Aliases[i] = rename(e.Aliases[i])
	}
	for _, name := range []*string{&e.Path, &e.To, &e.Target, &e.Refused} {
		if *name != "" {
			*name = rename(*name)
		}
	}
	return e
}

// Locate returns the root that one of the log's names lies in, and the path relative to that.
// Of nested roots it takes the innermost. root is "" for an absolute name in none of the further roots.
func (h *Header) Locate(name string) (root, relative string) {
	if !path.IsAbs(name) {
		return h.Dir, name
	}
	for i, further := range h.Roots {
		if rel, inside := paths.Relative(name, further.Path); inside && i > 0 && len(further.Path) > len(root) {
			root, relative = further.Path, rel
		}
	}
	return root, relative
}

// ReadRoot is ReadStates for the further root at that path, or the first one for "", as if the run had guarded
// that folder alone.
func ReadRoot(folder, root string, each func(Event) error, state func(State)) (Run, error) {
	p := newParser(nil)
	locate := func(name string) (relative string, isInRoot bool) {
		holder, relative := p.run.Locate(name)
		return relative, holder == cmp.Or(root, p.run.Dir)
	}
	p.queue.each = func(e Event) error {
		if _, isInRoot := locate(e.Path); !isInRoot {
			return nil
		}
		if root != "" {
			e = e.withPaths(func(name string) string {
				relative, _ := locate(name)
				return relative
			})
		}
		return each(e)
	}
	p.state = func(s State) {
		if relative, isInRoot := locate(s.Path); isInRoot {
			s.Path = relative
			state(s)
		}
	}
	run, err := Run{Folder: folder}.read(p, nil)
	if err != nil || len(run.Roots) < 2 && root == "" {
		return run, err
	}
	if run.Scan != nil {
		run.Scan.keepOnly(locate)
	}
	at := slices.IndexFunc(run.Roots, func(r Root) bool { return r.Path == cmp.Or(root, run.Dir) })
	if at < 0 {
		return Run{}, fmt.Errorf("the run did not guard %s", root)
	}
	run.Dir = run.Roots[at].Path
	return run, nil
}

// relativeTo is for checking a record. It returns "", which is no path, for a name that lies in no root.
func (h *Header) relativeTo(name escape.String) escape.String {
	if path.IsAbs(string(name)) && path.Clean(string(name)) != string(name) {
		return ""
	}
	_, relative := h.Locate(string(name))
	return escape.String(relative)
}

// defaultRoots is what a header stands for that lists none.
func defaultRoots(dir string) []Root { return []Root{{Path: dir, Scanned: true}} }

type rootFields struct {
	Path    escape.String `json:"path"`
	Scanned bool          `json:"scanned"`
}

func rootFieldsOf(h Header) (fields []rootFields) {
	if slices.Equal(h.Roots, defaultRoots(h.Dir)) {
		return nil
	}
	for _, root := range h.Roots {
		fields = append(fields, rootFields{escape.String(root.Path), root.Scanned})
	}
	return fields
}

func (f *startFields) roots() (roots []Root) {
	if len(f.Roots) == 0 {
		return defaultRoots(string(f.Dir))
	}
	for _, root := range f.Roots {
		roots = append(roots, Root{string(root.Path), root.Scanned})
	}
	return roots
}
