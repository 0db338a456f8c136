package transport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// lostShare plays ten seconds of requests, in which a yield takes as long as yieldTime says. It returns
// the share of the time that went to slow yields, and the share of the requests for which the worker spun.
func lostShare(yieldTime func(elapsed time.Duration) time.Duration) (lost, spun float64) {
	const all, perRequest = 10 * time.Second, 20 * time.Microsecond
	var s spinner
	var requests float64
	start := time.Unix(1, 0)
	for now := start; now.Sub(start) < all; now = now.Add(perRequest) {
		requests++
		if !s.goesOn(now, now) {
			continue
		}
		spun++
		took := yieldTime(now.Sub(start))
		s.noteYield(now, now.Add(took))
		now = now.Add(took)
		lost += float64(took) / float64(all)
	}
	return lost, spun / requests
}

func TestCrowdedCPUsCostFewTimeSlices(t *testing.T) {
	for _, slice := range []time.Duration{time.Millisecond, 4 * time.Millisecond, 12 * time.Millisecond} {
		lost, _ := lostShare(func(time.Duration) time.Duration { return slice })
		assert.Less(t, lost, 0.03, slice)
	}
}

func TestSpinningOutlastsARareLossAndReturnsAfterACrowd(t *testing.T) {
	var next time.Duration
	_, spun := lostShare(func(elapsed time.Duration) time.Duration {
		if elapsed < next {
			return 0
		}
		next = elapsed + time.Second
		return 5 * time.Millisecond
	})
	assert.InDelta(t, 1, spun, 0)

	_, spun = lostShare(func(elapsed time.Duration) time.Duration {
		if elapsed < 5*time.Second {
			return 4 * time.Millisecond
		}
		return 0
	})
	assert.InDelta(t, 0.5, spun, 0.03)
}
