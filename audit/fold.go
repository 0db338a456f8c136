package audit

import (
	"hash/maphash"
	"maps"
	"strings"
	"time"
)

const (
	// foldAfter identical requests get a line each. A client's file tools share one
	// process, and only their times tell the calls apart.
	foldAfter = 10
	// foldPeriod is how long a count waits, and how long a pause ends a burst.
	foldPeriod = 900 * time.Millisecond
	maxBursts  = 4096
)

// A burst is a request that keeps coming.
type burst struct {
	// tally is set once it has had all its lines.
	*tally
	lines int
	// recent says that it came in this period.
	recent bool
}

// A tally counts the requests that repeat the line numbered seq.
type tally struct {
	key    burstKey
	fields eventFields
	seq    uint64
}

// A burstKey is all that an event says, but for when.
type burstKey struct {
	op                                                            Op
	path, to, detail, aliases, target, rule, refused              string
	decision                                                      Decision
	purpose                                                       Purpose
	folder, replaces, exchange, change, staged, toStaged, routine bool
	open, process                                                 uint64
}

// bursts is guarded by the Writer's lock.
type bursts struct {
	// all goes by the keys' hashes, since most requests never come again.
	all map[uint64]burst
	// counting has those with a count that is not yet in the log, oldest first.
	counting []*tally
	tickDue  bool
}

// canFold is true of a request that leaves everything as it was.
func (e *Event) canFold() bool {
	return e.Decision == Deny || e.Op.Reads() || e.Op == OpWrite && !e.Change && !e.Staged
}

var burstSeed = maphash.MakeSeed()

// fold gives e a line, or else counts it and reports true.
func (w *Writer) fold(e *Event, fields *eventFields) (counted bool) {
	key := burstKey{
		e.Op, e.Path, e.To, string(fields.Detail), strings.Join(e.Aliases, "\x00"), e.Target, string(fields.Rule), e.Refused, e.Decision, e.Purpose,
		e.Folder, e.Replaces, e.Exchange, e.Change, e.Staged, e.ToStaged, e.Routine, e.Open, fields.Process,
	}
	hash := maphash.Comparable(burstSeed, key)
	b, known := w.bursts.all[hash]
	if !known && len(w.bursts.all) >= maxBursts {
		w.dropQuietBursts()
	}
	if counted = b.tally != nil && b.key == key; counted {
		e.Seq, e.Time = b.seq, w.count(b.tally)
	} else {
		e.Seq, e.Time = w.append(kindEvent, fields)
		if b.lines++; b.lines == foldAfter {
			b.tally = &tally{key, *fields, e.Seq}
		}
	}
	b.recent = true
	w.bursts.all[hash] = b
	w.tickSoon()
	return counted
}

// dropQuietBursts makes room at once, or a busy reader would keep a flood from being noticed.
func (w *Writer) dropQuietBursts() {
	maps.DeleteFunc(w.bursts.all, func(_ uint64, b burst) bool { return b.tally == nil })
	if len(w.bursts.all) > maxBursts/2 {
		clear(w.bursts.all) // what they have counted still gets logged
	}
}

// count notes one more of a burst's requests.
func (w *Writer) count(b *tally) time.Time {
	now := w.stampNow()
	if b.fields.Count == 0 {
		b.fields.First, w.bursts.counting = now, append(w.bursts.counting, b)
	}
	b.fields.Count, b.fields.Last = b.fields.Count+1, now
	return time.Time(now)
}

func (w *Writer) logCounts() {
	for _, b := range w.bursts.counting {
		w.append(kindEvent, &b.fields)
		b.fields.Count = 0
	}
	clear(w.bursts.counting)
	w.bursts.counting = w.bursts.counting[:0]
}

func (w *Writer) tickSoon() {
	if w.bursts.tickDue {
		return
	}
	w.bursts.tickDue = true
	time.AfterFunc(foldPeriod, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.bursts.tickDue = false
		w.logCounts()
		for key, b := range w.bursts.all {
			if b.recent {
				w.bursts.all[key] = burst{b.tally, b.lines, false}
			} else {
				delete(w.bursts.all, key)
			}
		}
		if w.flush() == nil && len(w.bursts.all) > 0 { // a failure is kept, and reported by the next call
			w.tickSoon()
		}
	})
}
