package control

import (
	"fmt"
	"os"
	"time"
)

// A caller waits for longPoll, unkillable, and after a pause asks again.
const (
	longPoll   = 200 * time.Millisecond
	retryDelay = time.Millisecond
)

func shortcutTo(folder string) (short string, release func(), err error) {
	dir, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), func() { _ = dir.Close() }, nil
}
