package client

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A Conversation is a transcript and those of its subagents.
type Conversation struct {
	Dir string
	// Files are relative to Dir. The first is the main one.
	Files []string
}

// A file's time comes from a coarser clock than ours.
const clockSlack = 20 * time.Millisecond

// WrittenSince reports whether there is a file at path that may have been written to since then.
func WrittenSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.ModTime().Before(since.Add(-clockSlack))
}

// UseRegular opens only a regular file for use. The agent can write the folder of its transcripts, and roguard is
// outside the guard: a link there might lead to what the agent may not read, and a pipe would never end.
func UseRegular(dir, name string, use func(name string, file *os.File) error) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fmt.Errorf("%s is not a regular file", name))
	}
	return use(name, file)
}

// Drafts is an optional part of Transcripts, for a client that takes rows out of its own transcript.
type Drafts interface {
	// IsDraft reports whether a row is one that the client may take back.
	IsDraft(row []byte) bool
}

// Lists is due before Transcripts lists a folder, which need not exist.
func (l Launch) Lists(folder string) {
	if l.OnList != nil {
		l.OnList(folder)
	}
}
