package changes

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// Open returns the content of a pinned file, or a symbolic link's target.
func Open(pin realfs.File) (io.ReadCloser, error) {
	switch stat, err := pin.Stat(); {
	case err != nil:
		return nil, err
	case stat.Type() == unix.S_IFLNK:
		target, err := pin.Readlink()
		return io.NopCloser(bytes.NewReader(target)), err
	case !stat.IsRegular():
		return nil, errors.ErrUnsupported
	}
	file, err := Peek(pin)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(file), ""), nil
}

// Peek opens a pinned regular file to read it. The access time moves only if it is another user's.
func Peek(pin realfs.File) (realfs.File, error) {
	file, err := pin.Peek()
	if errors.Is(err, fs.ErrPermission) {
		return pin.Reopen(unix.O_RDONLY | unix.O_NONBLOCK)
	}
	return file, err
}

// OpenAt is Open for a path.
func OpenAt(tree *realfs.Tree, name string) (io.ReadCloser, error) {
	pin, err := tree.Pin(name)
	if err != nil {
		return nil, err
	}
	defer pin.Close()
	return Open(pin)
}

// whileReadable runs read, and if the mode of one of our own files forbids that, runs it
// again with the mode lifted for the moment. That moves the file's ctime.
func whileReadable(pin realfs.File, read func() error) error {
	err := read()
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	stat, statErr := pin.Stat()
	mode := uint32(stat.Mode) & 0o7777
	if statErr != nil || mode&unix.S_IRUSR != 0 || pin.Chmod(mode|unix.S_IRUSR) != nil {
		return err
	}
	return errors.Join(read(), pin.Chmod(mode))
}

// Hash returns what a path's Content would be now, or "" if it cannot be read.
func Hash(tree *realfs.Tree, name string) string {
	content, err := OpenAt(tree, name)
	if err != nil {
		return ""
	}
	defer content.Close() //nolint:errcheck // only read
	hash, _ := hashOf(content)
	return hash
}

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func hashOf(content io.Reader) (string, error) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	hash := sha256.New()
	// The wrapper hides a file's WriteTo, which would allocate a buffer of its own.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{content}, buf[:]); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func hashOfBytes(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// sameBytes reports whether two files both start with the same size bytes. It stops at the first difference.
func sameBytes(a *realfs.Tree, inA string, b *realfs.Tree, inB string, size int64) bool {
	first, err := OpenAt(a, inA)
	if err != nil {
		return false
	}
	defer first.Close() //nolint:errcheck // only read
	second, err := OpenAt(b, inB)
	if err != nil {
		return false
	}
	defer second.Close() //nolint:errcheck // only read
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	const half = int64(len(buffer{}) / 2)
	for ; size > 0; size -= half {
		x, y := buf[:min(size, half)], buf[half:][:min(size, half)]
		_, errX := io.ReadFull(first, x)
		_, errY := io.ReadFull(second, y)
		if errX != nil || errY != nil || !bytes.Equal(x, y) {
			return false
		}
	}
	return true
}
