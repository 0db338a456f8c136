package run

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// addedFolderNotes is about the further folders that the client was told to work in, as by --add-dir. That is no
// grant of the user's to the guard: a project's settings can name one.
func (c *Command) addedFolderNotes() (notes []string) {
	started := c.evidence.Client()
	if started == nil {
		return nil
	}
	header, rules := c.log.Header(), c.Authority().Now()
	for _, folder := range paths.Outermost(paths.ResolveEach(c.evidence.AddedFolders(started)...)) {
		// One such as /tmp is writable on purpose, and no rule can guard it.
		isOpen := slices.Contains(header.Outside, folder)
		if isOpen || paths.Within(folder, header.Dir) || isGranted(folder, &header, rules) {
			continue
		}
		state := "read-only"
		if paths.WithinAny(folder, header.Outside) {
			state = "writable, but not guarded"
		}
		fix := "name what it should change there with --allow"
		if flag := suggest.AllowFolder(&header, folder); flag != "" {
			fix = "add " + flag
		}
		notes = append(notes, fmt.Sprintf("%s also works in %s, which is %s; for changes there with a log and undo, %s",
			started.Name, paths.Tilde(folder, header.Home), state, fix))
	}
	return notes
}

// isGranted reports whether an allow rule lets anything in a folder outside the first root be written.
func isGranted(folder string, header *audit.Header, rules *policy.Policy) bool {
	grants := func(name string) bool {
		root, rel := rules.Holding(name)
		return root != nil && root.Decide(policy.Folder, rel).Rule.Kind == policy.Allow
	}
	return grants(folder) || slices.ContainsFunc(header.Roots[1:], func(root audit.Root) bool {
		return root.Scanned && paths.Within(root.Path, folder) && grants(root.Path)
	})
}
