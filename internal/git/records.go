package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/roguard/roguard/internal/lib/paths"
)

// snapshotFiles keeps Mark fast. Further files are later told old from new by their dates.
const snapshotFiles = 100

// A record is a file in which git notes where refs point, or have pointed.
type record struct {
	file   string
	format format
	// ref is the name of the ref that the file is about, or the start of it.
	ref string
}

type format int

const (
	looseRef format = iota
	packedRefs
	reflog
	reftableList
)

const (
	head     = "HEAD"
	branches = "refs/heads/"
	tags     = "refs/tags/"
	remotes  = "refs/remotes/"
)

// A snapshot holds the content of a repository's records at the start.
type snapshot struct {
	Repository
	content map[record]string
	// partial is set if a record may have existed that content lacks.
	partial bool
	// shared is set if the repository had a working tree that is not the run's.
	shared bool
}

func (s *Start) takeSnapshot(r Repository) *snapshot {
	own, others := s.worktrees(r)
	records, err := listRecords(r, own, snapshotFiles)
	before := &snapshot{Repository: r, content: map[record]string{}, partial: err != nil, shared: len(others) > 0}
	files := reader{room: s.bounds.bytes}
	for _, rec := range records {
		if content, ok := files.read(rec.file); ok {
			before.content[rec] = content
		} else {
			before.partial = true
		}
	}
	return before
}

// worktrees returns the git folders of the working trees that hold or lie in the run's folder, and of the others.
func (s *Start) worktrees(r Repository) (own, others []string) {
	for _, tree := range r.Worktrees() {
		if tree == r || tree.Root != "" && paths.Within(tree.Root, s.dir) {
			own = append(own, tree.Folder)
		} else {
			others = append(others, tree.Folder)
		}
	}
	return own, others
}

// listRecords returns the records, those that matter most first, from at most limit names in
// folders of refs. Stashes, notes and tools' private refs are no part of the project's history.
func listRecords(r Repository, worktrees []string, limit int) ([]record, error) {
	records := []record{
		{file: filepath.Join(r.Common, "packed-refs"), format: packedRefs},
		{file: filepath.Join(r.Common, "reftable/tables.list"), format: reftableList},
	}
	for _, folder := range worktrees {
		records = append(records, record{filepath.Join(folder, "logs", head), reflog, head}, record{filepath.Join(folder, head), looseRef, head})
		if folder != r.Common {
			records = append(records, record{file: filepath.Join(folder, "reftable/tables.list"), format: reftableList})
		}
	}
	var folders []record
	for _, ref := range []string{branches, tags, remotes} {
		folders = append(folders, record{filepath.Join(r.Common, ref), looseRef, ref}, record{filepath.Join(r.Common, "logs", ref), reflog, ref})
	}
	for room := limit; len(folders) > 0; folders = folders[1:] {
		entries, err := readFolder(folders[0].file, room+1)
		if err != nil {
			return records, err
		}
		for _, entry := range entries {
			if room--; room < 0 {
				return records, fmt.Errorf("%s has more than %d files of refs and reflogs", r.Common, limit)
			}
			found := folders[0]
			found.file = filepath.Join(found.file, entry.Name())
			if entry.IsDir() {
				folders = append(folders, found)
			} else if filepath.Ext(found.file) != ".lock" {
				records = append(records, found)
			}
		}
	}
	return records, nil
}

// readFolder returns at most limit entries, and none for a folder that is absent.
func readFolder(name string, limit int) ([]fs.DirEntry, error) {
	folder, err := os.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return entries, err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// A reader reads files up to a total size, and keeps its first error.
type reader struct {
	room int
	err  error
}

// read takes an absent file for an empty one.
func (r *reader) read(file string) (content string, ok bool) {
	data, err := ReadFile(file, r.room)
	if err != nil && !isAbsent(err) {
		r.fail(err)
		return "", false
	}
	r.room -= len(data)
	return string(data), true
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}
