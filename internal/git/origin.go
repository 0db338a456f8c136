package git

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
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
func (s *Baseline) madeHere(g *Database, m *moves) (made []commit, err error) {
	missing, err := g.Missing(m.tips)
	if err != nil {
		return nil, err
	}
	appeared, err := g.list(revisions(slices.Concat(m.tips, sorted(m.foreign), sorted(m.onRemote)), sorted(m.old)))
	if err != nil {
		return nil, err
	}
	var unlogged []string
	for _, c := range appeared {
		if _, logged := m.logged[c.id]; !logged {
			unlogged = append(unlogged, c.id)
		}
		if m.logged[c.id].action == pullMerged && len(c.parents) > 1 {
			for _, parent := range c.parents[1:] {
				m.foreign[parent] = true
			}
		}
	}
	unpacked, err := s.notInOldPacks(g, unlogged)
	if err != nil {
		return nil, err
	}
	m.behindForeign = withAncestors(appeared, m.foreign, m.onRemote)
	m.behindHead = withAncestors(appeared, m.visited)
	var doubtful []string
	for _, c := range appeared {
		age := fromBefore
		if unpacked[c.id] {
			age = s.looseAge(g, c.id)
		}
		origin := s.originOf(c, age, m)
		isWritten := s.wrote(filepath.Join(g.objects, c.id[:2], c.id[2:]))
		if origin == unclear && isWritten && (!m.fetching || m.local[c.id].makesCommit()) {
			origin = thisRun
		}
		switch origin {
		case thisRun:
			made = append(made, c)
		case unclear:
			doubtful = append(doubtful, c.id)
		case elsewhere:
		}
	}
	return made, errors.Join(
		aboutCommits("refs have pointed at %s, which the repository no longer has", sorted(missing)),
		aboutCommits("cannot tell whether this run made %s", doubtful),
	)
}

// originOf weighs the evidence of where a commit came from.
func (s *Baseline) originOf(c commit, age age, m *moves) origin {
	if _, logged := m.logged[c.id]; logged {
		return thisRun
	}
	action := m.local[c.id]
	datedInRun := s.time.Unix() <= c.time && c.time <= time.Now().Unix()
	switch {
	case age == fromBefore, m.foreign[c.id]:
		return elsewhere
	case m.behindForeign[c.id] && action == pointed:
		return elsewhere
	case m.behindForeign[c.id] && m.fetching: // set by hand after a fetch, or pushed and fetched back
		return unclear
	case m.shared && (!m.behindHead[c.id] || action.makesCommit()): // a working tree that is gone, or plumbing in any
		return unclear
	case m.fetching && action == pointed: // each fetch wipes the record of the last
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

func aboutCommits(format string, ids []string) error {
	switch len(ids) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf(format, fmt.Sprintf("commit %.12s", ids[0]))
	}
	return fmt.Errorf(format, fmt.Sprintf("commit %.12s and %d more", ids[0], len(ids)-1))
}
