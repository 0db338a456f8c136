package policy

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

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

// CachesOf returns the folders, as Caches does, that these programs need to write to start another.
func (p *Policy) CachesOf(launchers []string) (folders []string) {
	needed := neededFolders(p.dir)
	isAmong := func(program string) bool { return slices.Contains(launchers, program) }
	for _, cache := range toolchain.Caches() {
		if !slices.ContainsFunc(cache.Launchers, isAmong) {
			continue
		}
		for _, named := range cache.Folders() {
			if folder, _ := p.placeCache(named, needed()); folder != "" {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func (p *Policy) addCaches(rule Rule, caches []toolchain.Cache) {
	needed := neededFolders(p.dir)
	for _, cache := range caches {
		for _, named := range cache.Folders() {
			switch folder, obstacle := p.placeCache(named, needed()); {
			case folder != "":
				p.caches = append(p.caches, folder)
			case obstacle != "":
				p.warnf("%s (%s) does not cover its cache %s", rule, rule.Origin, obstacle)
			}
		}
	}
}

// placeCache returns the folder to make writable, or else what stands in the way, if the user must know of that.
func (p *Policy) placeCache(named string, needed []string) (folder, obstacle string) {
	folder, err := paths.Resolve(named)
	if err != nil {
		return "", "" // The tool cannot reach it either.
	}
	// Both spellings count, so that a link in Dir cannot lead the grant elsewhere.
	for _, name := range []string{named, folder} {
		if rel, inside := relativeTo(p.dir, name); inside && p.Decide(Write, rel).Allowed {
			return "", ""
		} else if inside {
			return "", "in the guarded folder; allow " + rel
		}
	}
	for _, held := range needed {
		if paths.Within(held, folder) {
			return "", folder + ", which holds " + held
		}
	}
	return folder, ""
}

// neededFolders gives those that no cache may hold. They are resolved once, and only if there is a cache.
func neededFolders(dir string) func() []string {
	return sync.OnceValue(func() (folders []string) {
		for _, named := range append(filepath.SplitList(os.Getenv("PATH")), dir, os.Getenv("HOME")) {
			if folder, err := paths.Resolve(named); err == nil && filepath.IsAbs(named) {
				folders = append(folders, folder)
			}
		}
		return folders
	})
}
