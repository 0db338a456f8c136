package client

import (
	"path"
	"slices"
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
	name := path.Base(argv[0])
	script := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return isClient(argv[0]) || (name == "node" || name == "bun") && script >= 0 && isClient(argv[1+script])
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
