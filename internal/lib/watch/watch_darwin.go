package watch

import (
	"errors"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A Watcher cannot be had here: macFUSE has no safe way to act on what it would tell.
type Watcher struct{}

// New always fails.
func New(int) (*Watcher, error) { return nil, errors.ErrUnsupported }

// Supports always fails.
func Supports(realfs.Folder) error { return errors.ErrUnsupported }

// Add always fails.
func (*Watcher) Add(realfs.Folder) (ID, error) { return 0, errors.ErrUnsupported }

// Room is none.
func (*Watcher) Room() int { return 0 }

// Wait has nothing to wait for.
func (*Watcher) Wait() bool { return false }

// Read always fails.
func (*Watcher) Read() ([]Event, error) { return nil, errors.ErrUnsupported }

// Remove has nothing to do.
func (*Watcher) Remove(ID) {}

// Interrupt has nothing to do.
func (*Watcher) Interrupt() {}

// Close has nothing to do.
func (*Watcher) Close() {}
