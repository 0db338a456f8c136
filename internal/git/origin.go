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
	origins := classifier{
		moves:         m,
		started:       s.time,
		behindForeign: withAncestors(appeared, m.foreign, m.onRemote),
		behindHead:    withAncestors(appeared, m.visited),
	}
	var doubtful []string
	for _, c := range appeared {
		age := fromBefore
		if unpacked[c.id] {
			age = s.looseAge(g, c.id)
		}
		switch origins.of(c, age) {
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

// A classifier weighs the evidence of where commits came from.
type classifier struct {
	*moves
	started time.Time
	// behindForeign holds the foreign commits and those on a remote, and behindHead the visited ones,
	// each with their ancestors.
	behindForeign, behindHead idSet
}

func (k classifier) of(c commit, age age) origin {
	if _, logged := k.logged[c.id]; logged {
		return thisRun
	}
	action := k.local[c.id]
	datedInRun := k.started.Unix() <= c.time && c.time <= time.Now().Unix()
	switch {
	case age == fromBefore, k.foreign[c.id]:
		return elsewhere
	case k.behindForeign[c.id] && action == pointed:
		return elsewhere
	case k.behindForeign[c.id] && k.fetching: // set by hand after a fetch, or pushed and fetched back
		return unclear
	case k.shared && (!k.behindHead[c.id] || action.makesCommit()): // a working tree that is gone, or plumbing in any
		return unclear
	case k.fetching && action == pointed: // each fetch wipes the record of the last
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
