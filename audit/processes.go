package audit

import (
	"slices"
	"weak"
)

// sweepEvery is how many processes are introduced between two looks for ended ones.
const sweepEvery = 1024

// An introduced process is one that a reader has to keep in mind. Once nothing
// in this program refers to it, no later event can.
type introduced struct {
	process weak.Pointer[Process]
	seq     uint64
}

type forgetFields struct {
	Processes []uint64 `json:"procs,omitempty"`
}

// Processes returns how many processes the log has named so far.
func (w *Writer) Processes() uint64 { return w.processCount.Load() }

// introduce logs p and its ancestors if they are new, and returns p's seq.
func (w *Writer) introduce(p *Process) uint64 {
	if p == nil {
		return 0
	}
	if p.seq == 0 {
		p.seq, _ = w.append(kindProcess, new(processFieldsOf(p, w.introduce(p.Parent))))
		w.processCount.Add(1)
		w.processes = append(w.processes, introduced{weak.Make(p), p.seq})
		if w.unswept++; w.unswept == sweepEvery {
			w.forgetEnded()
		}
	}
	return p.seq
}

// forgetEnded lets a reader's memory stay flat, however many processes a run has.
func (w *Writer) forgetEnded() {
	var ended []uint64
	w.unswept, w.processes = 0, slices.DeleteFunc(w.processes, func(p introduced) bool {
		gone := p.process.Value() == nil
		if gone {
			ended = append(ended, p.seq)
		}
		return gone
	})
	if ended != nil {
		w.logCounts() // they may name these processes
		w.append(kindForget, forgetFields{ended})
	}
}
