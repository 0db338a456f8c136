package changes

import (
	"slices"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// secrets knows which files a deny-read rule or a credential covers, or covered under another name.
// It is safe for concurrent use.
type secrets struct {
	// Immutable.
	rules *policy.Policy
	tree  *realfs.Tree

	// search finds the secrets with several names. Only a question about such a file waits for it.
	search sync.Once

	mu sync.Mutex // guards the rest
	// moves are the renames and links so far. Only under --observe can one take a secret along.
	moves []move
	// inodes are those of the secrets with several names.
	inodes map[uint64]bool
}

type move struct {
	from, to string
	exchange bool
}

func newSecrets(rules *policy.Policy, tree *realfs.Tree) *secrets {
	return &secrets{rules: rules, tree: tree, inodes: map[uint64]bool{}}
}

// follow takes each change that has landed.
func (s *secrets) follow(e *audit.Event) {
	if e.To != "" && s.rules.Observe() && s.rules.DeniesReads() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.moves = append(s.moves, move{e.Path, e.To, e.Exchange})
	}
}

// cover reports whether the content of a file must be neither stored nor shown.
func (s *secrets) cover(file audit.State) bool {
	if file.Linked && s.isHiddenElsewhere(file.Path) {
		return true
	}
	if !s.rules.DeniesReads() {
		return s.rules.HasWorktrees() && s.coverName(file.Path) // The project's rules hold in those.
	}
	if file.Linked && s.rules.Roots()[0].Scanned {
		s.search.Do(s.findLinked)
	}
	covered := s.coverName(file.Path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if covered && file.Linked {
		s.inodes[file.Inode] = true
	}
	return covered || s.inodes[file.Inode]
}

// isHiddenElsewhere reports whether a file is a hard link to one that is hidden where no walk goes.
func (s *secrets) isHiddenElsewhere(name string) bool {
	stat, err := s.tree.Stat(name)
	return err == nil && !s.rules.DecideFile(policy.Actor{}, name, stat.ID()).Allowed
}

func (s *secrets) findLinked() {
	for found, err := range s.tree.Walk(".") {
		if err == nil && found.Stat.IsLinked() && s.coverName(found.Path) {
			s.mu.Lock()
			s.inodes[s.tree.Inode(found.Stat.ID())] = true
			s.mu.Unlock()
		}
	}
}

// coverName follows a name back through the moves.
func (s *secrets) coverName(name string) bool {
	isDenied := func() bool { return !s.rules.Decide(policy.Read, name).Allowed }
	s.mu.Lock()
	moves := s.moves
	s.mu.Unlock()
	covered := isDenied()
	for _, m := range slices.Backward(moves) {
		switch {
		case covered:
			return true
		case paths.Within(name, m.to):
			name = m.from + name[len(m.to):]
		case m.exchange && paths.Within(name, m.from):
			name = m.to + name[len(m.from):]
		default:
			continue
		}
		covered = isDenied()
	}
	return covered
}
