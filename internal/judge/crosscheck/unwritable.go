package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// unwritable returns the files in no root that a file tool found read-only. No log has those tries.
func (c *Checker) unwritable() (files []string) {
	for _, cr := range c.clients {
		for _, call := range cr.calls {
			if call.Action != client.WriteFile || !call.Failed || !call.ReadOnly || call.Start.Before(c.since) {
				continue
			}
			for _, file := range call.Paths {
				opens := func(writable string) bool { return paths.Within(file, writable) }
				if !c.roots.guards(file) && !slices.ContainsFunc(c.roots.Outside, opens) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}
