package evidence

import (
	"slices"
	"sync"
	"time"

	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/record/proc"
)

const (
	// The pause between two looks grows with what a look costs, which depends on the machine's processes.
	leastPause, mostPause = 250 * time.Millisecond, 2 * time.Second
	pausePerCost          = 200
	maxLaunches           = 256
)

// WatchClients notes the clients that a script starts, until stop is called. One that
// hands its work to a service may never touch the folder, and so never be in the log.
func (s *Start) WatchClients() (stop func()) {
	if s.Client() != nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := leastPause; len(s.launches) < maxLaunches; {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			s.noteClients()
			pause = min(max(time.Since(began)*pausePerCost, leastPause), mostPause)
		}
	})
	return func() {
		close(stopped)
		watching.Wait()
	}
}

func (s *Start) noteClients() {
	for _, process := range proc.Descendants(0) {
		_, argv := process.Program()
		isKnown := slices.ContainsFunc(s.launches, func(known []string) bool { return slices.Equal(known, argv) })
		if !isKnown && registry.StartedBy(argv) != nil {
			s.launches = append(s.launches, argv)
		}
	}
}
