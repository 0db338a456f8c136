package git

import (
	"errors"
	"fmt"
	"time"
)

// A Commit is one that was made during the run.
type Commit struct {
	ID, Subject string
	// Time is the committer's, in whole seconds. Whoever commits can set it.
	Time time.Time
	// Store is the folder that holds the repository's objects.
	Store string
	// Paths are those that it changes, relative to the folder. Left out are those outside
	// the folder, what a copy carries over from a commit that the run did not make, and
	// what a root commit records just as it lay in the folder at the start.
	Paths []string
}

// A Baseline is where a folder's repository stood when a run began.
type Baseline struct {
	dir    string
	time   time.Time
	bounds bounds
	// before is nil if there was no repository.
	before *snapshot
	// wrote reports whether the run changed the file with this absolute path.
	wrote func(file string) bool
}

// NoteWrites takes a test for whether the run has changed a file. It tells the run's own worktrees
// from other people's wherever they lie, and its commits from theirs once a worktree has been removed.
func (s *Baseline) NoteWrites(wrote func(file string) bool) { s.wrote = wrote }

// NewBaseline notes where the repository that holds the resolved folder dir stands. It starts no
// process. If there is no repository, the Baseline is good for one made later in dir itself.
func NewBaseline(dir string) *Baseline {
	s := &Baseline{dir: dir, time: time.Now(), bounds: defaultBounds, wrote: func(string) bool { return false }}
	if r, found := Find(dir); found {
		s.before = s.takeSnapshot(r)
	}
	return s
}

// Commits returns the commits made since the start, oldest first. With an error, it
// still returns those that it could read and is sure of.
func (s *Baseline) Commits() (commits []Commit, err error) {
	if s.before != nil {
		commits, err = s.commitsSince(s.before)
	}
	if r, found := FromWorktree(s.dir); found && (s.before == nil || r != s.before.Repository) {
		more, moreErr := s.commitsSince(&snapshot{Repository: r})
		commits = append(commits, more...)
		err = errors.Join(err, moreErr)
	}
	return commits, err
}

func (s *Baseline) commitsSince(before *snapshot) ([]Commit, error) {
	moved, refsErr := s.movesSince(before)
	if len(moved.tips) == 0 {
		return nil, refsErr
	}
	g, err := newDatabase(before.Repository, s.bounds, nil)
	if err != nil {
		return nil, errors.Join(refsErr, err)
	}
	defer g.Close()
	made, originErr := s.madeHere(g, moved)
	if len(made) > s.bounds.commits {
		tooMany := fmt.Errorf("%d commits were made; only the last %d were read", len(made), s.bounds.commits)
		originErr = errors.Join(originErr, tooMany)
		made = made[len(made)-s.bounds.commits:]
	}
	commits, err := s.describe(g, made, moved)
	return commits, errors.Join(refsErr, originErr, err)
}
