package git

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/roguard/roguard/internal/lib/paths"
)

// maxFileSize leaves room for an index of some millions of paths.
const maxFileSize = 512 << 20

var (
	errNotPlain = errors.New("not a plain file")
	errTooLarge = errors.New("too large")
)

// openPlain opens a plain file and nothing else: a pipe would hang, and a device may act on being opened.
func openPlain(name string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotPlain}
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	// The name may have been given to another file meanwhile.
	info, err = file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotPlain}
	}
	return file, info, nil
}

// readPlain reads a plain file of at most limit bytes.
func readPlain(name string, limit int) ([]byte, error) {
	file, info, err := openPlain(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > int64(limit) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errTooLarge}
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// readOrEmpty returns nothing for a file that readPlain refuses.
func readOrEmpty(name string) []byte {
	data, _ := readPlain(name, maxFileSize)
	return data
}

// readFolder returns at most limit entries, and none for a folder that is absent.
func readFolder(name string, limit int) ([]fs.DirEntry, error) {
	folder, err := os.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if isAbsent(err) {
		return nil, nil
	}
	if err != nil {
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
	data, err := readPlain(file, r.room)
	if err != nil && !isAbsent(err) {
		r.err = cmp.Or(r.err, err)
		return "", false
	}
	r.room -= len(data)
	return string(data), true
}

func foldersIn(parent string) (folders []string) {
	if info, err := os.Lstat(parent); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(parent) // what this user cannot read, this user's git cannot either
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders
}

// resolve returns where name leads from dir, or "" if nowhere.
func resolve(dir, name string) string {
	if dir == "" {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(paths.Absolute(dir, name))
	return resolved
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func readLine(name string) string { return strings.TrimRight(string(readOrEmpty(name)), "\r\n") }
