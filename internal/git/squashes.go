package git

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
)

// wasMerged reports whether the kept refs have the very change of a branch's lost commits, which come parents first:
// as one commit, or one by one. That is what a forge leaves when it squashes or rebases a pull request.
func wasMerged(g *Database, lost []commit, kept []string) bool {
	const maxCandidates, maxBases = 1000, 5
	tip := lost[len(lost)-1]
	later, err := g.list(revisions(kept, []string{tip.id}),
		"--no-merges", fmt.Sprintf("--max-age=%d", tip.time), fmt.Sprintf("--max-count=%d", maxCandidates))
	if err != nil || len(later) == 0 {
		return false
	}
	candidates, err := g.changes(idsOf(later))
	if err != nil {
		return false
	}
	isCopied := func(changes []change) bool {
		return slices.ContainsFunc(later, func(c commit) bool {
			return slices.EqualFunc(changes, candidates[c.id], g.isSameChange)
		})
	}
	isLost := setOf(idsOf(lost))
	var bases []string
	for _, c := range slices.Backward(lost) {
		bases = append(bases, lists.Without(c.parents, func(id string) bool { return isLost[id] })...)
	}
	for _, base := range bases[:min(len(bases), maxBases)] {
		whole, err := g.changes([]string{tip.id + " " + base})
		if err == nil && len(whole[tip.id]) > 0 && isCopied(whole[tip.id]) {
			return true
		}
	}
	each, err := g.changes(idsOf(lost))
	return err == nil && !slices.ContainsFunc(lost, func(c commit) bool {
		return len(each[c.id]) == 0 && len(c.parents) < 2 || len(each[c.id]) > 0 && !isCopied(each[c.id])
	})
}

// isSameChange allows for other changes to the file.
func (g *Database) isSameChange(a, b change) bool {
	if a.path != b.path || a.mode != b.mode || a.to == b.to {
		return a.path == b.path && a.mode == b.mode
	}
	one, oneErr := g.edit(a)
	other, otherErr := g.edit(b)
	return oneErr == nil && otherErr == nil && one == other
}
