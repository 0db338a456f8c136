package git

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// maxFileSize leaves room for an index of some millions of paths.
const maxFileSize = 512 << 20

var (
	errNotPlain = errors.New("not a plain file")
	errTooLarge = errors.New("too large")
)

// Open opens a plain file and nothing else: a pipe would hang, and a device may act on being opened.
func Open(name string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotPlain}
	}
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	file := os.NewFile(uintptr(fd), name)
	// The name may have been given to another file meanwhile.
	if info, err = file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, nil, &fs.PathError{Op: "open", Path: name, Err: errNotPlain}
	}
	return file, info, nil
}

// ReadFile reads a plain file of at most limit bytes.
func ReadFile(name string, limit int) ([]byte, error) {
	file, info, err := Open(name)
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

// read returns nothing for a file that ReadFile refuses.
func read(name string) []byte {
	data, _ := ReadFile(name, maxFileSize)
	return data
}
