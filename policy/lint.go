package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

func (p *Policy) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// lint compares the rules with the tree as it is now. It lists folders only in Dir.
func (p *Policy) lint(rules []config.Rule) {
	// A default is meant for every project, and need not suit this one.
	isOwn := func(rule Rule) bool {
		return slices.ContainsFunc(rules, func(r config.Rule) bool { return r.Rule == rule && !r.IsDefault })
	}
	for _, m := range p.allow.rules {
		prefix := m.glob.Prefix()
		if isOwn(m.Rule) && !p.startsOutside(m.Rule) && !p.warnOfSymlink(m, prefix) && !p.exists(m.glob, prefix) {
			p.warnf("%s (%s) matches nothing yet", m.Rule, m.Origin)
		}
	}
	for _, rule := range p.outsideRules {
		if isOwn(rule.Rule) && isAllow(rule.Rule) && !exists(rule.target.plain) {
			p.warnf("%s (%s) matches nothing yet", rule.Rule, rule.Origin)
		}
	}
	for _, kind := range []Kind{Allow, Deny, DenyRead} {
		all := lists.Without(p.Rules(), func(rule Rule) bool { return rule.Kind != kind })
		isRule := func(rule Rule) bool { return !strings.HasPrefix(rule.Pattern, "!") }
		if i := slices.IndexFunc(all, isOwn); i >= 0 && !slices.ContainsFunc(all, isRule) {
			p.warnf("%s (%s) is an exception to nothing: there is no other %s rule", all[i], all[i].Origin, kind)
		}
	}
	for _, m := range slices.Concat(p.deny.rules, p.denyRead.rules) {
		prefix := m.glob.Prefix()
		if glob.IsBare(m.Pattern) {
			prefix = m.Pattern
		}
		if !p.startsOutside(m.Rule) {
			p.warnOfSymlink(m, prefix)
		}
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
