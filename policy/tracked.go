package policy

import (
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// warnOfTracked warns of files that rules of this kind hide, but that git has a copy of, which no rule
// about their own names can hide. It starts git once for each repository, but only if there is such a rule.
func (p *Policy) warnOfTracked(kind Kind) {
	if !p.scanned || !p.DeniesReads() || kind == Credential && !p.HoldsCredentials() {
		return
	}
	var rules []Rule
	exposed := map[Rule][]string{}
	for _, r := range p.repositories() {
		objects, inside := paths.Relative(filepath.Join(r.CommonDir, "objects"), p.dir)
		if inside && !p.Decide(Read, objects).Allowed {
			continue
		}
		tracked, err := r.Tracked()
		if err != nil {
			p.warnf("cannot tell whether the repository in %s tracks a %s file: %v", r.GitDir, kind, err)
		}
		for _, name := range tracked {
			if rel, inside := paths.Relative(filepath.Join(r.Worktree, name), p.dir); inside {
				if decision := p.Decide(Read, rel); decision.Rule.Kind == kind {
					rules = append(rules, decision.Rule)
					exposed[decision.Rule] = append(exposed[decision.Rule], rel)
				}
			}
		}
	}
	for _, rule := range rules {
		names := exposed[rule]
		if names == nil {
			continue
		}
		delete(exposed, rule)
		which := lists.Abbreviate(names, 1)
		p.warnf("%s (%s): git tracks %s, so `git show` can still read what was added", rule, rule.Origin, which)
	}
}

// repositories returns the one that Dir is part of, and its submodules'.
func (p *Policy) repositories() (found []git.Repository) {
	for _, root := range repositoryRoots(p.dir, ".") {
		if r, ok := git.Find(filepath.Join(p.dir, root)); ok && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	return found
}
