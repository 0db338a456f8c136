package audit

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// ErrFull is Record's answer to a request that must not go ahead, because the log
// has reached twice its cap. The request has been counted as refused.
var ErrFull = errors.New("the log is full")

// Overflow counts the requests that got no line, because the log was past its cap.
type Overflow struct {
	// Reads went ahead. Routine counts the refusals that Refused leaves out.
	Reads   int `json:"reads,omitempty"`
	Refused int `json:"refusals,omitempty"`
	Routine int `json:"routine_refusals,omitempty"`
	// Full says that the log reached twice its cap.
	Full bool `json:"full,omitempty"`
}

// overflow is guarded by the Writer's lock.
type overflow struct {
	counted, logged Overflow
	capped          bool
	// reserved is about what the states at the run's end will take. hasStates says that this log records states.
	reserved  int64
	hasStates bool
	timer     timer
}

// Full reports whether Record has begun to answer ErrFull, which it then always does.
func (w *Writer) Full() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.overflow.counted.Full
}

// countOverflowLocked counts e, and reports true, if the log has no room for it.
func (w *Writer) countOverflowLocked(e *Event) (bool, error) {
	w.checkSizeLocked()
	o := &w.overflow
	hasRoom := !o.counted.Full && (!o.capped || !e.Op.Reads())
	if hasRoom {
		return false, nil
	}
	e.Seq = 0
	e.Time = w.timestamp()
	switch {
	case e.Op.Reads() && e.Decision != Deny:
		o.counted.Reads++
	case e.Routine:
		o.counted.Routine++
	default:
		o.counted.Refused++
	}
	w.setTimerLocked(&o.timer)
	if w.err == nil && !e.Op.Reads() && e.Decision != Deny {
		return true, ErrFull
	}
	return true, w.err
}

// reserve keeps room for the state that a path may have at the end.
func (o *overflow) reserve(path string) {
	const stateBytes = 300
	o.reserved += stateBytes + int64(len(path))
}

// checkSizeLocked logs a warning when the log reaches its cap, and another at twice that.
func (w *Writer) checkSizeLocked() {
	o := &w.overflow
	limit := w.header.MaxLog
	var warning string
	switch {
	case limit <= 0 || o.counted.Full:
		return
	case (w.size+o.reserved)/2 >= limit:
		o.counted.Full = true
		warning = "the log reached twice its cap of %s, so from then on changes were refused, and requests only counted"
	case w.size+o.reserved >= limit && !o.capped:
		warning = "the log reached its cap of %s, so from then on reads were only counted"
	default:
		return
	}
	warning = fmt.Sprintf(warning+"; raise the cap with --max-log", humanize.IBytes(uint64(limit)))
	o.capped = true
	o.logged = o.counted
	o.timer.delay = coalescePeriod
	w.logRepeatsLocked()
	w.appendLocked(kindWarning, &rareFields{Warning: warning})
	w.appendLocked(kindOverflow, &rareFields{Overflow: o.counted})
	_ = w.flushLocked() // A failure is kept, and reported by the caller.
}

func (w *Writer) logOverflowLocked() {
	if o := &w.overflow; o.counted != o.logged {
		o.logged = o.counted
		w.appendLocked(kindOverflow, &rareFields{Overflow: o.counted})
	}
}

// tickOverflowLocked doubles the wait with each record, so that counting does not fill the log either.
func (w *Writer) tickOverflowLocked() {
	w.overflow.timer.delay *= 2
	w.logOverflowLocked()
}

func (op Op) makesName() bool {
	return op == OpCreate || op == OpMkdir || op == OpMknod || op == OpSymlink || op == OpLink || op == OpRename
}
