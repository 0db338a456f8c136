package audit

// Ending says how the wrapped command ended. It is "" for a mount, for a run that has no seal, and in version 1.
type Ending string

// The endings.
const (
	// EndExited is an exit of the command's own accord, with any status.
	EndExited Ending = "exited"
	// EndClientError is a command that is a client, and exited with a status other than 0.
	EndClientError Ending = "client-error"
	EndTimedOut    Ending = "timed-out"
	// EndInterrupted is a death by Ctrl-C.
	EndInterrupted Ending = "interrupted"
	// EndKilled is a death by any other signal, or an exit after roguard was told to end.
	EndKilled Ending = "killed"
)

// IsEarly reports whether the command's work may have been cut short.
func (e Ending) IsEarly() bool { return e != "" && e != EndExited }

// SetEnding gives the seal its Ending.
func (w *Writer) SetEnding(ending Ending) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ending = ending
}
