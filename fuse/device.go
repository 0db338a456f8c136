package fuse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	maxWrite   = 1 << 20
	headerRoom = 8 << 10

	// Waking a sleeping thread costs more than most requests do, so one worker
	// keeps asking for this long before it sleeps.
	spinTime = 100 * time.Microsecond
	// A request that finds every worker held up gets another within twice this time.
	helpAfter = 2 * time.Millisecond
	// macFUSE hands over the device first, and may then fail to mount.
	greetingTime = 20 * time.Second
	// A request that waits for the RELEASEs in the kernel's queue looks this often, and this many times.
	drainPause = 100 * time.Microsecond
	drainTries = 100
	// The answer to a request about a lock is at most this long.
	lockReplySize = 64
)

// From the kernel's include/uapi/linux/fuse.h.
const (
	opcodeRelease    = 18
	opcodeInit       = 26
	opcodeGetLk      = 31
	opcodeSetLk      = 32
	opcodeSetLkw     = 33
	opcodeOffset     = 4
	handleOffset     = 40 // in a RELEASE
	initFlagsOffset  = 52
	notifyInvalInode = 2
	notifyInvalEntry = 3
	expireOnly       = 1
)

// A device carries requests from /dev/fuse to the filesystem, and answers back.
// There are as many workers as the load needs, of which at most one waits.
type device struct {
	// Immutable once started.
	fd       int
	protocol *gofuse.ProtocolServer
	hooks    deviceHooks
	offers   uint64 // the kernel's capabilities
	quit     [2]int // a pipe, closed to wake the sleeper
	spins    bool
	// crew is how many workers may be making progress at once. The callers need the other CPUs.
	crew int32

	// receiving is shared from taking a request to having called hooks.releasing for it.
	receiving sync.RWMutex

	workers  sync.WaitGroup
	working  atomic.Int32
	answered atomic.Uint32
	quitting atomic.Bool
	waiting  atomic.Bool   // some worker is waiting for a request
	asleep   atomic.Bool   // and has stopped spinning
	woken    chan struct{} // tells the supervisor that it is needed again
	released chan struct{}
}

// deviceHooks tell the filesystem what its handlers would learn too late. None may wait for a request.
type deviceHooks struct {
	// releasing is called for each RELEASE, before its handler.
	releasing func(handleID uint64)
	// closing must make the handlers that are waiting return.
	closing func()
	// failing is told that a request may have been lost, or an answer.
	failing func(cause error)
}

type buffers struct{ request, reply [maxWrite + headerRoom]byte }

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// openDevice takes over fd, and answers the kernel's greeting.
func openDevice(fd int, protocol *gofuse.ProtocolServer, hooks deviceHooks) (*device, error) {
	cpus := runtime.GOMAXPROCS(0)
	d := &device{
		fd: fd, protocol: protocol, hooks: hooks, spins: cpus > 1 && runtime.NumCPU() > 1, crew: int32(cpus / 2),
		woken: make(chan struct{}, 1), released: make(chan struct{}),
	}
	err := makePollable(fd)
	if err == nil {
		d.quit, err = closeOnExecPipe()
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	if err := d.greet(); err != nil {
		d.close()
		d.release()
		return nil, err
	}
	return d, nil
}

func (d *device) greet() error {
	b := new(buffers)
	n, err := unix.Read(d.fd, b.request[:])
	for deadline := time.Now().Add(greetingTime); errors.Is(err, unix.EAGAIN); n, err = unix.Read(d.fd, b.request[:]) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the kernel sent nothing within %v", greetingTime)
		}
		d.poll(100)
	}
	if err != nil {
		return err
	}
	if opcode := opcodeOf(b.request[:]); opcode != opcodeInit {
		return fmt.Errorf("the kernel began with request %d", opcode)
	}
	d.offers = uint64(binary.NativeEndian.Uint32(b.request[initFlagsOffset:])) | uint64(binary.NativeEndian.Uint32(b.request[initFlagsOffset+4:]))<<32
	d.answer(b.request[:n], b.reply[:])
	return nil
}

// serve returns once the kernel has ended the connection, or after close.
func (d *device) serve() {
	d.workers.Go(d.work)
	for !d.quitting.Load() {
		if d.asleep.Load() {
			<-d.woken
		}
		before := d.answered.Load()
		time.Sleep(helpAfter)
		isHeldUp := d.answered.Load()-before < 2
		if !d.waiting.Load() && (isHeldUp || d.working.Load() < d.crew) && d.poll(0) {
			d.workers.Go(d.work)
		}
	}
	d.workers.Wait()
}

// release ends the connection for any process that still has the mount in use.
func (d *device) release() {
	_, _ = unix.Close(d.fd), unix.Close(d.quit[0])
	close(d.released)
}

func (d *device) close() {
	if !d.quitting.Swap(true) {
		_ = unix.Close(d.quit[1])
		d.hooks.closing()
	}
}

// fail ends the connection, since some caller might otherwise wait for ever.
func (d *device) fail(cause error) {
	d.hooks.failing(cause)
	d.close()
}

func (d *device) work() {
	b, _ := bufferPool.Get().(*buffers)
	defer bufferPool.Put(b)
	d.working.Add(1)
	defer d.working.Add(-1)
	for !d.quitting.Load() {
		n, err := d.next(b)
		if errors.Is(err, unix.EAGAIN) {
			if !d.waiting.CompareAndSwap(false, true) {
				return
			}
			n, err = d.await(b)
			d.waiting.Store(false)
		}
		switch {
		case err == nil:
			d.dispatch(b.request[:n], b.reply[:])
			d.answered.Add(1)
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR), errors.Is(err, unix.ENOENT):
		case errors.Is(err, unix.ENODEV): // It has been unmounted.
			d.close()
		default:
			d.fail(fmt.Errorf("cannot read the kernel's requests: %w", err))
		}
	}
}

func (d *device) await(b *buffers) (int, error) {
	for start := time.Now(); d.spins && time.Since(start) < spinTime; {
		yield()
		if n, err := d.next(b); !errors.Is(err, unix.EAGAIN) {
			return n, err
		}
	}
	d.asleep.Store(true)
	d.poll(-1)
	d.asleep.Store(false)
	select {
	case d.woken <- struct{}{}:
	default:
	}
	return d.next(b)
}

// next takes a request, if there is one.
func (d *device) next(b *buffers) (int, error) {
	d.receiving.RLock()
	defer d.receiving.RUnlock()
	n, err := receive(d.fd, b.request[:])
	if err == nil && opcodeOf(b.request[:]) == opcodeRelease {
		d.hooks.releasing(binary.NativeEndian.Uint64(b.request[handleOffset:]))
	}
	return n, err
}

// awaitReleases returns once hooks.releasing has been called for the files that were closed before.
// close(2) does not wait for its RELEASE, which a later request can overtake here or in the kernel.
func (d *device) awaitReleases() {
	for try := 0; try < drainTries && d.poll(0); try++ {
		time.Sleep(drainPause)
	}
	d.receiving.Lock()
	d.receiving.Unlock() //nolint:staticcheck // a barrier
}

func opcodeOf(request []byte) uint32 { return binary.NativeEndian.Uint32(request[opcodeOffset:]) }

// dispatch answers a request. One about a lock may wait for others, so it takes up no worker.
func (d *device) dispatch(request, room []byte) {
	switch opcodeOf(request[:cap(request)]) {
	case opcodeGetLk, opcodeSetLk, opcodeSetLkw:
		own := slices.Clone(request)
		d.workers.Go(func() { d.answer(own, make([]byte, lockReplySize)) })
		runtime.Gosched() // This thread can begin on it sooner than another could be woken.
	default:
		d.answer(request, room)
	}
}

func (d *device) answer(request, room []byte) {
	n, status := d.protocol.HandleRequest([][]byte{request}, [][]byte{room})
	if !status.Ok() {
		d.fail(fmt.Errorf("cannot understand a request of %d bytes from the kernel: %v", len(request), status))
		return
	}
	if n == 0 {
		return
	}
	// These two say that nobody waits for the answer any more.
	if err := reply(d.fd, room[:n]); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENODEV) {
		d.fail(fmt.Errorf("cannot answer the kernel's request of type %d: %w", opcodeOf(request), err))
	}
}

// A protocolLog takes go-fuse's messages. They alone tell of a request that it has answered with an error
// of its own, so that no handler saw it.
type protocolLog struct{ failing func(cause error) }

func (l protocolLog) Write(message []byte) (int, error) {
	// The kernel does without a request that go-fuse does not know.
	if !bytes.HasPrefix(message, []byte("Unimplemented opcode")) {
		l.failing(fmt.Errorf("cannot understand a request from the kernel: %s", bytes.TrimSpace(message)))
	}
	return len(message), nil
}

// expire makes the kernel ask again for a node's attributes, and if content is
// true for that as well.
func (d *device) expire(nodeID uint64, content bool) {
	offset := uint64(math.MaxUint64)
	if content {
		offset = 0
	}
	d.notify(notifyInvalInode, "", nodeID, offset, 0)
}

// expireName makes the kernel look a name up again at its next use. Before Linux
// 6.2 it also drops whatever is mounted on the name.
func (d *device) expireName(folderID uint64, name string) {
	lengthAndFlags := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, uint32(len(name))), expireOnly)
	d.notify(notifyInvalEntry, name+"\x00", folderID, binary.NativeEndian.Uint64(lengthAndFlags))
}

func (d *device) notify(code int32, tail string, words ...uint64) {
	if !canNotify {
		return
	}
	header := gofuse.OutHeader{Status: code}
	header.Length = uint32(binary.Size(header) + 8*len(words) + len(tail))
	message, _ := binary.Append(nil, binary.NativeEndian, header) // these sizes are fixed
	message, _ = binary.Append(message, binary.NativeEndian, words)
	_, _ = unix.Write(d.fd, append(message, tail...)) // fails only if nothing is cached
}
