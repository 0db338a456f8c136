// Package transport carries requests from /dev/fuse to go-fuse's protocol server, and answers back.
// It knows nothing of files or rules.
package transport

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// MaxWrite is the most data that a request or an answer may carry.
const MaxWrite = 1 << 20

const (
	headerRoom = 8 << 10
	// The answer to an INTERRUPT, or to a request about a lock, is at most this long.
	shortReplySize = 64

	// A request that finds every worker held up gets another within twice this time.
	helpAfter = 2 * time.Millisecond
	// macFUSE hands over the device first, and may then fail to mount.
	initTimeout = 20 * time.Second
	// A request that waits for the RELEASEs in the kernel's queue looks this often, and this many times.
	drainPause = 100 * time.Microsecond
	drainTries = 100
)

// A Device is one mount's connection. It has as many workers as the load needs, of which at most one is idle,
// so a request that is slow holds up only its own worker.
type Device struct {
	// Immutable once open.
	fd           int
	protocol     *gofuse.ProtocolServer
	hooks        Hooks
	capabilities uint64
	quit         [2]int // a pipe, closed to wake the idle worker
	spins        bool
	// maxWorkers is how many may be making progress at once. The callers need the other CPUs.
	maxWorkers int32
	woken      chan struct{} // tells the supervisor that it is needed again
	closed     chan struct{}

	// receiving is shared from taking a request to having called hooks.Releasing for it.
	receiving sync.RWMutex
	// workers has each *worker, and lockRequests the id of each request about a lock that is under way.
	workers, lockRequests sync.Map

	// spinner belongs to the worker that has set waiting.
	spinner spinner

	running  sync.WaitGroup
	working  atomic.Int32
	answered atomic.Uint32
	quitting atomic.Bool
	waiting  atomic.Bool // some worker is waiting for a request
	asleep   atomic.Bool // and has stopped spinning
}

// Hooks tell the filesystem what its handlers would learn too late, or not at all.
type Hooks struct {
	// Releasing is called for each RELEASE, before its handler. It must not block.
	Releasing func(handleID uint64)
	// Orphaned is called for a file that was opened for a caller who has stopped waiting. No RELEASE will come.
	Orphaned func(handleID uint64)
	// IsDying is asked again and again about the caller of a request, who has had a signal that long ago.
	IsDying func(thread uint32, since time.Duration) bool
	// Stopping must make the handlers that are waiting return. It must not block.
	Stopping func()
	// Failing is told that a request may have been lost, or an answer. It must not block.
	Failing func(cause error)
}

type worker struct {
	request, reply [MaxWrite + headerRoom]byte

	// current is the id of the request that it is answering, or 0. The others describe that request.
	current        atomic.Uint64
	thread         atomic.Uint32
	changesNothing atomic.Bool
}

var workerPool = sync.Pool{New: func() any { return new(worker) }}

// Open takes over fd, and answers the kernel's INIT.
func Open(fd int, protocol *gofuse.ProtocolServer, hooks Hooks) (*Device, error) {
	cpus := runtime.GOMAXPROCS(0)
	d := &Device{
		fd: fd, protocol: protocol, hooks: hooks, spins: cpus > 1 && runtime.NumCPU() > 1, maxWorkers: int32(cpus / 2),
		woken: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	err := makePollable(fd)
	if err == nil {
		d.quit, err = closeOnExecPipe()
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	if err := d.init(); err != nil {
		d.Stop()
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Device) init() error {
	w := new(worker)
	deadline := time.Now().Add(initTimeout)
	n, err := unix.Read(d.fd, w.request[:])
	for errors.Is(err, unix.EAGAIN) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the kernel sent nothing within %v", initTimeout)
		}
		d.poll(100)
		n, err = unix.Read(d.fd, w.request[:])
	}
	if err != nil {
		return err
	}
	request := message(w.request[:n])
	if request.opcode() != opInit {
		return fmt.Errorf("the kernel began with request %d", request.opcode())
	}
	d.capabilities = request.initFlags()
	d.answer(request, w.reply[:])
	return nil
}

// Offers reports whether the kernel has a capability. A nil Device has none.
func (d *Device) Offers(capability uint64) bool { return d != nil && d.capabilities&capability != 0 }

// Serve supervises the workers. It returns once the kernel has ended the connection, or after Stop.
func (d *Device) Serve() {
	d.running.Go(d.work)
	for !d.quitting.Load() {
		if d.asleep.Load() {
			<-d.woken
		}
		before := d.answered.Load()
		time.Sleep(helpAfter)
		isHeldUp := d.answered.Load()-before < 2
		if !d.waiting.Load() && (isHeldUp || d.working.Load() < d.maxWorkers) && d.poll(0) {
			d.running.Go(d.work)
		}
	}
	d.running.Wait()
}

// Stop makes Serve return, once the requests that are under way have been answered.
func (d *Device) Stop() {
	if !d.quitting.Swap(true) {
		_ = unix.Close(d.quit[1])
		d.hooks.Stopping()
	}
}

// Close follows Serve. It ends the connection for any process that still has the mount in use.
func (d *Device) Close() {
	_ = unix.Close(d.fd)
	_ = unix.Close(d.quit[0])
	close(d.closed)
}

// AwaitClose returns once Close has been called.
func (d *Device) AwaitClose() { <-d.closed }

// fail ends the connection, since some caller might otherwise wait for ever.
func (d *Device) fail(cause error) {
	d.hooks.Failing(cause)
	d.Stop()
}

func (d *Device) work() {
	w := workerPool.Get().(*worker)
	defer workerPool.Put(w)
	d.workers.Store(w, nil)
	defer d.workers.Delete(w)
	d.working.Add(1)
	defer d.working.Add(-1)
	for !d.quitting.Load() {
		request, err := d.next(w)
		if errors.Is(err, unix.EAGAIN) {
			if !d.waiting.CompareAndSwap(false, true) {
				return
			}
			request, err = d.await(w)
			d.waiting.Store(false)
		}
		switch {
		case err == nil:
			d.dispatch(w, request)
			d.answered.Add(1)
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR), errors.Is(err, unix.ENOENT):
		case errors.Is(err, unix.ENODEV): // It has been unmounted.
			d.Stop()
		default:
			d.fail(fmt.Errorf("cannot read the kernel's requests: %w", err))
		}
	}
}

func (d *Device) await(w *worker) (message, error) {
	start := time.Now()
	for now := start; d.spins && d.spinner.goesOn(start, now); {
		before := now
		yield()
		request, err := d.next(w)
		now = time.Now()
		if !errors.Is(err, unix.EAGAIN) {
			d.spinner.noteYield(before, now)
			return request, err
		}
	}
	d.asleep.Store(true)
	d.poll(-1)
	d.asleep.Store(false)
	select {
	case d.woken <- struct{}{}:
	default:
	}
	return d.next(w)
}

// next takes a request, if there is one.
func (d *Device) next(w *worker) (message, error) {
	d.receiving.RLock()
	defer d.receiving.RUnlock()
	n, err := receive(d.fd, w.request[:])
	if err != nil {
		return nil, err
	}
	request := message(w.request[:n])
	if request.opcode() == opRelease {
		d.hooks.Releasing(request.subject())
	}
	return request, nil
}

// AwaitReleases returns once Hooks.Releasing has been called for the files that were closed before.
// close(2) does not wait for its RELEASE, which a later request can overtake here or in the kernel.
func (d *Device) AwaitReleases() {
	for try := 0; try < drainTries && d.poll(0); try++ {
		time.Sleep(drainPause)
	}
	d.receiving.Lock()
	d.receiving.Unlock() //nolint:staticcheck // a barrier
}

// dispatch answers a request. One about a lock may well wait for others, so it takes up no worker.
func (d *Device) dispatch(w *worker, request message) {
	switch request.opcode() {
	case opInterrupt:
		d.interrupt(request, w.reply[:])
	case opGetLk, opSetLk, opSetLkw:
		own := slices.Clone(request)
		d.lockRequests.Store(request.id(), nil)
		d.running.Go(func() {
			defer d.lockRequests.Delete(own.id())
			d.answer(own, make([]byte, shortReplySize))
		})
		runtime.Gosched() // This thread can begin on it sooner than another could be woken.
	default:
		w.thread.Store(request.thread())
		w.changesNothing.Store(request.changesNothing())
		w.current.Store(request.id())
		d.answer(request, w.reply[:])
		w.current.Store(0)
	}
}

func (d *Device) answer(request message, room []byte) {
	n, status := d.protocol.HandleRequest([][]byte{request}, [][]byte{room})
	if !status.Ok() {
		d.fail(fmt.Errorf("cannot understand a request of %d bytes from the kernel: %v", len(request), status))
		return
	}
	if n == 0 {
		return
	}
	switch err := reply(d.fd, room[:n]); {
	case err == nil, errors.Is(err, unix.ENODEV):
	case !errors.Is(err, unix.ENOENT):
		d.fail(fmt.Errorf("cannot answer the kernel's request of type %d: %w", request.opcode(), err))
	case request.opcode() == opOpen && n > outHeaderSize: // ENOENT says that nobody waits for the answer any more.
		d.hooks.Orphaned(message(room).uint64At(outHeaderSize))
	}
}
