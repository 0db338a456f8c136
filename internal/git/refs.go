package git

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// snapshotFiles keeps NewBaseline fast. Further files are later told old from new by their dates.
const snapshotFiles = 100

// A refFile is a file in which git notes where refs point, or have pointed.
type refFile struct {
	file   string
	format refFormat
	// ref is the name of the ref that the file is about, or the start of it. For a reftable it is
	// HEAD if the HEAD in it is one of the run's.
	ref string
}

type refFormat int

const (
	looseRef refFormat = iota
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

// A snapshot holds the content of a repository's refs and reflogs at the start.
type snapshot struct {
	Repository
	content map[refFile]string
	// partial is set if a refFile may have existed that content lacks.
	partial bool
	// shared is set if the repository had a working tree that is not the run's.
	shared bool
}

func (s *Baseline) takeSnapshot(r Repository) *snapshot {
	own, others := s.worktrees(r)
	all, err := listRefFiles(r, slices.Concat(own, others), snapshotFiles)
	before := &snapshot{Repository: r, content: map[refFile]string{}, partial: err != nil, shared: len(others) > 0}
	files := reader{room: s.bounds.bytes}
	for _, f := range all {
		if content, ok := files.readRefFile(f); ok {
			before.content[f] = content
		} else {
			before.partial = true
		}
	}
	return before
}

// worktrees returns the git folders of the working trees that hold or lie in the run's folder, or whose HEAD the
// run has moved, and of the others.
func (s *Baseline) worktrees(r Repository) (own, others []string) {
	for _, tree := range r.worktrees() {
		isInside := tree.Worktree != "" && paths.Within(tree.Worktree, s.dir)
		isMoved := s.wrote(filepath.Join(tree.GitDir, head+".lock")) || s.wrote(filepath.Join(tree.GitDir, TableList))
		if tree == r || isInside || isMoved {
			own = append(own, tree.GitDir)
		} else {
			others = append(others, tree.GitDir)
		}
	}
	return own, others
}

// headLogs returns the two files that may have the log of a working tree's HEAD.
func headLogs(gitDir string) []refFile {
	return []refFile{
		{filepath.Join(gitDir, "logs", head), reflog, head},
		{filepath.Join(gitDir, TableList), reftableList, head},
	}
}

// listRefFiles returns the files, those that matter most first, from at most limit names in
// folders of refs. Stashes, notes and tools' private refs are no part of the project's history.
func listRefFiles(r Repository, worktrees []string, limit int) ([]refFile, error) {
	all := []refFile{{file: filepath.Join(r.CommonDir, PackedRefs), format: packedRefs}}
	if !slices.Contains(worktrees, r.CommonDir) {
		all = append(all, refFile{file: filepath.Join(r.CommonDir, TableList), format: reftableList})
	}
	for _, folder := range worktrees {
		all = append(append(all, headLogs(folder)...), refFile{filepath.Join(folder, head), looseRef, head})
	}
	var folders []refFile
	for _, ref := range []string{branches, tags, remotes} {
		folders = append(folders,
			refFile{filepath.Join(r.CommonDir, ref), looseRef, ref},
			refFile{filepath.Join(r.CommonDir, "logs", ref), reflog, ref})
	}
	for room := limit; len(folders) > 0; folders = folders[1:] {
		entries, err := readFolder(folders[0].file, room+1)
		if err != nil {
			return all, err
		}
		for _, entry := range entries {
			room--
			if room < 0 {
				return all, fmt.Errorf("%s has more than %d files of refs and reflogs", r.CommonDir, limit)
			}
			found := folders[0]
			found.file = filepath.Join(found.file, entry.Name())
			if entry.IsDir() {
				folders = append(folders, found)
			} else if filepath.Ext(found.file) != ".lock" {
				all = append(all, found)
			}
		}
	}
	return all, nil
}
