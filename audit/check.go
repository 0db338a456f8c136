package audit

import (
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
)

// A Check is a command that roguard itself ran inside the guard, and how it ended.
type Check struct {
	// Seq and Ended are set by Checked.
	Seq            uint64
	Started, Ended time.Time
	// Requirement is its place in Header.Requirements, from 1. It is 0 for a command that follows an edit of Path.
	Requirement   int
	Command, Path string
	// Call is the id that its processes have as their Process.Call.
	Call string
	// Status is its exit status, unless it was Cut short.
	Status int
	Cut    Cut
	// Output is the end of what it wrote to both streams.
	Output string
	// Final says that the wrapped command, and all that it started, had ended.
	Final bool
	// Reuses is the Seq of an earlier pass on the same tree, if the command was not run again.
	Reuses uint64
}

// Cut is why a Check did not run to its end.
type Cut string

// The reasons.
const (
	TimedOut    Cut = "timed-out"
	Interrupted Cut = "interrupted"
)

// Passed reports whether the command exited 0.
func (c Check) Passed() bool { return c.Cut == "" && c.Status == 0 }

// Checked logs c.
func (w *Writer) Checked(c *Check) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	c.Seq, c.Ended = w.appendLocked(kindCheck, checkFields{Check: &checkBody{
		Requirement: c.Requirement, Command: escape.String(c.Command), Path: escape.String(c.Path), Call: c.Call,
		Started: timestamp(c.Started), Status: c.Status, Cut: c.Cut, Output: escape.String(c.Output),
		Final: c.Final, Reuses: c.Reuses,
	}})
	return w.flushLocked()
}

type checkFields struct {
	Check *checkBody `json:"check,omitempty"`
}

type checkBody struct {
	Requirement int           `json:"requirement,omitempty"`
	Command     escape.String `json:"command"`
	Path        escape.String `json:"path,omitempty"`
	Call        string        `json:"call,omitempty"`
	Started     timestamp     `json:"started"`
	Status      int           `json:"status"`
	Cut         Cut           `json:"cut,omitempty"`
	Output      escape.String `json:"output,omitempty"`
	Final       bool          `json:"final,omitempty"`
	Reuses      uint64        `json:"reuses,omitempty"`
}

func (b *checkBody) check(head lineHead) Check {
	return Check{
		Seq: head.Seq, Started: time.Time(b.Started), Ended: time.Time(head.Time),
		Requirement: b.Requirement, Command: string(b.Command), Path: string(b.Path), Call: b.Call,
		Status: b.Status, Cut: b.Cut, Output: string(b.Output), Final: b.Final, Reuses: b.Reuses,
	}
}
