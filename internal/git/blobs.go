package git

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// These bound the content that is read for one question.
const (
	maxBlob      = 1 << 20
	maxBlobBytes = 64 << 20
)

// blobs returns content by id. It leaves out each blob that is too large, and reports whether the rest fitted.
func (g *Database) blobs(ids []string) (content map[string]string, fitted bool, err error) {
	ids = slices.DeleteFunc(sorted(setOf(ids)), func(id string) bool { return !IsID(id) })
	if len(ids) == 0 {
		return nil, true, nil
	}
	out, err := g.run(joinLines(ids), "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return nil, false, err
	}
	var wanted []string
	room := maxBlobBytes
	for line := range strings.Lines(out) {
		if id, size, isBlob := blobHeader(line); isBlob && size <= maxBlob {
			if room -= size; room >= 0 {
				wanted = append(wanted, id)
			}
		}
	}
	out, err = g.run(joinLines(wanted), "cat-file", "--batch", "--buffer")
	content = map[string]string{}
	for {
		line, rest, _ := strings.Cut(out, "\n")
		id, size, isBlob := blobHeader(line)
		if !isBlob || size >= len(rest) {
			return content, room >= 0, err
		}
		content[id], out = rest[:size], rest[size+len("\n"):]
	}
}

func blobHeader(line string) (id string, size int, isBlob bool) {
	id, digits, isBlob := strings.Cut(strings.TrimSpace(line), " blob ")
	size, err := strconv.Atoi(digits)
	return id, size, isBlob && err == nil && size >= 0
}

// A Version is a file as a commit wrote it.
type Version struct {
	// Path is relative to the folder.
	Commit, Path, Content string

	database *Database
}

// EachVersion visits the small files that the commits wrote, oldest first, if their paths are wanted.
func (s *Baseline) EachVersion(commits []Commit, wanted func(path string) bool, visit func(Version)) error {
	r, found := Find(s.dir)
	if len(commits) == 0 || !found {
		return nil
	}
	g, err := newDatabase(r, s.bounds, nil)
	if err != nil {
		return err
	}
	defer g.Close()
	var ids, blobIDs []string
	for _, c := range commits {
		ids = append(ids, c.ID)
	}
	changes, changesErr := g.changes(ids)
	var versions []Version
	for _, c := range commits {
		for _, change := range changes[c.ID] {
			name, inside := paths.Relative(filepath.Join(r.Worktree, change.path), s.dir)
			if inside && IsID(change.to) && wanted(name) {
				versions = append(versions, Version{Commit: c.ID, Path: name, database: g})
				blobIDs = append(blobIDs, change.to)
			}
		}
	}
	content, fitted, err := g.blobs(blobIDs)
	if err == nil && !fitted {
		err = errors.New("the commits hold too much to read")
	}
	for i, v := range versions {
		v.Content = content[blobIDs[i]]
		visit(v)
	}
	return errors.Join(changesErr, err)
}

// WasCommitted reports whether a line's text is in any file of the commit's parent, or of where HEAD was at the start,
// which an amend or a rebase carries over. It may be called only during the visit.
func (s *Baseline) WasCommitted(v Version, text string) bool {
	earlier := []string{v.Commit + "^"}
	if s.before != nil {
		log := refFile{filepath.Join(s.before.GitDir, "logs", head), reflog, head}
		for e := range log.updates(s.before.content[log]) {
			earlier = append(earlier[:1], e.id)
		}
	}
	return slices.ContainsFunc(earlier, func(commit string) bool {
		// On standard input the text is kept from the list of processes.
		_, err := v.database.run(text+"\n", "grep", "--quiet", "--fixed-strings", "-f", "-", commit, "--")
		return err == nil
	})
}
