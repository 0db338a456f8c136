package crosscheck

import (
	"fmt"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
)

// Copies are the files, kept from being read by some rule, that the run could have read from one repository's objects.
type Copies struct {
	Repository string
	// Paths has them all. Denied has those that the guard's own rules cover.
	Paths, Denied []string
	// Unknown says why there may be more.
	Unknown string
}

func readsObject(e *audit.Event) bool {
	_, isObject := git.FolderOfObject(e.Path)
	return isObject && e.Op.Reads() && e.Decision != audit.Deny
}

// copiesDoubt is for a rule against reading, which no rule about names can hold git to.
// hidden picks the files that the rule covers.
func (c *Checker) copiesDoubt(hidden func(Copies) []string) string {
	if c.History == nil {
		if c.readObjects {
			return "git's objects were read, and have not been searched for a copy of what it hides"
		}
		return ""
	}
	for _, copies := range c.History.Copies {
		if names := hidden(copies); len(names) > 0 {
			return fmt.Sprintf("git could have shown %s: %s holds a copy", names[0], copies.Repository)
		}
	}
	for _, copies := range c.History.Copies {
		if copies.Unknown != "" {
			return fmt.Sprintf("git's objects in %s may have held a copy of what it hides: %s", copies.Repository, copies.Unknown)
		}
	}
	return ""
}

func deniedByGuard(copies Copies) []string { return copies.Denied }

func (r *ruleCheck) hiddenAmong(copies Copies) (names []string) {
	for _, name := range copies.Paths {
		if r.has(r.control.Reads, name) {
			names = append(names, name)
		}
	}
	return names
}
