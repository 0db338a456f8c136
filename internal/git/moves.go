package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type idSet = map[string]bool

// moves are what the records tell of the time since the start.
type moves struct {
	// old existed at the start.
	old idSet
	// tips are where HEAD, a branch, a tag or a push has newly pointed, in the records' order.
	tips []string
	// visited are where the run's HEADs have pointed, and witnessed what their reflogs saw being made.
	visited   idSet
	witnessed map[string]entry
	// local are what other entries say was made in some working tree, or was set by hand.
	local map[string]action
	// foreign were fetched, or made in another working tree, by a reflog's word.
	// offered are what a remote has, which may have come from here.
	foreign, offered idSet
	// fetching is set if anything was fetched, and shared if there were other working trees.
	fetching, shared bool
}

func (s *Start) movesSince(before *snapshot) (*moves, error) {
	own, others := s.worktrees(before.Repository)
	roots := map[string]string{}
	for _, tree := range before.Worktrees() {
		roots[filepath.Join(tree.Folder, "logs", head)] = tree.Root
	}
	m := &moves{
		old: idSet{}, visited: idSet{}, witnessed: map[string]entry{}, local: map[string]action{}, foreign: idSet{}, offered: idSet{},
		shared: before.shared || len(others) > 0,
	}
	if _, err := os.Stat(filepath.Join(before.Folder, head)); err != nil {
		return m, fmt.Errorf("the repository is no longer there: %w", err)
	}
	records, err := listRecords(before.Repository, own, s.bounds.files)
	files := &reader{room: s.bounds.bytes, err: err}
	var news []entry
	var untouched []record
	for _, rec := range records {
		if _, known := before.content[rec]; !known && before.partial && s.untouched(rec.file) {
			untouched = append(untouched, rec)
		} else {
			for _, e := range s.newEntries(before, rec, files) {
				e.root = roots[rec.file]
				news = append(news, e)
			}
		}
	}
	if len(news) == 0 {
		return m, files.err
	}

	for rec, content := range before.content {
		m.addOld(rec, content)
	}
	for _, rec := range untouched {
		content, _ := files.read(rec.file)
		m.addOld(rec, content)
	}
	for _, e := range news {
		m.add(e)
	}
	s.addForeign(m, own, others, files)
	return m, files.err
}

func (s *Start) untouched(file string) bool {
	info, err := os.Stat(file)
	return isAbsent(err) || err == nil && s.predates(info)
}

// newEntries compares by line, because `git gc` takes old lines out of a reflog.
func (s *Start) newEntries(before *snapshot, rec record, files *reader) (news []entry) {
	was, known := before.content[rec]
	now, ok := files.read(rec.file)
	if !ok || now == was {
		return nil
	}
	if rec.format == reftableList {
		files.fail(errors.New("refs have moved, but they are stored as a reftable, which roguard cannot read"))
		return nil
	}
	seen := map[string]bool{}
	for line := range strings.Lines(was) {
		seen[line] = true
	}
	for e := range rec.entries(now) {
		if seen[e.line] {
			continue
		}
		if !known && before.partial && e.time <= s.time.Unix() {
			e.action = pointed // the line may be an old one, so it is no witness
		}
		news = append(news, e)
	}
	return news
}

func (m *moves) addOld(rec record, content string) {
	for e := range rec.entries(content) {
		m.old[e.id] = true
		if isID(e.previous) {
			m.old[e.previous] = true
		}
	}
}

func (m *moves) add(e entry) {
	switch {
	case m.old[e.id]:
	case e.action == fetched:
		m.foreign[e.id], m.fetching = true, true
	case e.action == pushed:
		m.tips = append(m.tips, e.id)
		m.local[e.id] = max(m.local[e.id], setByHand)
	case strings.HasPrefix(e.ref, remotes):
		m.offered[e.id] = true
	case e.ref == head, strings.HasPrefix(e.ref, branches), strings.HasPrefix(e.ref, tags):
		m.tips = append(m.tips, e.id)
		m.local[e.id] = max(m.local[e.id], e.action)
		if e.ref == head {
			m.visited[e.id] = true
			if e.action.makesCommit() {
				m.witnessed[e.id] = e
			}
		}
	}
}

// addForeign notes what the last fetch in each working tree saw, and what the others made.
func (s *Start) addForeign(m *moves, own, others []string, files *reader) {
	for _, folder := range slices.Concat(own, others) {
		if file := filepath.Join(folder, "FETCH_HEAD"); !s.untouched(file) {
			m.fetching = true
			content, _ := files.read(file)
			for line := range strings.Lines(content) {
				if id, _, _ := strings.Cut(line, "\t"); isID(id) {
					m.offered[id] = true
				}
			}
		}
	}
	for _, folder := range others {
		if log := (record{filepath.Join(folder, "logs", head), reflog, head}); !s.untouched(log.file) {
			content, _ := files.read(log.file)
			for e := range log.entries(content) {
				if e.action.makesCommit() {
					m.foreign[e.id] = true
				}
			}
		}
	}
}
