package custody

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// takenFolder is in the run's. It has the copies that are known to be the run's own, until they are stored.
const takenFolder = "custody"

var errFull = errors.New("the transcripts are too large")

// A store makes the copies' files.
type store struct {
	// folder is the run's.
	folder string
	// room is how many more bytes the copies may have.
	room int64
}

func (s *store) unnamed() (*os.File, error) {
	file, err := os.CreateTemp(s.folder, "."+takenFolder)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// named returns a file with the content of another, which outlasts this process if it is killed.
func (s *store) named(name string, content *os.File) (*os.File, error) {
	folder := filepath.Join(s.folder, takenFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(file, whole(content)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *store) clear() {
	_ = os.RemoveAll(filepath.Join(s.folder, takenFolder)) // What stays is only a second copy.
}

// whole reads a file without moving its offset.
func whole(file *os.File) io.Reader { return io.NewSectionReader(file, 0, maxBytes) }
