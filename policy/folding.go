package policy

import (
	"slices"

	"github.com/roguard/roguard/internal/lib/casefold"
)

// A Disk knows which folders beneath Dir take several spellings for one name.
type Disk interface {
	// FoldsAnywhere reports whether any has been found. It is asked for every decision.
	FoldsAnywhere() bool
	// FoldsAlong reports whether one of the folders on the way to path does, or may.
	FoldsAlong(path string) bool
}

// on returns the same rules for a disk on which some folders may fold names though Dir does not.
func (p *Policy) on(disk Disk) *Policy {
	if disk == nil || p.folded != nil && p.disk == nil {
		return p
	}
	bound := *p
	bound.folded = p.foldedCopy()
	bound.disk = disk
	return &bound
}

// FoldingEverywhere returns the same rules for paths that will fold wherever they lie.
func (p *Policy) FoldingEverywhere() *Policy {
	everywhere := *p
	everywhere.disk = nil
	return &everywhere
}

// foldsAnywhere is a quick test. It is true wherever foldsAlong has to be asked.
func (p *Policy) foldsAnywhere() bool {
	return p.folded != nil && (p.disk == nil || p.disk.FoldsAnywhere())
}

// foldsAlong may read the disk, so it is asked last.
func (p *Policy) foldsAlong(path string) bool { return p.disk == nil || p.disk.FoldsAlong(path) }

// foldedCopy returns the policy for paths as casefold.Path spells them. On a disk that
// folds names both must allow, so that no other spelling gets round a restriction.
func (p *Policy) foldedCopy() *Policy {
	folded := &Policy{
		allow: p.allow.folded(), deny: p.deny.folded(), denyRead: p.denyRead.folded(),
		protected: slices.Clone(p.protected), presets: slices.Clone(p.presets), folders: map[string]bool{},
	}
	folded.dir, folded.project, folded.worktrees = p.dir, p.project, p.worktrees
	folded.fences = foldFences(p.fences)
	folded.nested = p.nested.folded()
	folded.ignored = p.ignored.folded()
	for folder := range p.folders {
		folded.folders[casefold.Path(folder)] = true
	}
	for i := range folded.protected {
		n := &folded.protected[i]
		n.glob = n.glob.Respell(casefold.Path)
		n.except = foldAll(n.except)
		n.liftedBy = foldAll(n.liftedBy)
	}
	for i := range folded.presets {
		g := &folded.presets[i]
		for _, patterns := range []*[]matcher{&g.files, &g.folders, &g.data, &g.notData, &g.installs, &g.clones} {
			*patterns = foldAll(*patterns)
		}
		var roots []string
		for _, root := range g.roots {
			roots = append(roots, casefold.Path(root))
		}
		g.setRoots(roots)
	}
	return folded
}

func (l *list) folded() list { return list{foldAll(l.rules), foldAll(l.exceptions)} }

func foldAll(matchers []matcher) (folded []matcher) {
	for _, m := range matchers {
		folded = append(folded, matcher{m.Rule, m.glob.Respell(casefold.Path)})
	}
	return folded
}
