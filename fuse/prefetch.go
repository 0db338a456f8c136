package fuse

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/lib/echo"
	"github.com/roguard/roguard/internal/toolchain"
)

// The first git status asks about every tracked name, each in a round trip of its own. A listing answers for dozens
// at once. So while the command is starting up, the player lists the project's folders.
const (
	// With fewer names, those round trips take a few milliseconds in all.
	minPrefetched = 500
	// This bounds the time, and the memory on both sides.
	maxPrefetched = 50_000
)

// prefetch fails only if the run is ending.
func (fs *filesystem) prefetch(player *echo.Player, ending <-chan struct{}) error {
	bulk := append(toolchain.DependencyFolders(), ".git")
	isSource := func(folder string) bool {
		name := path.Base(folder)
		return name == "vendor" || !slices.Contains(bulk, name) // Of these, only vendor is often tracked.
	}
	folders, names := fs.tracker.Outline(ending, isSource, maxPrefetched)
	if names < minPrefetched {
		return nil
	}
	// Each folder takes a watch, and the command will need some too.
	var room int
	fs.nodes.with(func() { room = fs.nodes.watches.watcher.Room() / 2 })
	for _, folder := range folders[:min(len(folders), room)] {
		if err := player.List(folder); err != nil {
			return err
		}
	}
	return nil
}
