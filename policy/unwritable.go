package policy

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// DecideUngated judges a resolved, absolute path as the sandbox is told to: by the patterns
// that start outside Dir, and by the credentials that were found at the start.
func (p *Policy) DecideUngated(access Access, name string) Decision {
	for _, hidden := range p.Hidden() {
		if hidden.Store != "" && !hidden.IsOwned && paths.Within(name, hidden.Path) {
			return Decision{Rule: Rule{Kind: audit.RuleCredential, Pattern: hidden.Named, Origin: builtIn}}
		}
	}
	return p.rootedAt("/").Decide(access, fromTop(name))
}

// Unwritable returns the absolute paths that the deny rules name outside the scanned roots, for a sandbox to keep
// read-only where no gate does. A plain name need not exist. Wildcards are held against the disk as it is now.
// open are the folders that the command can write past the gate, with their links resolved.
func (p *Policy) Unwritable(open []string) (names []string) {
	for _, rule := range p.outsideRules {
		// From anywhere else, a ** could cost a walk of the whole home folder.
		isBounded := !strings.Contains(rule.target.rest, "**") || paths.WithinAny(rule.target.plain, open)
		if _, grants := splitPattern(rule.Rule); !grants && rule.Kind != Allow && isBounded {
			names = append(names, p.namedBy(rule)...)
		}
	}
	return names
}

// namedBy returns the outermost paths outside the scanned roots that a restriction names, but for its exceptions.
func (p *Policy) namedBy(rule outsideRule) (names []string) {
	var exceptions []matcher
	for _, other := range p.outsideRules {
		if _, grants := splitPattern(other.Rule); grants && other.Kind == rule.Kind {
			exceptions = append(exceptions, matcher{glob: other.glob})
		}
	}
	var visit func(name string)
	visit = func(name string) {
		root, s := p.innermost(name), subjectOf(fromTop(name))
		switch {
		case root != nil && root.scanned, covering(exceptions, s) != nil:
		case rule.glob.Covers(s.path) && (passing(exceptions, s.path) == nil || !isFolder(name)):
			names = append(names, name)
		default:
			for _, below := range candidatesIn(name, rule.glob) {
				visit(below)
			}
		}
	}
	visit(rule.target.plain)
	return names
}

// candidatesIn returns the paths in a folder that pattern covers or leads through. It follows no link.
func candidatesIn(folder string, pattern glob.Pattern) (names []string) {
	entries, _ := os.ReadDir(folder) // What this user cannot list, the gate alone can judge.
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if pattern.Covers(fromTop(name)) || entry.IsDir() && pattern.Leads(fromTop(name)) {
			names = append(names, name)
		}
	}
	return names
}
