// Package registry lists the clients that roguard knows. Whatever depends on the client is derived from this
// list: protected names, writable state, temporary names, environment variables, transcripts and hooks.
package registry

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/client/codex"
	"github.com/roguard/roguard/internal/client/gemini"
)

var clients = []*client.Client{
	&claude.Client,
	&codex.Client,
	&gemini.Client,
}

// All returns every client. Neither the list nor a client may be changed.
func All() []*client.Client { return slices.Clip(clients) }

// Find returns the first client that fits, or nil.
func Find(fits func(*client.Client) bool) *client.Client {
	if at := slices.IndexFunc(clients, fits); at >= 0 {
		return clients[at]
	}
	return nil
}

// Named returns the client with this Name, or nil.
func Named(name string) *client.Client {
	return Find(func(c *client.Client) bool { return c.Name == name })
}

// StartedBy returns the client that a process with these arguments is, or nil.
func StartedBy(argv []string) *client.Client {
	return Find(func(c *client.Client) bool { return c.Starts(argv) })
}

// Collect joins one list from each client.
func Collect[T any](of func(*client.Client) []T) (all []T) {
	for _, c := range clients {
		all = append(all, of(c)...)
	}
	return all
}
