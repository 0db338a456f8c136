package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

func (p *Policy) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// lint compares the rules with the tree as it is now.
func (p *Policy) lint() {
	for _, m := range p.allow.rules {
		if !p.warnOfSymlink(m, m.glob.Prefix()) && !p.exists(m.glob, m.glob.Prefix()) {
			p.warnf("%s (%s) matches nothing yet", m.Rule, m.Origin)
		}
	}
	for _, l := range []list{p.allow, p.deny, p.denyRead} {
		if len(l.rules) == 0 && len(l.exceptions) > 0 {
			m := l.exceptions[0]
			p.warnf("%s (%s) is an exception to nothing: there is no other %s rule", m.Rule, m.Origin, m.Kind)
		}
	}
	for _, m := range slices.Concat(p.deny.rules, p.denyRead.rules) {
		prefix := m.glob.Prefix()
		if glob.IsBare(m.Pattern) {
			prefix = m.Pattern
		}
		p.warnOfSymlink(m, prefix)
	}
}

// warnOfSymlink warns if rel is reached through a link. The kernel resolves
// links before the guard sees a path, so rules bind real names only.
func (p *Policy) warnOfSymlink(m matcher, rel string) bool {
	named := filepath.Join(p.dir, rel)
	resolved, err := filepath.EvalSymlinks(named)
	if err != nil || resolved == named {
		return false
	}
	if target, inside := paths.Relative(resolved, p.dir); inside {
		p.warnf("%s (%s) goes through a symbolic link and does not cover its target; add %s", m.Rule, m.Origin, target)
	} else {
		p.warnf("%s (%s) goes through a symbolic link to %s, which is not guarded", m.Rule, m.Origin, resolved)
	}
	return true
}

// exists reports whether pattern names anything at or below rel.
func (p *Policy) exists(pattern glob.Pattern, rel string) bool {
	if pattern.Matches(rel) {
		_, err := os.Lstat(filepath.Join(p.dir, rel))
		return err == nil
	}
	if !pattern.Leads(rel) {
		return false
	}
	entries, _ := os.ReadDir(filepath.Join(p.dir, rel))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		below := path.Join(rel, entry.Name())
		return pattern.Matches(below) || entry.IsDir() && p.exists(pattern, below)
	})
}
