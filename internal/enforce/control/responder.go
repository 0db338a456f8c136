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
	answerLifetime = 10 * time.Second
)

// A handler answers a question, and may take its time. caller is nil for one from outside.
type handler func(ctx context.Context, caller *audit.Process, q Question) Answer

// A responder takes the questions of one run. It is safe for concurrent use.
type responder struct {
	ctx     context.Context
	cancel  func()
	working sync.WaitGroup

	mu     sync.Mutex
	handle handler // nil until start, and after Close
	open   map[taggedQuestion]*request
}

// A request's answer and time are set before done is closed.
type request struct {
	done     chan struct{}
	answer   []byte
	answered time.Time
}

// newResponder returns a responder that has callers wait until start.
func newResponder() *responder {
	r := &responder{open: map[taggedQuestion]*request{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// start starts answering.
func (r *responder) start(handle handler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handle = handle
}

// Close interrupts the answers that are being worked on, and waits for them.
func (r *responder) Close() {
	r.start(nil)
	r.cancel()
	r.working.Wait()
}

// Answer is for fuse.Config. It fails with EAGAIN while the answer is not ready.
func (r *responder) Answer(caller *audit.Process, question string) ([]byte, error) {
	t, ok := parseQuestion(question)
	if !ok {
		return nil, syscall.EINVAL
	}
	req, err := r.requestFor(t, caller)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(longPoll):
		return nil, syscall.EAGAIN
	case <-req.done:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, t)
	return req.answer, nil
}

func (r *responder) requestFor(t taggedQuestion, caller *audit.Process) (*request, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if req := r.open[t]; req != nil {
		return req, nil
	}
	maps.DeleteFunc(r.open, func(_ taggedQuestion, req *request) bool { return req.isAbandoned() })
	handle := r.handle
	switch {
	case r.ctx.Err() != nil:
		return nil, syscall.ESHUTDOWN
	case handle == nil:
		return nil, syscall.EAGAIN
	case len(r.open) >= maxOpen:
		return nil, syscall.EBUSY
	}
	req := &request{done: make(chan struct{})}
	r.open[t] = req
	r.working.Go(func() {
		req.answer = encode(handle(r.ctx, caller, t.Question))
		req.answered = time.Now()
		close(req.done)
	})
	return req, nil
}

func (req *request) isAbandoned() bool {
	select {
	case <-req.done:
		return time.Since(req.answered) > answerLifetime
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
		for _, text := range []*string{&a.Note, &a.Objection, &a.UserMessage} {
			if len(*text) > maxAnswerBytes/32 {
				*text = (*text)[:len(*text)/2] + "…"
			}
		}
	}
}
