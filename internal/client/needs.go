package client

import (
	"slices"
	"strings"
)

// Needs is what a client, as it is set up, must have of the user's credentials besides its Logins and its Keys.
// A project's settings have no say in it.
type Needs struct {
	// Stores are named as in package credential. Variables may be any.
	Stores, Variables []string
	// Logins are further files, by absolute path, in which it keeps a key.
	Logins []string
}

// IsOn reports whether a variable's value switches something on.
func IsOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// Needy is the part of a client's Controls that reads its Needs from its settings.
type Needy interface {
	Needs(Launch) Needs
}

// Needs is empty for a client whose Controls are not Needy.
func (c *Client) Needs(launch Launch) Needs {
	if needy, ok := c.Controls.(Needy); ok {
		return needy.Needs(launch)
	}
	return Needs{}
}
