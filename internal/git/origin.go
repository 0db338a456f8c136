package git

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// An origin is where a commit came from that no ref led to at the start.
type origin int

const (
	elsewhere origin = iota
	thisRun
	unclear
)

// madeHere returns the commits that the run made, oldest first. One whose origin is unclear is an error.
func (s *Start) madeHere(g *git, m *moves) (made []commit, err error) {
	missing, err := g.missing(m.tips)
	if err != nil {
		return nil, err
	}
	revisions := slices.Concat(m.tips, sorted(m.foreign), sorted(m.offered))
	for id := range m.old {
		revisions = append(revisions, "^"+id)
	}
	appeared, err := g.list(revisions)
	if err != nil {
		return nil, err
	}
	objects, err := s.openStore(g.repository)
	if err != nil {
		return nil, err
	}
	defer objects.close()

	for _, c := range appeared {
		if m.witnessed[c.id].action == pullMerged && len(c.parents) > 1 {
			for _, parent := range c.parents[1:] {
				m.foreign[parent] = true
			}
		}
	}
	j := judge{s, m, objects, withAncestors(appeared, m.foreign, m.offered), withAncestors(appeared, m.visited)}
	var doubted []string
	for _, c := range appeared {
		if g.deadline.Err() != nil {
			return nil, g.timedOut()
		}
		switch j.originOf(c) {
		case thisRun:
			made = append(made, c)
		case unclear:
			doubted = append(doubted, c.id)
		case elsewhere:
		}
	}
	return made, errors.Join(
		aboutCommits("refs have pointed at %s, which the repository no longer has", missing),
		aboutCommits("cannot tell whether this run made %s", doubted),
	)
}

type judge struct {
	start *Start
	*moves
	objects *store
	// behindForeign holds the foreign and offered commits, and behindHead the visited ones, with their ancestors.
	behindForeign, behindHead idSet
}

func (j judge) originOf(c commit) origin {
	if _, witnessed := j.witnessed[c.id]; witnessed {
		return thisRun
	}
	age, action := j.objects.ageOf(c.id), j.local[c.id]
	datedInRun := j.start.time.Unix() <= c.time && c.time <= time.Now().Unix()
	switch {
	case age == fromBefore, j.foreign[c.id]:
		return elsewhere
	case j.behindForeign[c.id] && action == pointed:
		return elsewhere
	case j.behindForeign[c.id] && j.fetching: // set by hand after a fetch, or pushed and fetched back
		return unclear
	case j.shared && (!j.behindHead[c.id] || action.makesCommit()): // a working tree that is gone, or plumbing in any
		return unclear
	case j.fetching && action == pointed: // each fetch wipes the record of the last
		return unclear
	case age == newlyWritten, datedInRun:
		return thisRun
	}
	return unclear // backdated, or lay unreferenced until it was repacked
}

// withAncestors needs parents to come before their children in commits.
func withAncestors(commits []commit, tips ...idSet) idSet {
	found := idSet{}
	for _, set := range tips {
		maps.Copy(found, set)
	}
	for _, c := range slices.Backward(commits) {
		if found[c.id] {
			for _, parent := range c.parents {
				found[parent] = true
			}
		}
	}
	return found
}

func sorted(ids idSet) []string { return slices.Sorted(maps.Keys(ids)) }

func aboutCommits(format string, ids []string) error {
	switch len(ids) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf(format, fmt.Sprintf("commit %.12s", ids[0]))
	}
	return fmt.Errorf(format, fmt.Sprintf("commit %.12s and %d more", ids[0], len(ids)-1))
}
