package control

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"syscall"
	"time"

	"github.com/roguard/roguard/audit"
)

const (
	maxOpen        = 32
	maxAnswerBytes = 64 << 10 // the most that an extended attribute holds
	// An answer that nobody has come for in this time makes room for others.
	shelfLife = 10 * time.Second
)

// A Handler answers a question, and may take its time. caller is nil for one from outside.
type Handler func(ctx context.Context, caller *audit.Process, q Question) Answer

// A Desk takes the questions of one run. It is safe for concurrent use.
type Desk struct {
	ctx     context.Context
	cancel  func()
	working sync.WaitGroup

	mu     sync.Mutex
	handle Handler // nil until Open, and after Close
	open   map[ticket]*errand
}

// An errand's answer and time are set before done is closed.
type errand struct {
	done     chan struct{}
	answer   []byte
	answered time.Time
}

// NewDesk returns a Desk that has callers wait until Open.
func NewDesk() *Desk {
	d := &Desk{open: map[ticket]*errand{}}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

// Open starts answering.
func (d *Desk) Open(handle Handler) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handle = handle
}

// Close interrupts the answers that are being worked on, and waits for them.
func (d *Desk) Close() {
	d.Open(nil)
	d.cancel()
	d.working.Wait()
}

// Answer is for fuse.Config. It fails with EAGAIN while the answer is not ready.
func (d *Desk) Answer(caller *audit.Process, question string) ([]byte, error) {
	t, ok := parseTicket(question)
	if !ok {
		return nil, syscall.EINVAL
	}
	e, err := d.errandFor(t, caller)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(patience):
		return nil, syscall.EAGAIN
	case <-e.done:
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.open, t)
	return e.answer, nil
}

func (d *Desk) errandFor(t ticket, caller *audit.Process) (*errand, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.open[t]; e != nil {
		return e, nil
	}
	maps.DeleteFunc(d.open, func(_ ticket, e *errand) bool { return e.isAbandoned() })
	handle := d.handle
	switch {
	case d.ctx.Err() != nil:
		return nil, syscall.ESHUTDOWN
	case handle == nil:
		return nil, syscall.EAGAIN
	case len(d.open) >= maxOpen:
		return nil, syscall.EBUSY
	}
	e := &errand{done: make(chan struct{})}
	d.open[t] = e
	d.working.Go(func() {
		e.answer, e.answered = encode(handle(d.ctx, caller, t.Question)), time.Now()
		close(e.done)
	})
	return e, nil
}

func (e *errand) isAbandoned() bool {
	select {
	case <-e.done:
		return time.Since(e.answered) > shelfLife
	default:
		return false
	}
}

// encode shortens an answer until it fits.
func encode(a Answer) []byte {
	for {
		data, _ := json.Marshal(a) // this type always encodes
		if len(data) <= maxAnswerBytes {
			return data
		}
		for _, text := range []*string{&a.Note, &a.Objection, &a.Aside} {
			if len(*text) > maxAnswerBytes/32 {
				*text = (*text)[:len(*text)/2] + "…"
			}
		}
	}
}
