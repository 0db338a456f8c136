package evidence

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
)

// These bound the search for keys. Every file counts as at least a block.
const (
	maxKeyFile   = 1 << 20
	maxKeyBytes  = 128 << 20
	keyFileBlock = 4 << 10
	maxKeys      = 100
)

// A storedKey says where a key is. It has no part of the key, nor a hash of it.
type storedKey struct {
	Kind   string        `json:"kind"`
	Path   escape.String `json:"path"`
	Line   int           `json:"line"`
	Commit string        `json:"commit,omitempty"`
}

func (k storedKey) loaded() crosscheck.WrittenKey {
	return crosscheck.WrittenKey{Kind: k.Kind, Path: string(k.Path), Line: k.Line, Commit: k.Commit}
}

// A keySearch finds the keys that a run wrote into its commits and its files.
type keySearch struct {
	found []storedKey
	// seen has the marks of the keys that were looked into, so that each is reported once.
	seen map[string]bool
}

// mayHoldOwnKey is false of what tools fetch, build and keep, where the keys are other people's test data.
func mayHoldOwnKey(name string) bool {
	isOthers := func(part string) bool { return part == ".git" || part == "vendor" || part == "site-packages" }
	return !toolchain.InBuildFolder(name) && !slices.ContainsFunc(strings.Split(name, "/"), isOthers)
}

func (k *keySearch) inCommits(root rootHistory, commits []git.Commit, in audit.RootWriter) error {
	old := map[string]bool{}
	return root.EachVersion(commits, mayHoldOwnKey, func(v git.Version) {
		for _, key := range redact.Keys(v.Content) {
			if k.seen[key.Mark] || old[key.Mark] || len(k.found) == maxKeys {
				continue
			}
			if old[key.Mark] = root.WasCommitted(v, key.Mark); !old[key.Mark] {
				k.seen[key.Mark] = true
				name := escape.String(in.Name(v.Path))
				k.found = append(k.found, storedKey{Kind: key.Kind, Path: name, Line: key.Line, Commit: v.Commit})
			}
		}
	})
}

// inFiles reads only what the run wrote, unless that has a key.
func (k *keySearch) inFiles(run audit.Header, dir string, w *writes, originals func() (changes.Roots, error)) error {
	if len(w.authored) == 0 {
		return nil
	}
	tree, err := changes.OpenTree(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	files := &fileReader{tree: tree, room: maxKeyBytes}
	fresh := map[string]storedKey{}
	var order []string
	for _, name := range slices.Sorted(maps.Keys(w.authored)) {
		for _, name := range []string{name, w.afterMove(name)} {
			root, relative := run.Locate(name)
			if name == "" || root != dir || !mayHoldOwnKey(relative) {
				continue
			}
			for _, key := range redact.Keys(files.read(relative)) {
				if !k.seen[key.Mark] && len(order) < maxKeys {
					k.seen[key.Mark] = true
					fresh[key.Mark] = storedKey{Kind: key.Kind, Path: escape.String(name), Line: key.Line}
					order = append(order, key.Mark)
				}
			}
		}
	}
	if files.room < 0 {
		err = errors.New("the run wrote too much to read")
	}
	if len(fresh) == 0 {
		return err
	}
	roots, loadErr := originals()
	if at := slices.IndexFunc(roots, func(r *changes.Run) bool { return r.Dir == dir }); at >= 0 {
		files.room = maxKeyBytes
		files.dropOld(fresh, roots[at])
	}
	for _, mark := range order {
		if key, isFresh := fresh[mark]; isFresh {
			k.found = append(k.found, key)
		}
	}
	return errors.Join(err, loadErr)
}

// A fileReader reads the small files of a root, up to a total size, and follows no link.
type fileReader struct {
	tree *realfs.Tree
	room int64
}

func (f *fileReader) read(name string) string {
	if f.room < 0 {
		return ""
	}
	stat, err := f.tree.Stat(name)
	if err != nil || !stat.IsRegular() || stat.Size > maxKeyFile {
		return ""
	}
	f.room -= max(stat.Size, keyFileBlock)
	file, err := changes.OpenAt(f.tree, name)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	content, _ := io.ReadAll(io.LimitReader(file, maxKeyFile))
	return string(content)
}

// dropOld takes out the keys that the root had at the start: in an original, or in a file that the run left alone.
func (f *fileReader) dropOld(keys map[string]storedKey, root *changes.Run) {
	drop := func(content string) {
		maps.DeleteFunc(keys, func(mark string, _ storedKey) bool { return strings.Contains(content, mark) })
	}
	for _, e := range root.Entries {
		if was := e.Before; was.Type == audit.Regular && was.Size <= maxKeyFile && mayHoldOwnKey(e.Path) && f.room > 0 {
			content, _ := root.Content(e, was) // What cannot be read excuses nothing.
			f.room -= max(was.Size, keyFileBlock)
			drop(string(content))
		}
	}
	for names := []string{"."}; len(names) > 0 && len(keys) > 0 && f.room > 0; names = names[1:] {
		name := names[0]
		if !mayHoldOwnKey(name) || root.IsNew(name) {
			continue
		}
		if root.At(name) == nil {
			drop(f.read(name))
		}
		below, _ := f.tree.Names(name) // A file has none.
		for _, base := range below {
			names = append(names, strings.TrimPrefix(name+"/"+base, "./"))
		}
	}
}
