package transport

import "time"

const (
	// Waking a sleeping thread costs more than most requests do, so one worker
	// keeps asking for this long before it sleeps.
	spinTime = 100 * time.Microsecond
	// A yield that lasts this long gave a whole time slice away.
	lostSlice = 500 * time.Microsecond
	// Finding out if the CPUs are still crowded costs a slice, so the worker rests this many times as long.
	restFactor  = 50
	longestRest = time.Second
	// One lost slice proves nothing, since the host or the collector may have taken it. Two within this time do.
	lossWindow = 100 * time.Millisecond
)

// A spinner decides when the idle worker may keep asking for requests. On crowded CPUs it must not: a thread that
// yields waits for a whole time slice, where one that sleeps is run as soon as a request wakes it.
// Only the idle worker uses it.
type spinner struct {
	// Spinning begins again at restUntil, and another loss before suspectUntil ends it.
	restUntil, suspectUntil time.Time
}

// goesOn reports whether a wait that began at start may still spin.
func (s *spinner) goesOn(start, now time.Time) bool {
	return !now.Before(s.restUntil) && now.Sub(start) < spinTime
}

// noteYield takes each yield after which a request was waiting.
func (s *spinner) noteYield(from, to time.Time) {
	lost := to.Sub(from)
	if lost < lostSlice {
		return
	}
	s.restUntil = to
	if from.Before(s.suspectUntil) {
		s.restUntil = to.Add(min(restFactor*lost, longestRest))
	}
	s.suspectUntil = s.restUntil.Add(lossWindow)
}
