package git

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// sources tell what the run's commits were copied from, where that is not the run's own work.
type sources struct {
	// originals holds, for a copy's id, the commits that it may stem from.
	originals map[string][]string
	changes   map[commitPath]change
}

type commitPath struct{ commit, path string }

// mayBeCopy also covers `commit -C`, and copies that no reflog saw, which keep an earlier author's date.
func (m *moves) mayBeCopy(c commit) bool {
	return m.logged[c.id].action >= copied || c.authorTime != c.time
}

// findSources knows an original by its author and the author's date. Equal content would
// not do: a commit that brings back an old version of a file is a change like any other.
func findSources(g *Database, made []commit, m *moves) (sources, error) {
	found := sources{originals: map[string][]string{}, changes: map[commitPath]change{}}
	copies := slices.DeleteFunc(slices.Clone(made), func(c commit) bool { return !m.mayBeCopy(c) })
	if len(copies) == 0 {
		return found, nil
	}
	since := slices.MinFunc(copies, func(a, b commit) int { return cmp.Compare(a.authorTime, b.authorTime) }).authorTime
	own := setOf(idsOf(made))
	known := slices.Concat(m.tips, sorted(m.old), sorted(m.foreign), sorted(m.onRemote))
	others, err := g.list(known, fmt.Sprintf("--max-age=%d", since))
	if err != nil {
		return found, err
	}
	others = slices.DeleteFunc(others, func(c commit) bool { return own[c.id] })

	type authorship struct {
		author string
		time   int64
	}
	candidates := map[authorship][]string{}
	for _, c := range others {
		key := authorship{c.author, c.authorTime}
		candidates[key] = append(candidates[key], c.id)
	}
	wanted := idSet{}
	for _, c := range copies {
		if g.deadline.Err() != nil {
			return found, context.Cause(g.deadline)
		}
		key := authorship{c.author, c.authorTime}
		var more []string
		switch e := m.logged[c.id]; {
		case e.action == amended && !own[e.previous] && IsID(e.previous): // --reset-author leaves no other trace
			more = []string{e.previous}
		case e.action == squashed:
			more = descendants(others, candidates[key])
		}
		// A copy of this copy stems from the same commits.
		candidates[key] = append(candidates[key], more...)
		found.originals[c.id] = candidates[key]
		maps.Copy(wanted, setOf(candidates[key]))
	}
	changes, err := g.changes(sorted(wanted))
	for id, list := range changes {
		for _, c := range list {
			found.changes[commitPath{id, c.path}] = c
		}
	}
	return found, err
}

// descendants returns the commits that come after any of ids, and are not among them.
func descendants(commits []commit, ids []string) (found []string) {
	reached := setOf(ids)
	for _, c := range commits {
		if !reached[c.id] && slices.ContainsFunc(c.parents, func(parent string) bool { return reached[parent] }) {
			reached[c.id] = true
			found = append(found, c.id)
		}
	}
	return found
}

// carries reports whether an original of c made the same change: to the same blob, or
// else by the same lines, as when it was moved onto another version of the file.
func (s sources) carries(g *Database, c commit, now change) (bool, error) {
	var edits []change
	for _, id := range s.originals[c.id] {
		was, changed := s.changes[commitPath{id, now.path}]
		switch {
		case !changed, now.modeChanged && was.mode != now.mode:
		case was.to == now.to:
			return true, nil
		case was.from != now.from && was.editsText() && now.editsText():
			edits = append(edits, was)
		}
	}
	if len(edits) == 0 {
		return false, nil
	}
	edit, err := g.edit(now)
	if err != nil {
		return false, err
	}
	for _, was := range edits {
		if original, err := g.edit(was); err != nil || original == edit {
			return err == nil, err
		}
	}
	return false, nil
}

func (c change) editsText() bool {
	const submodule = "160000"
	return IsID(c.from) && IsID(c.to) && c.mode != submodule
}
