package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// leadRows leaves room in a report's first ten lines for the headline, and for the lines that say which run it is.
const leadRows = 7

// A concern is one reason not to merge, on one line.
type concern struct {
	row
	// kind is what it takes turns by.
	kind string
	// risk is nil unless it is one.
	risk *crosscheck.Risk
}

// concerns returns all that stands between the run and a merge, the gravest first.
func (f formatter) concerns(failing []finding) (all []concern) {
	add := func(label, kind string, text phrase) {
		all = append(all, concern{row: row{Label: label, Text: text}, kind: kind})
	}
	if len(f.Untraced) > 0 {
		add(string(crosscheck.Incomplete), "call made outside the run",
			phrasef("made outside the run: %v", f.fromTranscript(f.Untraced[0], "")))
	}
	for _, s := range failing {
		text := s.cited()
		if len(s.causes) > 0 {
			text = phrasef("%v: %v", s.title, s.causes[0])
		}
		if len(s.causes) > 1 {
			text = phrasef("%v (the first of %v, all below)", text, len(s.causes))
		}
		add(s.status, s.status+" "+string(s.subject), text)
	}
	if f.MayBeBypassed() {
		add(string(crosscheck.Incomplete), "unguarded change", prose(unguardedInBrief(f.Findings)))
	}
	for i, r := range f.Risks {
		all = append(all, concern{row: riskRow(r), kind: string(r.Kind) + " risk", risk: &f.Risks[i]})
	}
	return all
}

// lead returns the concerns that open the report, and a last row for those that do not fit. The kinds take turns, so
// that fifty deleted tests do not hide one dropped branch. A single concern needs no lead, since its section is next.
func lead(all []concern) (shown []concern) {
	if len(all) < 2 {
		return nil
	}
	if len(all) <= leadRows {
		return all
	}
	turns, seen := make([]int, len(all)), map[string]int{}
	order := make([]int, len(all))
	for i, c := range all {
		order[i], turns[i] = i, seen[c.kind]
		seen[c.kind]++
	}
	chosen := ranked(order, func(i int) int { return turns[i] })[:leadRows-1]
	var left []string
	for i, c := range all {
		if slices.Contains(chosen, i) {
			shown = append(shown, c)
		} else {
			left = append(left, c.kind)
		}
	}
	return append(shown, concern{row: row{Label: fmt.Sprint(len(left), " more"), Text: prose(tallied(left, Count))}})
}

// tallied counts the words, in the order in which they first come.
func tallied(words []string, count func(int, string) string) string {
	var order []string
	times := map[string]int{}
	for _, word := range words {
		if times[word]++; times[word] == 1 {
			order = append(order, word)
		}
	}
	return strings.Join(mapped(order, func(word string) string { return count(times[word], word) }), ", ")
}
