package git

import (
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// A Commit is one that was made during the run.
type Commit struct {
	ID, Subject string
	// Store is the folder that holds the repository's objects.
	Store string
	// Paths are those that it changes, relative to the folder. Left out are those outside
	// the folder, what a copy carries over from a commit that the run did not make, and
	// what a root commit records just as it lay in the folder at the start.
	Paths []string
}

// bounds limit the work that a huge or hostile repository can cause.
type bounds struct {
	time time.Duration
	// memory is for each git process, and bytes for its output and for the refs and reflogs together.
	memory, bytes  int
	files, commits int
}

var defaultBounds = bounds{time: 20 * time.Second, memory: 1 << 30, bytes: 128 << 20, files: 200_000, commits: 10_000}

// A Start is where a folder's repository stood when a run began.
type Start struct {
	dir    string
	time   time.Time
	bounds bounds
	// before is nil if there was no repository.
	before *snapshot
}

// Mark notes where the repository that holds the resolved folder dir stands. It starts no
// process. If there is no repository, the Start is good for one made later in dir itself.
func Mark(dir string) *Start {
	s := &Start{dir: dir, time: time.Now(), bounds: defaultBounds}
	if r, found := Find(dir); found {
		s.before = s.takeSnapshot(r)
	}
	return s
}

// Commits returns the commits made since Mark, oldest first. With an error, it
// still returns those that it could read and is sure of.
func (s *Start) Commits() (commits []Commit, err error) {
	if s.before != nil {
		commits, err = s.commitsSince(s.before)
	}
	if r, found := At(s.dir); found && (s.before == nil || r != s.before.Repository) {
		more, moreErr := s.commitsSince(&snapshot{Repository: r})
		commits, err = append(commits, more...), errors.Join(err, moreErr)
	}
	return commits, err
}

func (s *Start) commitsSince(before *snapshot) ([]Commit, error) {
	moved, recordsErr := s.movesSince(before)
	if len(moved.tips) == 0 {
		return nil, recordsErr
	}
	g, err := newGit(before.Repository, s.bounds)
	if err != nil {
		return nil, errors.Join(recordsErr, err)
	}
	defer g.close()
	made, originErr := s.madeHere(g, moved)
	if len(made) > s.bounds.commits {
		originErr = errors.Join(originErr, fmt.Errorf("%d commits were made; only the last %d were read", len(made), s.bounds.commits))
		made = made[len(made)-s.bounds.commits:]
	}
	commits, err := s.describe(g, made, moved)
	return commits, errors.Join(recordsErr, originErr, err)
}

// predates reports whether a file was surely last written before the start. The clock that
// stamps files runs up to a tick behind, and some filesystems keep only even seconds.
func (s *Start) predates(file fs.FileInfo) bool {
	lag := 20 * time.Millisecond
	if file.ModTime().Nanosecond() == 0 {
		lag += 2 * time.Second
	}
	return file.ModTime().Add(lag).Before(s.time)
}
