package tempname

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
)

// IsPlaceholder reports whether c makes a mount point for a client's sandbox.
// That goes by who asks: the user's own deny rules can make any name one.
func IsPlaceholder(c Creation) bool {
	if c.By == nil {
		return false
	}
	return program(c.By) == "bwrap" || slices.ContainsFunc(registry.All(), func(known *client.Client) bool {
		return known.MakesMountPoint != nil && known.MakesMountPoint(c.By.Exe, c.By.Argv, c.Path)
	})
}
