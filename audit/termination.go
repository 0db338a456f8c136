package audit

// A Termination is a process that the command or a check left running, and that roguard ended.
type Termination struct {
	// PID is the id as the guarded command sees it.
	PID int `json:"pid"`
	// Exe and Argv are empty if they could not be read.
	Exe  string   `json:"exe,omitempty"`
	Argv []string `json:"argv,omitempty"`
	// Killed says that it was still there when the time after SIGTERM had run out.
	Killed bool `json:"killed,omitempty"`
}

// Signal names the last signal that the process got.
func (t Termination) Signal() string {
	if t.Killed {
		return "SIGKILL"
	}
	return "SIGTERM"
}

// Terminated logs t.
func (w *Writer) Terminated(t Termination) error {
	return w.writeNow(kindTerminated, &rareFields{Terminated: &t})
}
