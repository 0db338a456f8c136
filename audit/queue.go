package audit

import (
	"io"
	"math"
	"slices"
)

// maxWaiting is how many events are held back for one change, before its result is
// looked up instead of awaited.
const maxWaiting = 1 << 14

// results has the Error of each change, by its Seq.
type results map[uint64]string

// A queue hands over events in order, each change once its result is known.
type queue struct {
	each func(Event) error
	// late is nil while results may still be written. See lateResults.
	late func() (results, error)

	// events[next:] are waiting. dropped counts the delivered events that have been cut off the front.
	events        []Event
	next, dropped int
	// unconfirmed has the place of each waiting change among all events, by its Seq.
	unconfirmed map[uint64]int
}

func (q *queue) add(e Event) {
	e.Unconfirmed = e.goesAhead()
	if e.Unconfirmed {
		if _, repeated := q.unconfirmed[e.Seq]; !repeated {
			q.unconfirmed[e.Seq] = q.dropped + len(q.events)
		}
	}
	q.events = append(q.events, e)
}

func (q *queue) confirm(seq uint64, errorName string) {
	if at, waiting := q.unconfirmed[seq]; waiting {
		e := &q.events[at-q.dropped]
		e.Error = errorName
		e.Unconfirmed = false
		delete(q.unconfirmed, seq)
	}
}

// deliver hands over the events that need not wait, or else all.
func (q *queue) deliver(all bool) error {
	for ; q.next < len(q.events); q.next++ {
		e := &q.events[q.next]
		if e.Unconfirmed && !all {
			if q.late == nil || len(q.events)-q.next <= maxWaiting {
				break
			}
			if err := q.stopWaitingFor(e.Seq); err != nil {
				return err
			}
		}
		if err := q.each(*e); err != nil {
			return err
		}
	}
	if q.next > len(q.events)/2 {
		q.events = slices.Delete(q.events, 0, q.next)
		q.dropped += q.next
		q.next = 0
	}
	return nil
}

func (q *queue) stopWaitingFor(seq uint64) error {
	late, err := q.late()
	if errorName, found := late[seq]; found {
		q.confirm(seq, errorName)
	}
	delete(q.unconfirmed, seq)
	return err
}

// lateResults reads the whole log for the results that come too long after their
// change to be awaited. Only a request that hung, or damage, calls for that.
func lateResults(log io.ReaderAt) (results, error) {
	late := results{}
	var d decoder
	err := newLineReader(io.NewSectionReader(log, 0, math.MaxInt64)).drain(func(line *hashedLine) error {
		if r, err := d.decode(line.text); err == nil && r.Kind == kindResult && r.Seq > r.Of+maxWaiting {
			late[r.Of] = r.Error
		}
		return nil
	})
	return late, err
}
