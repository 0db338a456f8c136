package policy

import (
	"slices"

	"github.com/roguard/roguard/internal/fold"
)

// foldedCopy returns the policy for paths as fold.Path spells them. On a disk that
// folds names both must allow, so that no other spelling gets round a restriction.
func (p *Policy) foldedCopy() *Policy {
	folded := &Policy{
		allow: p.allow.folded(), deny: p.deny.folded(), denyRead: p.denyRead.folded(),
		protected: slices.Clone(p.protected), presets: slices.Clone(p.presets), folders: map[string]bool{},
	}
	folded.nested = p.nested.folded()
	for folder := range p.folders {
		folded.folders[fold.Path(folder)] = true
	}
	for i := range folded.protected {
		n := &folded.protected[i]
		n.glob, n.except, n.liftedBy = n.glob.Respell(fold.Path), foldAll(n.except), foldAll(n.liftedBy)
	}
	for i := range folded.presets {
		g := &folded.presets[i]
		g.files, g.folders, g.data, g.notData, g.installs = foldAll(g.files), foldAll(g.folders), foldAll(g.data), foldAll(g.notData), foldAll(g.installs)
		var roots []string
		for _, root := range g.roots {
			roots = append(roots, fold.Path(root))
		}
		g.setRoots(roots)
	}
	return folded
}

func (l *list) folded() list { return list{foldAll(l.rules), foldAll(l.exceptions)} }

func foldAll(matchers []matcher) (folded []matcher) {
	for _, m := range matchers {
		folded = append(folded, matcher{m.Rule, m.glob.Respell(fold.Path)})
	}
	return folded
}
