package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Root is a guarded folder.
type Root = audit.Root

// Roots returns the folders that the rules are about, with Dir first. A run mounts those that its tier can.
func (p *Policy) Roots() (roots []Root) {
	for _, one := range p.perRoot() {
		roots = append(roots, one.Root())
	}
	return roots
}

// Root returns the one that this policy is about.
func (p *Policy) Root() Root { return Root{Path: p.dir, Scanned: p.scanned, Git: p.isGit} }

// In returns the policy of the root at that index of Roots, which takes paths relative to that root.
func (p *Policy) In(root int) *Policy { return p.perRoot()[root] }

// Holding returns the policy of the innermost root that holds a resolved, absolute path, and the path relative to
// that root. The policy is nil if there is no such root.
func (p *Policy) Holding(name string) (root *Policy, rel string) {
	if root = p.innermost(name); root != nil {
		rel, _ = paths.Relative(name, root.dir)
	}
	return root, rel
}

// perRoot returns the policy of each root. Each takes paths relative to its own folder.
func (p *Policy) perRoot() []*Policy { return append([]*Policy{p}, p.further...) }

// innermost returns the root that holds a resolved, absolute path, or nil.
func (p *Policy) innermost(name string) (holder *Policy) {
	for _, one := range p.perRoot() {
		if paths.Within(name, one.dir) && (holder == nil || len(one.dir) > len(holder.dir)) {
			holder = one
		}
	}
	return holder
}

func (p *Policy) isRoot(folder string) bool {
	return slices.ContainsFunc(p.perRoot(), func(one *Policy) bool { return one.dir == folder })
}

// addRoot makes a further root that the caller of Load has named.
func (p *Policy) addRoot(root Root) error {
	dir, err := resolveDir(root.Path)
	if err != nil {
		return err
	}
	if p.isRoot(dir) || paths.Within(dir, p.dir) {
		return fmt.Errorf("%s is guarded already; leave it out of the further roots", root.Path)
	}
	p.attach(Root{Path: dir, Scanned: root.Scanned})
	return nil
}

// attach makes a further root, with the patterns that reach it.
func (p *Policy) attach(root Root) *Policy {
	added := p.rootedAt(root.Path)
	added.project, added.worktrees = p, p.worktrees
	added.scanned = root.Scanned
	added.isGit = root.Path == p.repository || isGitFolder(root.Path)
	// One without a scan is never only observed, or a trial of the project's rules would put the home folder at risk.
	added.observe = p.observe && root.Scanned
	p.further = append(p.further, added)
	if casefold.At(added.dir) {
		added.folded = added.foldedCopy()
	}
	p.fenceRoots()
	return added
}

// Home returns the user's home folder, with symbolic links resolved, or "" if there is none.
func (p *Policy) Home() string { return p.home }

func findHome(named string) string {
	if named == "" {
		named = os.Getenv("HOME")
	}
	home, err := resolveDir(named)
	if err != nil || home == "/" || !filepath.IsAbs(named) {
		return ""
	}
	return home
}

// WithHome returns the policy with the home folder as a further root, without a scan, unless that is guarded already.
func (p *Policy) WithHome() (*Policy, error) {
	if holder := p.innermost(p.home); p.home == "" || holder != nil && (holder.scanned || holder.dir == p.home) {
		return p, nil
	}
	return p.changed(func(next *Policy) error {
		home := next.attach(Root{Path: p.home})
		if !p.Protects() {
			return nil
		}
		return next.protectRoots(home)
	})
}
