package audit

import "github.com/roguard/roguard/internal/lib/escape"

// A Termination is a process that the command or a check left running, and that roguard ended.
type Termination struct {
	// PID is the id as the guarded command sees it.
	PID int
	// Exe and Argv are empty if they could not be read.
	Exe  string
	Argv []string
	// Killed says that it was still there when the time after SIGTERM had run out.
	Killed bool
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
	body := terminationBody{PID: t.PID, Exe: escape.String(t.Exe), Argv: escaped(t.Argv), Killed: t.Killed}
	return w.writeNow(kindTerminated, terminationFields{Terminated: &body})
}

type terminationFields struct {
	Terminated *terminationBody `json:"terminated,omitempty"`
}

type terminationBody struct {
	PID    int             `json:"pid"`
	Exe    escape.String   `json:"exe,omitempty"`
	Argv   []escape.String `json:"argv,omitempty"`
	Killed bool            `json:"killed,omitempty"`
}

func (b *terminationBody) termination() Termination {
	return Termination{PID: b.PID, Exe: string(b.Exe), Argv: unescaped(b.Argv), Killed: b.Killed}
}
