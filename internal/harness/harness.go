// Package harness is the one model of an agent client that the cross-check
// knows: its calls, its refusals and its controls. Each client's files and
// quirks live in a package below this one.
package harness

import (
	"errors"
	"io"
	"time"
)

// A Harness is an agent client. Snapshot and Conversations look at the machine
// around a run. The rest works from what the run stored, on any machine.
type Harness interface {
	// Name is the client's folder within a run's, such as "claude".
	Name() string
	// Snapshot reads the settings that a client launched like this would use.
	Snapshot(Launch) Snapshot
	// Conversations lists the launch's likely transcripts, written since the given time.
	Conversations(launch Launch, since time.Time) []Conversation

	// Controls interprets the files of a Snapshot.
	Controls(settings []File) (controls []Control, warnings []string)
	// Read parses one transcript. It returns ErrNotTranscript if the format is not this client's.
	Read(io.Reader) (*Transcript, error)
	// ShellCommand returns the tool call's command, if argv is a shell that the client started for one.
	ShellCommand(argv []string) (string, bool)
}

// ErrNotTranscript is the error for a file in another format.
var ErrNotTranscript = errors.New("not a transcript")

// A Launch is how the guarded command was started. It need not be the client itself.
type Launch struct {
	Dir    string
	Argv   []string
	Getenv func(name string) string
}

// A Snapshot is a client's settings at one moment.
type Snapshot struct {
	Files []File
	// HookScripts are the absolute paths of the programs that its hooks run.
	HookScripts []string
}

// A File is something for the run to store.
type File struct {
	Name    string
	Content []byte
}

// A Conversation is a transcript and those of its subagents.
type Conversation struct {
	// Files are relative to Dir. The first is the main one.
	Dir   string
	Files []string
	// Certain says that the launch itself shows the conversation to be its own.
	Certain bool
}
