package control

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"
)

// A caller waits for longPoll, and after a pause asks again. While it waits macFUSE
// keeps the folder locked, which the work on the answer needs.
const (
	longPoll   = 2 * time.Millisecond
	retryDelay = 25 * time.Millisecond
)

func shortcutTo(folder string) (short string, release func(), err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return "", nil, err
	}
	short = "/tmp/roguard-" + rand.Text()
	return short, func() { _ = os.Remove(short) }, os.Symlink(folder, short)
}
