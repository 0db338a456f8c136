package policy

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// Caches returns the folders outside Dir that the presets need to write. They are
// absolute, with symbolic links resolved, and need not exist yet.
func (p *Policy) Caches() []string { return slices.Clone(p.caches) }

// AllowOutside returns the paths that the user's own file makes writable without the gate.
func (p *Policy) AllowOutside() []string { return slices.Clone(p.allowOutside) }

// useAllowOutside leaves out the defaults that this machine lacks, and those that this run guards whole.
func (p *Policy) useAllowOutside(names []string) {
	isScanned := func(a absolute) bool {
		root := p.innermost(a.plain)
		return root != nil && root.scanned
	}
	for _, name := range names {
		// Every spelling counts, so that a link in Dir cannot lead the grant elsewhere.
		spellings := absolute{plain: paths.Absolute(p.dir, name)}.spellings()
		if target := spellings[len(spellings)-1].plain; exists(target) && !slices.ContainsFunc(spellings, isScanned) {
			p.allowOutside = append(p.allowOutside, target)
		}
	}
}

func (p *Policy) addCaches(rule Rule, caches []toolchain.Cache) {
	for _, c := range caches {
		for _, folder := range c.Folders() {
			p.addCache(rule, folder)
		}
	}
}

func (p *Policy) addCache(rule Rule, named string) {
	folder, err := paths.Resolve(named)
	if err != nil {
		return // the tool cannot reach it either
	}
	// Both spellings count, so that a link in Dir cannot lead the grant elsewhere.
	for _, name := range []string{named, folder} {
		if rel, inside := relativeTo(p.dir, name); inside {
			if !p.Decide(Write, rel).Allowed {
				p.warnf("%s (%s) does not cover its cache in the guarded folder; allow %s", rule, rule.Origin, rel)
			}
			return
		}
	}
	for _, needed := range append(filepath.SplitList(os.Getenv("PATH")), p.dir, os.Getenv("HOME")) {
		resolved, err := paths.Resolve(needed)
		if err == nil && filepath.IsAbs(needed) && paths.Within(resolved, folder) {
			p.warnf("%s (%s) does not cover its cache %s, which holds %s", rule, rule.Origin, folder, needed)
			return
		}
	}
	p.caches = append(p.caches, folder)
}
