package audit

import "time"

// An Exit is how a process ended, whichever program it ran last.
type Exit struct {
	PID int `json:"pid"`
	// Status is its exit status, unless a Signal such as "SIGPIPE" ended it.
	Status int    `json:"status,omitempty"`
	Signal string `json:"signal,omitempty"`
	// Time is that of its line.
	Time time.Time `json:"-"`
}

// Exited logs e.
func (w *Writer) Exited(e Exit) error { return w.writeNow(kindExit, &rareFields{Exited: &e}) }
