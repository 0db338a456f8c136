package client

import (
	"path"
	"strings"

	"github.com/roguard/roguard/internal/lib/shell"
)

// Starts reports whether a process with these arguments is the client, or the interpreter that runs it.
func (c *Client) Starts(argv []string) bool {
	isClient := func(arg string) bool {
		return strings.TrimSuffix(path.Base(arg), ".exe") == c.Program ||
			c.Package != "" && strings.Contains(arg, c.Package+"/")
	}
	if len(argv) == 0 || c.Program == "" {
		return false
	}
	if isClient(argv[0]) {
		return true
	}
	if interpreter := path.Base(argv[0]); interpreter == "node" || interpreter == "bun" {
		for _, arg := range argv[1:] {
			if !strings.HasPrefix(arg, "-") {
				return isClient(arg)
			}
		}
	}
	return false
}

// At returns where argv names the client, also behind a wrapper such as timeout or npx, or else -1.
func (c *Client) At(argv []string) int {
	inner := shell.Unwrap(argv)
	if len(inner) == 0 {
		return -1
	}
	skipped := len(argv) - len(inner)
	if c.Package != "" && (inner[0] == c.Package || strings.HasPrefix(inner[0], c.Package+"@")) {
		return skipped
	}
	for end := 1; end <= len(inner); end++ {
		if c.Starts(inner[:end]) {
			return skipped + end - 1
		}
	}
	return -1
}

// IsNamedBy reports whether an argument, at any place in a command, may stand for the client.
func (c *Client) IsNamedBy(arg string) bool {
	return path.Base(arg) == c.Program || c.Package != "" && strings.Contains(arg, c.Package)
}
