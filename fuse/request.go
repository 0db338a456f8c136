package fuse

import (
	"errors"
	"sync"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// An interrupt is closed once a request's caller is dying, or for a file lock once it has any signal.
// Only a wait that comes before a change heeds it: half a change is worse than a wait.
type interrupt = <-chan struct{}

// A request is one call, for as long as it holds path locks. Only its own goroutine uses it, but for the holder.
type request struct {
	holder
	fs   *filesystem
	node *node
	// policy decides the whole request. It is the one in force when the request got its locks.
	policy      *policy.Policy
	lockedLinks lockedLinks

	// These are set only for a request that may pass the gate.
	caller *audit.Process
	owner  gofuse.Owner
	thread uint32
	// isWitnessed says that the Witness waits for the outcome.
	isWitnessed bool

	// Most requests need no more room than this, and so allocate none.
	lockRoom [2]pathLock
	pathRoom [256]byte
}

var requestPool = sync.Pool{New: func() any { return new(request) }}

// A handler runs with a lock on a name beneath req.node. It must not keep req.
type handler func(req *request) error

// inspect runs a handler that opens nothing and changes nothing.
func (fs *filesystem) inspect(
	signal interrupt, nodeID uint64, name string, mode pathMode, handle handler,
) gofuse.Status {
	n, err := fs.nodes.get(nodeID)
	if err != nil {
		return statusOf(err)
	}
	return statusOf(fs.newRequest(signal, n).run(name, mode, handle))
}

// gated runs a handler that uses the gate.
func (fs *filesystem) gated(
	signal interrupt, header *gofuse.InHeader, name string, mode pathMode, handle handler,
) gofuse.Status {
	return fs.gatedFor(fs.server.callers.Lookup(header.Pid), signal, header, name, mode, handle)
}

// gatedFor is gated for a caller that has been looked up.
func (fs *filesystem) gatedFor(
	caller *audit.Process, signal interrupt, header *gofuse.InHeader, name string, mode pathMode, handle handler,
) gofuse.Status {
	n, err := fs.nodes.get(header.NodeId)
	if err != nil {
		return statusOf(err)
	}
	req := fs.newRequest(signal, n)
	req.caller = caller
	req.owner = header.Owner
	req.thread = header.Pid
	return statusOf(req.run(name, mode, handle))
}

// quiesce waits for the requests that are under way, and unless the server has stopped runs do before any other.
func (fs *filesystem) quiesce(do func()) error {
	req := fs.newRequest(nil, fs.nodes.root)
	req.ended = nil // Close relies on the wait.
	return req.run(self, toRename, func(*request) error {
		do()
		return nil
	})
}

func (fs *filesystem) newRequest(signal interrupt, n *node) *request {
	req := requestPool.Get().(*request)
	req.holder = holder{interrupt: signal, ended: fs.ended, locks: req.lockRoom[:0], paths: req.pathRoom[:0]}
	req.fs = fs
	req.node = n
	req.owner = gofuse.Owner{}
	req.thread = 0
	req.isWitnessed = false
	req.lockedLinks = lockedLinks{}
	return req
}

// run is the whole life of a request.
func (req *request) run(name string, mode pathMode, handle handler) error {
	req.locks = append(req.locks, pathLock{node: req.node, name: name, mode: mode})
	err := req.attempt(handle)
	for errors.Is(err, errRestart) {
		err = req.attempt(handle)
	}
	req.caller = nil // The log forgets a process only once nothing refers to it.
	requestPool.Put(req)
	return err
}

func (req *request) attempt(handle handler) error {
	defer req.fs.paths.release(&req.holder)
	if err := req.fs.paths.acquire(&req.holder); err != nil {
		return err
	}
	if req.fs.server.stopped.Load() {
		return errStopped
	}
	req.policy = req.fs.rules.Now()
	return handle(req)
}

// lock gets a further lock. The handler must return its error, which may be errRestart.
func (req *request) lock(n *node, name string, mode pathMode) error {
	if first := &req.locks[0]; first.node == n && first.name == name && first.mode == mode {
		return nil
	}
	return req.lockAll(pathLock{node: n, name: name, mode: mode})
}

func (req *request) lockAll(locks ...pathLock) error { return req.fs.paths.extend(&req.holder, locks) }

// Done makes a request a realfs.Interrupt.
func (req *request) Done() <-chan struct{} { return req.interrupt }

// statusOf is the one place where errors become answers.
func statusOf(err error) gofuse.Status {
	if err == nil {
		return gofuse.OK
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case !ok:
		return gofuse.EIO
	case errno == syscall.ENOSYS:
		return gofuse.ENOTSUP
	}
	return gofuse.Status(errno)
}
