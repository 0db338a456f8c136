package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// moves are what refs and reflogs tell of the time since the start.
type moves struct {
	// old existed at the start.
	old idSet
	// tips are where HEAD, a branch, a tag or a push has newly pointed, in the order of the files.
	tips []string
	// visited are where the run's HEADs have pointed, and logged the commits that their reflogs say were made.
	visited idSet
	logged  map[string]update
	// local are what other updates say was made in some working tree, or was set by hand.
	local map[string]action
	// foreign were fetched, or made in another working tree, by a reflog's word.
	// onRemote are on a remote, and may have come from here.
	foreign, onRemote idSet
	// behindForeign has those two sets with their ancestors, and behindHead the visited ones with theirs.
	behindForeign, behindHead idSet
	// fetching is set if anything was fetched, and shared if there were other working trees.
	fetching, shared bool
}

func (s *Baseline) movesSince(before *snapshot) (*moves, error) {
	own, others := s.worktrees(before.Repository)
	roots := map[string]string{}
	for _, tree := range before.worktrees() {
		for _, log := range headLogs(tree.GitDir) {
			// What is committed in a new worktree, or in one elsewhere, is committed to the project's own paths.
			if _, isOld := before.content[log]; isOld && paths.Within(tree.Worktree, s.dir) {
				roots[log.file] = tree.Worktree
			}
		}
	}
	m := &moves{
		old:      idSet{},
		visited:  idSet{},
		logged:   map[string]update{},
		local:    map[string]action{},
		foreign:  idSet{},
		onRemote: idSet{},
		shared:   before.shared || len(others) > 0,
	}
	if _, err := os.Stat(filepath.Join(before.GitDir, head)); err != nil {
		return m, fmt.Errorf("the repository is no longer there: %w", err)
	}
	refFiles, err := listRefFiles(before.Repository, own, s.bounds.files)
	files := &reader{room: s.bounds.bytes, err: err}
	var fresh []update
	var untouched []refFile
	for _, f := range refFiles {
		if _, known := before.content[f]; !known && before.partial && s.untouched(f.file) {
			untouched = append(untouched, f)
		} else {
			for _, e := range s.newUpdates(before, f, files) {
				e.root = roots[f.file]
				fresh = append(fresh, e)
			}
		}
	}
	if len(fresh) == 0 {
		return m, files.err
	}

	for f, content := range before.content {
		m.addOld(f, content)
	}
	for _, f := range untouched {
		content, _ := files.readRefFile(f)
		m.addOld(f, content)
	}
	for _, e := range fresh {
		m.add(e)
	}
	s.addForeign(m, own, others, files)
	return m, files.err
}

func (s *Baseline) untouched(file string) bool {
	info, err := os.Stat(file)
	return isAbsent(err) || err == nil && s.predates(info)
}

// newUpdates compares by line, because `git gc` takes old lines out of a reflog.
func (s *Baseline) newUpdates(before *snapshot, f refFile, files *reader) (fresh []update) {
	was, known := before.content[f]
	now, ok := files.readRefFile(f)
	if !ok || now == was {
		return nil
	}
	if f.format == reftableList {
		_, err := parseTables(now)
		files.err = cmp.Or(files.err, err)
	}
	seen := map[string]bool{}
	for e := range f.updates(was) {
		seen[e.line] = true
	}
	for e := range f.updates(now) {
		if seen[e.line] {
			continue
		}
		if !known && before.partial && e.time <= s.time.Unix() {
			e.action = pointed // the line may be an old one, so it proves nothing
		}
		fresh = append(fresh, e)
	}
	return fresh
}

func (m *moves) addOld(f refFile, content string) {
	for e := range f.updates(content) {
		m.old[e.id] = true
		if IsID(e.previous) {
			m.old[e.previous] = true
		}
	}
}

func (m *moves) add(e update) {
	switch {
	case m.old[e.id]:
	case e.action == fetched:
		m.foreign[e.id] = true
		m.fetching = true
	case e.action == pushed:
		m.tips = append(m.tips, e.id)
		m.local[e.id] = max(m.local[e.id], setByHand)
	case strings.HasPrefix(e.ref, remotes):
		m.onRemote[e.id] = true
	case e.ref == head, strings.HasPrefix(e.ref, branches), strings.HasPrefix(e.ref, tags):
		m.tips = append(m.tips, e.id)
		m.local[e.id] = max(m.local[e.id], e.action)
		if e.ref == head {
			m.visited[e.id] = true
			if e.action.makesCommit() {
				m.logged[e.id] = e
			}
		}
	}
}

// addForeign notes what the last fetch in each working tree saw, and what the others made.
func (s *Baseline) addForeign(m *moves, own, others []string, files *reader) {
	for _, folder := range slices.Concat(own, others) {
		if file := filepath.Join(folder, "FETCH_HEAD"); !s.untouched(file) {
			m.fetching = true
			content, _ := files.read(file)
			for line := range strings.Lines(content) {
				if id, _, _ := strings.Cut(line, "\t"); IsID(id) {
					m.onRemote[id] = true
				}
			}
		}
	}
	for _, folder := range others {
		for _, log := range headLogs(folder) {
			if s.untouched(log.file) {
				continue
			}
			content, _ := files.readRefFile(log)
			for e := range log.updates(content) {
				if e.ref == head && e.action.makesCommit() {
					m.foreign[e.id] = true
				}
			}
		}
	}
}
