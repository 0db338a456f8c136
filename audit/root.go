package audit

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A Root is a guarded folder. A run's first root is its Dir. The log names a path in
// that one relative to it, and a path in any further root by its absolute name.
type Root struct {
	// Path is absolute, with symbolic links resolved.
	Path string `json:"path"`
	// Scanned says that the whole folder is compared with its start, to find changes that did not pass the gate.
	Scanned bool `json:"scanned"`
	// Git says that a further root is itself a git folder, such as that of a linked worktree's main repository.
	Git bool `json:"git,omitempty"`
}

// Local returns a path in the root as it would be called in a project. What is known of
// tools, such as where git keeps its data, is in those terms. It leaves "" as it is.
func (r Root) Local(relative string) string {
	if r.Git && relative != "" {
		return path.Join(".git", relative)
	}
	return relative
}

// Localised returns e with each of its paths as Local has it.
func (r Root) Localised(e *Event) *Event {
	if !r.Git {
		return e
	}
	local := *e
	local.renamePaths(r.Local)
	return &local
}

// A RootWriter is a Writer that takes paths relative to one root.
type RootWriter struct {
	*Writer
	// prefix is the root's path, or "" for the first root.
	prefix string
}

// In returns the writer for one of the header's roots. It reports false if there is no such root.
func (w *Writer) In(root string) (RootWriter, bool) {
	if root == w.header.Dir {
		return RootWriter{Writer: w}, true
	}
	return RootWriter{Writer: w, prefix: root}, w.header.guards(root)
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
	if w.prefix != "" {
		e.renamePaths(w.Name)
	}
	return e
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

// renamePaths does not write to the old Aliases, which a copy of e may share.
func (e *Event) renamePaths(rename func(string) string) {
	e.Path = rename(e.Path)
	e.To = rename(e.To)
	e.Target = rename(e.Target)
	e.Refused = rename(e.Refused)
	e.Aliases = slices.Clone(e.Aliases)
	for i, alias := range e.Aliases {
		e.Aliases[i] = rename(alias)
	}
}

func (h *Header) guards(dir string) bool {
	return slices.ContainsFunc(h.Roots, func(root Root) bool { return root.Path == dir })
}

// Locate returns the root that one of the log's names lies in, and the path relative to that root.
// Of nested roots it takes the innermost. Both are "" for an absolute name that is in no further root.
func (h *Header) Locate(name string) (root, relative string) {
	if !path.IsAbs(name) {
		return h.Dir, name
	}
	if path.Clean(name) != name {
		return "", ""
	}
	for _, r := range h.Roots {
		if rest, inside := paths.Relative(name, r.Path); inside && r.Path != h.Dir && len(r.Path) > len(root) {
			root, relative = r.Path, rest
		}
	}
	return root, relative
}

// RootOf is Locate with the whole Root, which is the zero one if there is none.
func (h *Header) RootOf(name string) (Root, string) {
	dir, relative := h.Locate(name)
	if i := slices.IndexFunc(h.Roots, func(root Root) bool { return root.Path == dir }); i >= 0 {
		return h.Roots[i], relative
	}
	return Root{Path: dir}, relative
}

// Local is Root.Local for one of the log's names. That of a path in a worktree is the same path of the project.
func (h *Header) Local(name string) string {
	if name = h.InProject(name); !path.IsAbs(name) {
		return name
	}
	root, relative := h.RootOf(name)
	return root.Local(relative)
}

// relative returns the path that a name has in its root, or "" if it lies in none.
func (h *Header) relative(name string) string {
	_, relative := h.Locate(name)
	return relative
}

// defaultRoots is what a header stands for if it lists none.
func defaultRoots(dir string) []Root { return []Root{{Path: dir, Scanned: true}} }
