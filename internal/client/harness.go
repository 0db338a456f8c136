// Package client is the one model of an agent client that the cross-check
// knows: its calls, its refusals and its controls. Each client's files and
// quirks live in a package below this one.
package client

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// A Format is a way of writing transcripts.
type Format interface {
	// Name is the format's folder within a run's, such as "claude".
	Name() string
	// Read parses one transcript. It returns ErrNotTranscript if the format is another.
	Read(io.Reader) (*Transcript, error)
}

// ErrNotTranscript is the error for a file in another format.
var ErrNotTranscript = errors.New("not a transcript")

// A Harness is an agent client. State, Snapshot and Conversations look at the
// machine around a run. The rest works from what the run stored, on any machine.
type Harness interface {
	Format
	State(Launch) State
	// Snapshot reads the settings that a client launched like this would use.
	Snapshot(Launch) Snapshot
	// Conversations lists those that were written to since the given time and may have
	// been held in the launch's folder, below it or above it. They may be anyone's.
	Conversations(launch Launch, since time.Time) []Conversation

	// Setup interprets the files of a Snapshot, which may be none.
	Setup(settings []File) Setup
	// ShellCommand returns the tool call's command, if argv is a shell that the client started for one.
	ShellCommand(argv []string) (string, bool)
	// Keeps reports whether name, relative to the project, is one that the client
	// or its sandbox writes of its own accord. It never covers source or settings.
	Keeps(name string) bool

	Dialect() Dialect
	// Wire has the client that the launch starts call roguard's own hook. It never switches off a check of trust.
	Wire(Launch, OwnHook) Wiring
}

// A Snapshot is a client's settings at one moment.
type Snapshot struct {
	Files []File
	// HookScripts are the absolute paths of the programs that its hooks, status line and the like run.
	HookScripts []string
	// TrustAdvice is set if the client, on a terminal, would ask whether the user trusts the folder. It says how to avoid that.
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

// A Conversation is a transcript and those of its subagents.
type Conversation struct {
	// Files are relative to Dir. The first is the main one.
	Dir   string
	Files []string
}
