package client

import (
	"os"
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
