package git

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Database answers questions about the objects of one repository, and changes nothing in it.
type Database struct {
	scratch *scratch
	// overlay is a git folder of symbolic links, which borrows the repository's objects.
	overlay string
}

// OpenDatabase takes a git folder in the folder at root. It sees the repository as if that had
// the files of extra too, which maps names in the git folder to absolute paths.
func OpenDatabase(root, folder string, extra map[string]string) (*Database, error) {
	overlay, err := os.MkdirTemp("", "roguard-objects-")
	if err != nil {
		return nil, err
	}
	d := &Database{overlay: overlay}
	links := map[string]string{"config": filepath.Join(folder, "config"), "shallow": filepath.Join(folder, "shallow")}
	maps.Copy(links, extra)
	err = fillOverlay(overlay, folder, links)
	if err == nil {
		limits := defaultBounds
		limits.time = 10 * time.Minute // somebody has asked for this, and is waiting
		d.scratch, err = newScratch(Repository{Worktree: root, GitDir: overlay, CommonDir: overlay}, limits)
	}
	if err != nil {
		os.RemoveAll(overlay)
		return nil, err
	}
	return d, nil
}

func fillOverlay(overlay, folder string, links map[string]string) error {
	for name, target := range links {
		link := filepath.Join(overlay, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	info := filepath.Join(overlay, "objects", "info")
	// Git takes the escapes of C, of which these are all that a path needs.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(filepath.Join(folder, "objects"))
	alternates := []byte(`"` + quoted + "\"\n")
	return errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "alternates"), alternates, 0o600))
}

// Close removes the scratch folders.
func (d *Database) Close() {
	d.scratch.close()
	os.RemoveAll(d.overlay)
}

// Missing returns those of the ids that name no object.
func (d *Database) Missing(ids []string) ([]string, error) {
	return d.scratch.missing(ids)
}

// BlobID returns the id that git would give to content of the given size.
func (d *Database) BlobID(content io.Reader, size int64) (string, error) {
	return d.scratch.blobID(content, size)
}

// IsWhole reports whether every object is there, and sound, that tips lead to and known do not.
func (d *Database) IsWhole(tips, known []string) bool {
	_, err := d.scratch.run(revisions(tips, known), "rev-list", "--verify-objects", "--quiet", "--stdin")
	return err == nil
}

// SetShallow replaces the list of the commits whose parents were not fetched, which has an id on each line.
func (d *Database) SetShallow(list string) error { return d.scratch.write("shallow", list) }

// LacksAncestors is true of a commit that is there, while some of its history is not.
func (d *Database) LacksAncestors(id string) bool {
	if missing, err := d.Missing([]string{id}); err == nil && len(missing) > 0 {
		return false
	}
	_, err := d.scratch.run(joinLines([]string{id}), "rev-list", "--quiet", "--stdin")
	return err != nil
}

// Commits returns those that tips lead to and known do not, and of each whether no other of them leads to it.
func (d *Database) Commits(tips, known []string) (isHead map[string]bool, err error) {
	out, err := d.scratch.run(revisions(tips, known), "rev-list", "--parents", "--topo-order", "--stdin")
	isHead = idSet{}
	isParent := idSet{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		isHead[ids[0]] = !isParent[ids[0]]
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return isHead, err
}

// revisions is the input for a rev-list of what tips lead to and known do not.
func revisions(tips, known []string) string {
	all := slices.Clone(tips)
	for _, id := range known {
		all = append(all, "^"+id)
	}
	return joinLines(all)
}

// Staged lists what an index of a git folder holds, as `git ls-files --stage -v -z` does.
// That leaves out the files' times and inodes, which `git status` rewrites.
func (d *Database) Staged(folder string, index []byte) (string, error) {
	return d.scratch.runOnIndex(folder, index, "ls-files", "--stage", "-v", "-z")
}

// IsIndexWhole reports whether every object is there that an index names, the trees that it caches too.
func (d *Database) IsIndexWhole(folder string, index []byte) bool {
	_, err := d.scratch.runOnIndex(folder, index, "rev-list", "--objects", "--indexed-objects", "--quiet")
	return err == nil
}
