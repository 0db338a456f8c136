package term

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
)

const (
	progressAfter = time.Second
	progressEvery = 200 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// A Progress is a line that says what is taking so long. It is safe for concurrent use.
type Progress struct {
	done, total atomic.Int64
	stop        func()
}

// Begin shows "label…" on w from a second on, if w is a terminal. Nothing else
// may be written there until End.
func Begin(w io.Writer, label string) *Progress {
	p := &Progress{stop: func() {}}
	if width, capable := columns(w); capable {
		p.start(w, label, width)
	}
	return p
}

// Set says how much is done. total is 0 if it is not known.
func (p *Progress) Set(done, total int) {
	p.done.Store(int64(done))
	p.total.Store(int64(total))
}

// End erases the line. It may be called again.
func (p *Progress) End() { p.stop() }

func (p *Progress) start(w io.Writer, label string, width int) {
	var drawing sync.WaitGroup
	ended := make(chan struct{})
	began := time.Now()
	p.stop = sync.OnceFunc(func() {
		close(ended)
		drawing.Wait()
	})
	drawing.Go(func() {
		wait := progressAfter
		erase := "" // There is nothing to erase until the line has been drawn.
		for {
			select {
			case <-ended:
				_, _ = io.WriteString(w, erase)
				return
			case <-time.After(wait):
			}
			// A line that wrapped could not be erased.
			line := escape.Clip(label+"… "+p.state(time.Since(began)), max(width-1, 1))
			_, _ = io.WriteString(w, eraseLine+line)
			wait = progressEvery
			erase = eraseLine
		}
	})
}

func (p *Progress) state(elapsed time.Duration) string {
	switch done, total := p.done.Load(), p.total.Load(); {
	case total > 0:
		return fmt.Sprintf("%d of %d", done, total)
	case done > 0:
		return fmt.Sprintf("%d so far", done)
	}
	return elapsed.Truncate(time.Second).String()
}
