package audit

import (
	"os"
	"path/filepath"
	"syscall"
)

// markReplacement adds our seal line to a file that has taken the log's place.
// Unless it is a true copy, its chain then breaks for every later reader. A log
// that was rewritten in place gets the line anyway.
func (w *Writer) markReplacement(sealLine []byte) {
	ours, err := w.file.Stat()
	name := filepath.Join(w.folder.path, LogName)
	theirs, statErr := os.Stat(name)
	if err != nil || statErr != nil || os.SameFile(ours, theirs) || !theirs.Mode().IsRegular() {
		return
	}
	// The folder may be another run's by now.
	if idOf(w.folder.path) != w.header.ID {
		return
	}
	if file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = file.Write(sealLine) // If this fails, the seal that Seal returns still shows the difference.
		_ = file.Close()
	}
}
