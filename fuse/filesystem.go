package fuse

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/internal/record/scan"
	"github.com/roguard/roguard/policy"
)

// filesystem embeds no default implementation, so that a request type which
// go-fuse gains breaks the build until someone has decided whether to gate it.
var _ gofuse.RawFileSystem = (*filesystem)(nil)

// A filesystem serves one root.
type filesystem struct {
	// Immutable once serving.
	server      *Server
	rules       *policy.Scope
	log         audit.RootWriter
	tree        *realfs.Tree
	stage       *stage
	ledger      *scan.Ledger // nil if the root has no scan
	journal     *changes.Journal
	callers     *proc.Callers
	proc        procFolder // owned by callers
	device      *device
	self        gofuse.Owner
	oneUser     bool
	folds       bool // the root takes several spellings for one name
	disk        *foldingDisk
	endWatching func()

	// Each has its own lock, taken after those below.
	locks  *lockTable
	nodes  *nodeTable
	links  linkIndex
	recent recentOpens

	// expiring is shared by the handlers that expire names or content, so that the end can wait for them.
	expiring sync.RWMutex
	// catchingUp is held from reading the watches' events to having acted on them.
	catchingUp sync.Mutex
	// writes is shared by writes to open files, so that alone can wait for them.
	writes sync.RWMutex
	// vetting is held to change a file whose content may be vetted, and to rename.
	vetting sync.Mutex
	// names is shared from finding a node's path to acting on it, and exclusive
	// for whatever gives an existing file another name, or takes one away.
	names sync.RWMutex
	// realising lets one request at a time turn a placeholder into a real name.
	realising sync.Mutex

	keepOnce, releaseOnce sync.Once
}

// newFilesystem opens the root at that index of the policy's, and notes its state.
func newFilesystem(s *Server, index int, root policy.Root) (*filesystem, error) {
	log, isLogged := s.config.Log.In(root.Path)
	if !isLogged {
		return nil, fmt.Errorf("the log was not started for %s; give its header the policy's roots", root.Path)
	}
	tree, err := realfs.Open(root.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; name a folder that you can read", root.Path, err)
	}
	stage, err := openStage(log.Folder())
	if err != nil {
		tree.Close()
		return nil, fmt.Errorf("cannot open the run folder %s: %w", log.Folder(), err)
	}
	disk := &foldingDisk{tree: tree}
	nodes := newNodeTable(tree.ID(), log.Writer)
	fs := &filesystem{
		server: s, rules: s.authority.Scope(index, disk), log: log,
		tree: tree, stage: stage, nodes: nodes, locks: newLockTable(nodes), endWatching: func() {},
		folds: casefold.At(root.Path), disk: disk,
		self: gofuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
	}
	if err := fs.startRecording(root); err != nil {
		stage.close()
		tree.Close()
		return nil, err
	}
	return fs, nil
}

// interrupt is go-fuse's notice that the caller got a signal. Only a wait for a lock heeds it:
// half a change is worse than a short wait.
type interrupt = <-chan struct{}

// A request is a call that may have to pass the gate.
type request struct {
	node   *node
	owner  gofuse.Owner
	thread uint32
	caller *audit.Process
}

// inspect runs a handler that opens nothing and changes nothing.
func (fs *filesystem) inspect(nodeID uint64, handle func(*node) error) gofuse.Status {
	return fs.locked(fs.names.RLocker(), nodeID, handle)
}

// shared runs a handler that uses the gate.
func (fs *filesystem) shared(header *gofuse.InHeader, handle func(request) error) gofuse.Status {
	return fs.identified(fs.names.RLocker(), header, handle)
}

// exclusive runs a handler that uses the gate to change which names a file has.
func (fs *filesystem) exclusive(header *gofuse.InHeader, handle func(request) error) gofuse.Status {
	return fs.identified(&fs.names, header, handle)
}

func (fs *filesystem) identified(lock sync.Locker, header *gofuse.InHeader, handle func(request) error) gofuse.Status {
	caller := fs.callers.Lookup(header.Pid)
	return fs.locked(lock, header.NodeId, func(n *node) error { return handle(request{n, header.Owner, header.Pid, caller}) })
}

func (fs *filesystem) locked(lock sync.Locker, nodeID uint64, handle func(*node) error) gofuse.Status {
	lock.Lock()
	defer lock.Unlock()
	if fs.server.stopped.Load() {
		return statusOf(errStopped)
	}
	n, err := fs.nodes.get(nodeID)
	if err == nil {
		err = handle(n)
	}
	return statusOf(err)
}

// alone waits for the requests that are under way, and unless the server has stopped runs do before any other.
func (fs *filesystem) alone(do func()) error {
	fs.writes.Lock()
	defer fs.writes.Unlock()
	fs.names.Lock()
	defer fs.names.Unlock()
	if fs.server.stopped.Load() {
		return errStopped
	}
	do()
	return nil
}

func (fs *filesystem) actsForOthers() bool { return fs.self.Uid == 0 && !fs.oneUser }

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

func (fs *filesystem) String() string      { return "roguard" }
func (fs *filesystem) SetDebug(bool)       {}
func (fs *filesystem) Init(*gofuse.Server) {}

func (fs *filesystem) OnUnmount() {
	fs.releaseOnce.Do(func() {
		fs.keepLeftovers()
		fs.endLocks()
		fs.nodes.closeAll()
		fs.nodes.closeWatcher()
		fs.stage.close()
		fs.tree.Close()
		if fs.callers != nil {
			fs.callers.Close()
		}
	})
}
