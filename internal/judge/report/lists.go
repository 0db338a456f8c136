package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
)

// mapped never returns nil, so that a list is never null in JSON.
func mapped[From, To any](list []From, convert func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

func filtered[T any](items []T, keep func(T) bool) []T {
	kept := items[:0:0]
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// ranked returns a copy of items with the lowest rank first, and equals in their order. It ranks each once.
func ranked[T any](items []T, rank func(T) int) []T {
	byRank := map[int][]int{}
	for i, item := range items {
		r := rank(item)
		byRank[r] = append(byRank[r], i)
	}
	sorted := slices.Grow([]T(nil), len(items))
	for _, r := range slices.Sorted(maps.Keys(byRank)) {
		for _, i := range byRank[r] {
			sorted = append(sorted, items[i])
		}
	}
	return sorted
}

// firstFew converts up to limit items, and has a line that says how many more there are, if any.
func firstFew[From, To any](items []From, limit int, convert func(From) To) (shown []To, more []phrase) {
	if len(items) > limit {
		more = []phrase{phrasef("and %v more (see %v)", len(items)-limit, code("--format json"))}
		items = items[:limit]
	}
	return mapped(items, convert), more
}

// joinFew lists the first few items in a sentence.
func joinFew(items []string) string { return cmp.Or(lists.Abbreviate(items, maxRows), "nothing") }
