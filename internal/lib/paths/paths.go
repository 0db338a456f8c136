// Package paths holds the path helpers that path/filepath lacks.
package paths

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether the clean path is dir or lies below it. Both are
// relative, or both absolute.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is Within one of the folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Passes reports whether any part of a path is one of the names.
func Passes(path string, names ...string) bool {
	for part := range strings.SplitSeq(path, "/") {
		if slices.Contains(names, part) {
			return true
		}
	}
	return false
}

// Relative returns the absolute path as seen from dir, if it is within dir.
func Relative(path, dir string) (string, bool) {
	if !Within(path, dir) {
		return "", false
	}
	if path == dir {
		return ".", true
	}
	return strings.TrimPrefix(path[len(dir):], "/"), true
}

// Outermost returns, sorted and each once, those of the clean paths that lie below no other.
func Outermost(all []string) (outer []string) {
	sorted := slices.Compact(slices.Sorted(slices.Values(all)))
	for _, path := range sorted {
		isInside := false
		for dir := path; !isInside && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			_, isInside = slices.BinarySearch(sorted, filepath.Dir(dir))
		}
		if !isInside {
			outer = append(outer, path)
		}
	}
	return outer
}

// Absolute returns the clean path that file stands for when working in dir.
func Absolute(dir, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(dir, file)
}

// Resolve makes path absolute and follows its symbolic links. Its end need not exist yet.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// A start resolves a thousand names, and this spares each a look at every folder above it.
	if HasNoLink(path) {
		return path, nil
	}
	var resolved string
	if _, err = os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		resolved, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		return asOnDisk(resolved), nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := Resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// ResolveEach is Resolve for several paths. It leaves out those that are empty, or that cannot be resolved.
func ResolveEach(all ...string) (resolved []string) {
	for _, path := range all {
		if target, err := Resolve(path); err == nil && path != "" {
			resolved = append(resolved, target)
		}
	}
	return resolved
}

// Split is path.Dir and path.Base for a clean, relative path, which it spares another cleaning.
func Split(name string) (dir, base string) {
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		return name[:slash], name[slash+1:]
	}
	return ".", name
}

// Dir is path.Dir for a clean path. path.Dir reads all of it, which is too slow for each step up a deep tree.
func Dir(name string) string {
	dir, _ := Split(name)
	return cmp.Or(dir, "/")
}

// Upward yields a clean path and then each folder above it, but never the top, which is "." or "/".
func Upward(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := name; name != "." && name != "/" && yield(name); {
			name = Dir(name)
		}
	}
}

// SQLiteDatabase returns the database that path would belong to. The side files
// hold committed data, so they share its fate. A database can have any name.
func SQLiteDatabase(path string) (string, bool) {
	for _, suffix := range [...]string{"-journal", "-wal", "-shm"} {
		if database, ok := strings.CutSuffix(path, suffix); ok && database != "" && !strings.HasSuffix(database, "/") {
			return database, true
		}
	}
	return "", false
}
