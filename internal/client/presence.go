package client

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/shell"
)

// A Presence is what a run finds of one client as it begins.
type Presence struct {
	State
	// InUse says that the command may be this client, or start it. No other's state may be written.
	InUse bool
	// Programs are the files and folders that it is installed as, with symbolic links resolved.
	Programs []string
	// OwnMemory are the folders in State.Folder, among those that Memory names, that are about the run's project.
	OwnMemory []string
	// HookCommands are the user's hooks, status line and the like.
	HookCommands []HookCommand
	Servers      []ServerNeeds
	// Links has the resolved targets of the user's symbolic links directly in State.Folder, by their names.
	// Each counts as that part of the state.
	Links map[string]string
}

// HasOwnRules reports whether a name in the state folder is a setting or a login, whose links are followed anyway.
func (c *Client) HasOwnRules(name string) bool {
	begins := func(private string) bool { return strings.HasPrefix(name, private) }
	return slices.Contains(c.Settings, name) || slices.Contains(c.Settings, name+"/") ||
		c.ProfileSuffix != "" && strings.HasSuffix(name, c.ProfileSuffix) ||
		slices.ContainsFunc(slices.Concat(c.Logins, c.Private), begins)
}

var interpreter = regexp.MustCompile(`^(node(js)?|bun|deno|(ba|da|z)?sh|busybox|python[\d.]*)$`)

// ProgramOf returns the file that a process runs: its script if exe is an interpreter, and otherwise exe.
// A process can forge its arguments, but not exe.
func ProgramOf(exe string, argv []string) string {
	exe = strings.TrimSuffix(exe, " (deleted)") // A client may have been upgraded meanwhile.
	if !interpreter.MatchString(path.Base(exe)) {
		return exe
	}
	if _, isInline := shell.Script(argv); isInline || len(argv) == 0 {
		return ""
	}
	if at := slices.IndexFunc(argv[1:], func(arg string) bool { return arg != "" && arg[0] != '-' }); at >= 0 {
		return argv[1+at]
	}
	return argv[0] // A script's title takes the place of all its arguments.
}

// IsProgram reports whether a result of ProgramOf has the client's own name.
func (c *Client) IsProgram(program string) bool {
	return c.Starts([]string{program}) || strings.Contains(program, "/"+c.Program+"/versions/")
}

// Resembles reports whether a result of ProgramOf may be the client under another name, as in a release for one
// platform or in a kit for developers. It may as well be something that only starts the client.
func (c *Client) Resembles(program string) bool {
	return strings.Contains(path.Base(program), c.Program) ||
		c.Package != "" && strings.Contains(program, path.Dir(c.Package)+"/"+c.Program)
}
