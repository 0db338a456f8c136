package audit

import (
	"slices"
	"weak"
)

// sweepEvery is how many processes are logged between two looks for those that have ended.
const sweepEvery = 1024

// A loggedProcess is one that a reader has to remember. Once nothing in this
// program refers to it, no later event can.
type loggedProcess struct {
	process weak.Pointer[Process]
	seq     uint64
}

// Processes returns how many processes the log has named so far.
func (w *Writer) Processes() uint64 { return w.processCount.Load() }

// logProcessLocked logs p and its ancestors if they are new, and returns p's seq.
func (w *Writer) logProcessLocked(p *Process) uint64 {
	if p == nil {
		return 0
	}
	if p.seq == 0 {
		parent := w.logProcessLocked(p.Parent)
		p.seq, _ = w.appendLocked(kindProcess, &processFields{
			PID: p.PID, SID: p.SID, Parent: parent, Exe: p.Exe, Argv: p.Argv,
			Call: p.Call, Conversation: p.Conversation, Homes: p.Homes, Outsider: p.Outsider,
		})
		w.processes = append(w.processes, loggedProcess{process: weak.Make(p), seq: p.seq})
		if count := w.processCount.Add(1); count%sweepEvery == 0 {
			w.forgetEndedLocked()
		}
	}
	return p.seq
}

// forgetEndedLocked lets a reader's memory stay flat, however many processes a run has.
func (w *Writer) forgetEndedLocked() {
	var ended []uint64
	w.processes = slices.DeleteFunc(w.processes, func(p loggedProcess) bool {
		gone := p.process.Value() == nil
		if gone {
			ended = append(ended, p.seq)
		}
		return gone
	})
	if ended != nil {
		w.logRepeatsLocked() // They may name these processes.
		w.appendLocked(kindForget, &rareFields{Forgotten: ended})
	}
}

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
