package audit

import (
	"time"
)

// A Check is a command that roguard itself ran inside the guard, and how it ended.
type Check struct {
	// Seq and Ended are set by Checked.
	Seq   uint64    `json:"-"`
	Ended time.Time `json:"-"`
	// Requirement is its place in Header.Requirements, from 1. It is 0 for a command that follows an edit of Path.
	Requirement int    `json:"requirement,omitempty"`
	Command     string `json:"command"`
	Path        string `json:"path,omitempty"`
	// Call is the id that its processes have as their Process.Call.
	Call    string    `json:"call,omitempty"`
	Started time.Time `json:"started"`
	// Status is its exit status, unless it was Cut short.
	Status int `json:"status"`
	Cut    Cut `json:"cut,omitempty"`
	// Output is the end of what it wrote to both streams.
	Output string `json:"output,omitempty"`
	// Final says that the wrapped command, and all that it started, had ended.
	Final bool `json:"final,omitempty"`
	// Reuses is the Seq of an earlier pass on the same tree, if the command was not run again.
	Reuses uint64 `json:"reuses,omitempty"`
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
	c.Seq, c.Ended = w.appendLocked(kindCheck, &rareFields{Check: c})
	return w.flushLocked()
}
