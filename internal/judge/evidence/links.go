package evidence

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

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

// leadsOut reports whether a file of a root really lies outside all of them, and notes it if so.
func (s *summary) leadsOut(file string) bool {
	resolved, err := paths.Resolve(paths.Absolute(s.run.Dir, file))
	holdsIt := func(root audit.Root) bool { return paths.Within(resolved, root.Path) }
	if err != nil || slices.ContainsFunc(s.run.Roots, holdsIt) {
		return false
	}
	s.linkedOut = append(s.linkedOut, file)
	return true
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
