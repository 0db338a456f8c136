package sandbox

import "errors"

// Exit statuses for a command that did not run, as a shell and env(1) have them.
const (
	StatusUnguarded   = 125
	StatusNotRunnable = 126
	StatusNotFound    = 127
)

// A StartError says that a command or a job was never started.
type StartError struct {
	Status int
	Err    error
}

func (e *StartError) Error() string { return e.Err.Error() }

func (e *StartError) Unwrap() error { return e.Err }

// Status returns the exit status that stands for an error.
func Status(err error) int {
	if known, ok := errors.AsType[*StartError](err); ok {
		return known.Status
	}
	return StatusUnguarded
}
