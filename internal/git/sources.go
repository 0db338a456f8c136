package git

import (
	"fmt"
	"slices"
)

// sources tell what the run's commits were copied from, where that is not the run's own work.
type sources struct {
	// originals holds, for a copy's id, the commits that it may stem from.
	originals map[string][]string
	changes   map[place]change
}

type place struct{ commit, path string }

// mayBeCopy also covers `commit -C`, and copies that no reflog saw, which keep an earlier author's date.
func (m *moves) mayBeCopy(c commit) bool {
	return m.witnessed[c.id].action >= copied || c.authorTime != c.time
}

// findSources knows an original by its author and the author's date. Equal content would
// not do: a commit that brings back an old version of a file is a change like any other.
func findSources(g *git, made []commit, m *moves) (sources, error) {
	found := sources{originals: map[string][]string{}, changes: map[place]change{}}
	copies := slices.DeleteFunc(slices.Clone(made), func(c commit) bool { return !m.mayBeCopy(c) })
	if len(copies) == 0 {
		return found, nil
	}
	since, own := copies[0].authorTime, idSet{}
	for _, c := range copies {
		since = min(since, c.authorTime)
	}
	for _, c := range made {
		own[c.id] = true
	}
	others, err := g.list(slices.Concat(m.tips, sorted(m.old), sorted(m.foreign), sorted(m.offered)), fmt.Sprintf("--max-age=%d", since))
	if err != nil {
		return found, err
	}
	others = slices.DeleteFunc(others, func(c commit) bool { return own[c.id] })

	type authorship struct {
		author string
		time   int64
	}
	stems := map[authorship][]string{}
	for _, c := range others {
		key := authorship{c.author, c.authorTime}
		stems[key] = append(stems[key], c.id)
	}
	wanted := idSet{}
	for _, c := range copies {
		if g.deadline.Err() != nil {
			return found, g.timedOut()
		}
		key := authorship{c.author, c.authorTime}
		var more []string
		switch e := m.witnessed[c.id]; {
		case e.action == amended && !own[e.previous] && isID(e.previous): // --reset-author leaves no other trace
			more = []string{e.previous}
		case e.action == squashed:
			more = descendants(others, stems[key])
		}
		// A copy of this copy stems from the same commits.
		stems[key] = append(stems[key], more...)
		found.originals[c.id] = stems[key]
		for _, id := range stems[key] {
			wanted[id] = true
		}
	}
	changes, err := g.changes(sorted(wanted))
	for id, list := range changes {
		for _, c := range list {
			found.changes[place{id, c.path}] = c
		}
	}
	return found, err
}

// descendants returns the commits that come after any of ids, and are not among them.
func descendants(commits []commit, ids []string) (found []string) {
	reached := idSet{}
	for _, id := range ids {
		reached[id] = true
	}
	for _, c := range commits {
		if !reached[c.id] && slices.ContainsFunc(c.parents, func(parent string) bool { return reached[parent] }) {
			reached[c.id], found = true, append(found, c.id)
		}
	}
	return found
}

// carry reports whether an original of c made the same change: to the same blob, or
// else by the same lines, as when it was moved onto another version of the file.
func (s sources) carry(g *git, c commit, now change) (bool, error) {
	var edits []change
	for _, id := range s.originals[c.id] {
		was, changed := s.changes[place{id, now.path}]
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
	return isID(c.from) && isID(c.to) && c.mode != submodule
}
