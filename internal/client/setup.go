package client

import (
	"fmt"
	"slices"
)

// A Snapshot is a client's settings at one moment.
type Snapshot struct {
	Files []File
	// HookScripts are the absolute paths of the programs that its hooks, status line and the like run.
	HookScripts []string
	// TrustAdvice is set if the client, on a terminal, would ask whether the user trusts the folder.
	// It says how to avoid that.
	TrustAdvice string
}

// A File is something for the run to store.
type File struct {
	Name    string
	Content []byte
}

// A Setup is what a client's settings come to.
type Setup struct {
	// Controls has every hook, also those that cannot block anything.
	Controls []Control
	Servers  []Server
	// Warnings are about settings that protect nothing, or cannot be read.
	Warnings []string
}

// Warn adds a warning, unless it is there already.
func (s *Setup) Warn(warning string) {
	if !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// WarnUseless warns of a control that protects nothing, and says how to mend it.
func (s *Setup) WarnUseless(text, origin, fix string) {
	s.Warn(fmt.Sprintf("%s in %s protects nothing: %s", text, origin, fix))
}

// A Server is an MCP server that the client starts.
type Server struct {
	Name string
	Argv []string
}
