package audit

import (
	"errors"
	"fmt"
	"time"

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

type overflowFields struct{ Overflow }

// overflow is guarded by the Writer's lock.
type overflow struct {
	counted, logged Overflow
	capped          bool
	// owed is about what the states at the run's end will take, in a log that describes any.
	owed      int64
	describes bool
	// wait doubles with each record, so that counting does not fill the log either.
	wait time.Duration
	due  bool
}

// Full reports whether Record has begun to answer ErrFull, which it then always does.
func (w *Writer) Full() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.overflow.counted.Full
}

// overflows counts e, and reports true, if the log has no room for it.
func (w *Writer) overflows(e *Event) (bool, error) {
	w.checkSize()
	o := &w.overflow
	if !o.counted.Full && (!o.capped || !e.Op.Reads()) {
		return false, nil
	}
	e.Seq, e.Time = 0, time.Time(w.stampNow())
	switch {
	case e.Op.Reads() && e.Decision != Deny:
		o.counted.Reads++
	case e.Routine:
		o.counted.Routine++
	default:
		o.counted.Refused++
	}
	w.logOverflowLater()
	if w.err == nil && !e.Op.Reads() && e.Decision != Deny {
		return true, ErrFull
	}
	return true, w.err
}

// owe keeps room for the state that a path may have at the end.
func (o *overflow) owe(path string) {
	const stateBytes = 300
	o.owed += stateBytes + int64(len(path))
}

// checkSize says so in the log when it passes a limit.
func (w *Writer) checkSize() {
	o, limit := &w.overflow, w.header.MaxLog
	var warning string
	switch {
	case limit <= 0 || o.counted.Full:
		return
	case (w.size+o.owed)/2 >= limit:
		o.capped, o.counted.Full = true, true
		warning = "the log reached twice its cap of %s, so from then on changes were refused, and requests only counted"
	case w.size+o.owed >= limit && !o.capped:
		o.capped = true
		warning = "the log reached its cap of %s, so from then on reads were only counted"
	default:
		return
	}
	w.logCounts()
	w.append(kindWarning, warningOf(fmt.Sprintf(warning+"; raise the cap with --max-log", humanize.IBytes(uint64(limit)))))
	w.append(kindOverflow, overflowFields{o.counted})
	o.logged, o.wait = o.counted, foldPeriod
	_ = w.flush() // a failure is kept, and reported by the caller
}

func (w *Writer) logOverflow() {
	if o := &w.overflow; o.counted != o.logged {
		o.logged = o.counted
		w.append(kindOverflow, overflowFields{o.counted})
	}
}

func (w *Writer) logOverflowLater() {
	o := &w.overflow
	if o.due {
		return
	}
	o.due = true
	time.AfterFunc(o.wait, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		o.due, o.wait = false, 2*o.wait
		w.logOverflow()
		_ = w.flush() // a failure is kept, and reported by the next call
	})
}

func (op Op) makesName() bool {
	return op == OpCreate || op == OpMkdir || op == OpMknod || op == OpSymlink || op == OpLink || op == OpRename
}
