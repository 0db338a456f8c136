// Package recordtest records runs on real temporary folders, for tests that need no mount.
// It stands in for the gate: each change is saved, logged and carried out, in that order.
package recordtest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// A Run is one that is being recorded. The embedded Root is its first.
type Run struct {
	*Root
	Roots []*Root
	// Scan is logged by Seal.
	Scan  audit.Scan
	log   *audit.Writer
	store *changes.Store
}

// A Root makes changes in one guarded folder. Its methods take paths relative to Dir.
type Root struct {
	Dir     string
	t       *testing.T
	log     audit.RootWriter
	journal *changes.Journal
}

// Alone is the tracker of a tree that nobody else changes.
type Alone struct{}

// Expect does nothing.
func (Alone) Expect(string) {}

// TakeEdited is false.
func (Alone) TakeEdited(*realfs.Stat) bool { return false }

// ChangedOutside is false.
func (Alone) ChangedOutside(string) bool { return false }

// Start begins a run that guards dir and any further roots, in a store of its own.
func Start(t *testing.T, dir string, further ...string) *Run {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	var options policy.Options
	for _, root := range further {
		options.Roots = append(options.Roots, policy.Root{Path: root, Scanned: true})
	}
	return StartWith(t, dir, options)
}

// StartWith begins a run in the store that the environment names. Everything may be written.
func StartWith(t *testing.T, dir string, options policy.Options) *Run {
	t.Helper()
	options.NoProtect = true
	options.Allow = []string{"."}
	for _, root := range options.Roots {
		options.Allow = append(options.Allow, root.Path)
	}
	rules, err := policy.Load(dir, options)
	require.NoError(t, err)
	header := audit.Header{Dir: dir, Home: rules.Home(), Roots: rules.Roots(), Rules: rules.Rules()}
	log, err := audit.Create("", header)
	require.NoError(t, err)
	store, err := changes.OpenStore(log.Folder())
	require.NoError(t, err)

	run := &Run{log: log, store: store}
	authority := policy.NewAuthority(rules, log)
	for i, root := range rules.Roots() {
		in, _ := log.In(root.Path)
		journal, err := changes.Start(authority.Scope(i, nil), in, store, Alone{})
		require.NoError(t, err)
		run.Roots = append(run.Roots, &Root{Dir: root.Path, t: t, log: in, journal: journal})
	}
	run.Root = run.Roots[0]
	return run
}

// Folder returns the run's folder.
func (r *Run) Folder() string { return r.log.Folder() }

// Seal ends the run cleanly.
func (r *Run) Seal() {
	for _, root := range r.Roots {
		root.journal.Finish()
	}
	require.NoError(r.t, r.log.Scanned(r.Scan))
	_, err := r.log.Seal(nil)
	require.NoError(r.t, err)
	r.close()
}

// Crash ends the run with no record of its end.
func (r *Run) Crash() {
	require.NoError(r.t, r.log.Close())
	r.close()
}

func (r *Run) close() {
	for _, root := range r.Roots {
		root.journal.Close()
	}
	r.store.Close()
}

// Load reads back what the run changed in this root.
func (r *Root) Load() *changes.Run {
	all, err := changes.Load(r.log.Folder())
	require.NoError(r.t, err)
	r.t.Cleanup(all.Close)
	return all[slices.IndexFunc(all, func(run *changes.Run) bool { return run.Dir == r.Dir })]
}

// Write makes a file, or overwrites one in place.
func (r *Root) Write(name, content string) {
	write := func() error { return os.WriteFile(r.at(name), []byte(content), 0o644) }
	if r.lstat(name) == nil {
		r.change(audit.Event{Op: audit.OpCreate, Path: name}, nil, write)
	} else {
		r.edit(audit.Event{Op: audit.OpWrite, Path: name}, 0, write)
	}
}

// Append adds to the end of a file.
func (r *Root) Append(name, content string) {
	r.edit(audit.Event{Op: audit.OpWrite, Path: name}, changes.AtEnd, func() error {
		file, err := os.OpenFile(r.at(name), os.O_WRONLY|os.O_APPEND, 0)
		require.NoError(r.t, err)
		defer file.Close()
		_, err = file.WriteString(content)
		return err
	})
}

// Chmod sets a mode.
func (r *Root) Chmod(name string, mode fs.FileMode) {
	e := audit.Event{Op: audit.OpSetattr, Path: name, Detail: audit.DetailMode}
	r.edit(e, changes.AtEnd, func() error { return os.Chmod(r.at(name), mode) })
}

// Mkdir makes a folder.
func (r *Root) Mkdir(name string) {
	e := audit.Event{Op: audit.OpMkdir, Path: name, Folder: true}
	r.change(e, nil, func() error { return os.Mkdir(r.at(name), 0o755) })
}

// Symlink makes a symbolic link.
func (r *Root) Symlink(name, target string) {
	e := audit.Event{Op: audit.OpSymlink, Path: name, LinkTarget: target}
	r.change(e, nil, func() error { return os.Symlink(target, r.at(name)) })
}

// Rename moves a file or folder, and replaces a file that has the new name.
func (r *Root) Rename(from, to string) {
	e := audit.Event{Op: audit.OpRename, Path: from, To: to, Folder: r.lstat(from).IsDir()}
	e.Replaces = r.lstat(to) != nil
	r.change(e, nil, func() error { return os.Rename(r.at(from), r.at(to)) })
}

// Remove removes a name, and first all that is beneath it.
func (r *Root) Remove(name string) {
	e := audit.Event{Op: audit.OpRemove, Path: name, Folder: r.lstat(name).IsDir()}
	if e.Folder {
		entries, err := os.ReadDir(r.at(name))
		require.NoError(r.t, err)
		for _, entry := range entries {
			r.Remove(name + "/" + entry.Name())
		}
	}
	r.change(e, nil, func() error { return os.Remove(r.at(name)) })
}

// Sh runs a script in a copy of the root, and then gives the root the same files and folders.
func (r *Root) Sh(script string) {
	scratch := Copy(r.t, r.Dir)
	Sh(r.t, scratch, script)
	old, wanted := Snapshot(r.t, r.Dir), Snapshot(r.t, scratch)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(old))) {
		if _, stays := wanted[name]; !stays {
			r.Remove(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		was, existed := old[name]
		added, grew := strings.CutPrefix(wanted[name].Content, was.Content)
		switch {
		case existed && grew && added == "":
		case existed && grew:
			r.Append(name, added)
		case wanted[name].Mode.IsDir():
			r.Mkdir(name)
		default:
			r.Write(name, wanted[name].Content)
		}
	}
}

func (r *Root) at(name string) string { return filepath.Join(r.Dir, name) }

// lstat returns nil if nothing has the name.
func (r *Root) lstat(name string) fs.FileInfo {
	info, _ := os.Lstat(r.at(name))
	return info
}

// edit is change for a request about a file, which holds for all of its hard links.
func (r *Root) edit(e audit.Event, offset int64, act func() error) {
	tree, err := realfs.Open(r.Dir)
	require.NoError(r.t, err)
	defer tree.Close()
	file, err := tree.Pin(e.Path)
	require.NoError(r.t, err)
	defer file.Close()
	stat, err := file.Stat()
	require.NoError(r.t, err)
	e.Folder = stat.IsFolder()
	for other := range tree.Walk(".") {
		if other.Path != e.Path && other.Stat.ID() == stat.ID() {
			e.Aliases = append(e.Aliases, other.Path)
		}
	}
	r.change(e, &changes.Edit{File: file, Offset: offset}, act)
}

func (r *Root) change(e audit.Event, edit *changes.Edit, act func() error) {
	e.Change = true
	e.Decision = audit.Allow
	change, refusal := r.journal.Before(nil, &e, edit)
	require.NoError(r.t, refusal)
	require.NoError(r.t, r.log.Record(&e))
	require.NoError(r.t, act())
	require.NoError(r.t, r.log.Result(e.Seq, nil))
	change.End(true)
}
