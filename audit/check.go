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
	// Requirement is its place in the Header's, from 1. It is 0 for a command that follows an edit, of Path.
	Requirement   int
	Command, Path string
	// Call is what its processes have as theirs.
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
	c.Seq, c.Ended = w.append(kindCheck, checkFields{&checkBody{
		c.Requirement, escape.String(c.Command), escape.String(c.Path), c.Call, stamp(c.Started), c.Status, c.Cut, escape.String(c.Output), c.Final, c.Reuses,
	}})
	return w.flush()
}

type checkFields struct {
	Check *checkBody `json:"check,omitempty"`
}

type checkBody struct {
	Requirement int           `json:"requirement,omitempty"`
	Command     escape.String `json:"command"`
	Path        escape.String `json:"path,omitempty"`
	Call        string        `json:"call,omitempty"`
	Started     stamp         `json:"started"`
	Status      int           `json:"status"`
	Cut         Cut           `json:"cut,omitempty"`
	Output      escape.String `json:"output,omitempty"`
	Final       bool          `json:"final,omitempty"`
	Reuses      uint64        `json:"reuses,omitempty"`
}

func (b *checkBody) check(head lineHead) Check {
	return Check{
		head.Seq, time.Time(b.Started), time.Time(head.Time), b.Requirement, string(b.Command), string(b.Path),
		b.Call, b.Status, b.Cut, string(b.Output), b.Final, b.Reuses,
	}
}
