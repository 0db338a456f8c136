package audit

import (
	"hash/maphash"
	"maps"
	"strings"
	"time"
)

const (
	// coalesceAfter identical requests get a line each. A client's file tools share one
	// process, and only their times tell the calls apart.
	coalesceAfter = 10
	// coalescePeriod is how long a count waits for its line. A request that stays away for a whole period is forgotten.
	coalescePeriod = 900 * time.Millisecond
	maxRecent      = 4096
)

// A coalescer counts the repeats of a request, so that a flood of them takes few lines. The Writer's lock guards it.
type coalescer struct {
	// recent goes by the hash of each requestKey, since most requests never come again.
	recent map[uint64]recentRequest
	// unlogged has the counters whose count is not yet in the log, the oldest first.
	unlogged []*repeatCounter
	timer    timer
}

type recentRequest struct {
	// counter is nil until the request has had coalesceAfter lines.
	counter *repeatCounter
	lines   int
	// idle says that it has not come in this period.
	idle bool
}

// A repeatCounter counts the requests that repeat the line numbered seq.
type repeatCounter struct {
	key    requestKey
	fields eventFields
	seq    uint64
}

// A requestKey is all that an event says, except when it happened.
type requestKey struct {
	op                                                            Op
	path, to, detail, aliases, target, rule, refused, key         string
	decision                                                      Decision
	purpose                                                       Purpose
	folder, replaces, exchange, change, staged, toStaged, routine bool
	open, process                                                 uint64
}

func keyOf(f *eventFields) requestKey {
	return requestKey{
		op: f.Op, path: f.Path, to: f.To, detail: f.Detail, aliases: strings.Join(f.Aliases, "\x00"),
		target: f.Target, rule: f.Rule, refused: f.Refused, key: f.Key, decision: f.Decision, purpose: f.Purpose,
		folder: f.Folder, replaces: f.Replaces, exchange: f.Exchange, change: f.Change,
		staged: f.Staged, toStaged: f.ToStaged, routine: f.Routine, open: f.Open, process: f.Process,
	}
}

var requestSeed = maphash.MakeSeed()

// canCoalesce is true of a request that leaves everything as it was.
func (e *Event) canCoalesce() bool {
	return e.Decision == Deny || e.Op.Reads() || e.Op == OpWrite && !e.Change && !e.Staged
}

// coalesceLocked gives e a line, or else counts it as a repeat and reports true.
func (w *Writer) coalesceLocked(e *Event, fields *eventFields) (counted bool) {
	key := keyOf(fields)
	hash := maphash.Comparable(requestSeed, key)
	request, known := w.coalescer.recent[hash]
	if !known && len(w.coalescer.recent) >= maxRecent {
		w.coalescer.evict()
	}
	counted = request.counter != nil && request.counter.key == key
	if counted {
		e.Seq = request.counter.seq
		e.Time = w.timestamp()
		w.coalescer.count(request.counter, e.Time)
	} else {
		e.Seq, e.Time = w.appendLocked(kindEvent, fields)
		request.lines++
		if request.lines == coalesceAfter {
			request.counter = &repeatCounter{key: key, fields: *fields, seq: e.Seq}
		}
	}
	request.idle = false
	w.coalescer.recent[hash] = request
	w.setTimerLocked(&w.coalescer.timer)
	return counted
}

// evict makes room at once. Otherwise a process that reads many files would keep a flood from being noticed.
func (c *coalescer) evict() {
	maps.DeleteFunc(c.recent, func(_ uint64, r recentRequest) bool { return r.counter == nil })
	if len(c.recent) > maxRecent/2 {
		clear(c.recent) // What has been counted is still in unlogged.
	}
}

func (c *coalescer) count(counter *repeatCounter, now time.Time) {
	if counter.fields.Count == 0 {
		counter.fields.First = now
		c.unlogged = append(c.unlogged, counter)
	}
	counter.fields.Count++
	counter.fields.Last = now
}

func (w *Writer) endPeriodLocked() {
	w.logRepeatsLocked()
	recent := w.coalescer.recent
	for hash, request := range recent {
		if request.idle {
			delete(recent, hash)
		} else {
			request.idle = true
			recent[hash] = request
		}
	}
	if len(recent) > 0 {
		w.setTimerLocked(&w.coalescer.timer)
	}
}

func (w *Writer) logRepeatsLocked() {
	for _, counter := range w.coalescer.unlogged {
		w.appendLocked(kindEvent, &counter.fields)
		counter.fields.Count = 0
	}
	clear(w.coalescer.unlogged)
	w.coalescer.unlogged = w.coalescer.unlogged[:0]
}
