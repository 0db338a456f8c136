package fuse

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/transport"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/lib/watch"
	"github.com/roguard/roguard/internal/record/changes"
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
	rules       *policy.Scope // A handler asks request.policy instead.
	log         audit.RootWriter
	tree        *realfs.Tree
	stage       *stage
	tracker     *scan.Tracker
	journal     *changes.Journal
	device      *transport.Device
	self        gofuse.Owner
	oneUser     bool
	unlisted    []string
	folds       bool // the root takes several spellings for one name
	disk        *foldingDisk
	endWatching func()
	// noted is tracker.Noted, but in a test whose first scan must not end.
	noted func() <-chan struct{}
	// end closes ended, which makes every request that waits give up.
	ended chan struct{}
	end   func()

	// Each has its own locks.
	paths     pathTable
	nodes     *nodeTable
	links     linkIndex
	removals  removals
	fileLocks *lockTable
	// firstContents has, by path, what each vetted file held when the run first came to change it.
	firstContents sync.Map
	echoes        echoes

	// expiring is shared by those who expire names or content, so that the end can wait for them.
	expiring sync.RWMutex
	// catchingUp is held from reading the watches' events to having acted on them.
	catchingUp sync.Mutex
	// repeats are the events to act on again once a slow request has ended. Guarded by catchingUp.
	repeats map[watch.Event]bool

	unmountOnce sync.Once
}

// newFilesystem opens one of the log's roots, and notes its state.
func newFilesystem(s *Server, root policy.Root) (*filesystem, error) {
	log, _ := s.config.Log.In(root.Path)
	index := slices.Index(s.config.Policy.Roots(), root)
	if index < 0 {
		return nil, fmt.Errorf("the policy has no rules for %s; list only its roots in the log's header", root.Path)
	}
	tree, err := realfs.Open(root.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; name a folder that you can read", root.Path, err)
	}
	fs := &filesystem{
		server: s, log: log, tree: tree, nodes: newNodeTable(tree.ID(), log.Writer),
		folds: casefold.At(root.Path), disk: &foldingDisk{tree: tree},
		self:        gofuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
		endWatching: func() {}, ended: make(chan struct{}), repeats: map[watch.Event]bool{},
	}
	fs.end = sync.OnceFunc(func() { close(fs.ended) })
	fs.rules = s.authority.Scope(index, fs.disk)
	fs.paths = pathTable{nodes: fs.nodes, afterOverdue: fs.repeatEvents}
	fs.links = linkIndex{tree: tree, files: map[realfs.ID]*linkSet{}}
	fs.fileLocks = &lockTable{nodes: fs.nodes, ended: fs.ended, sets: map[lockKey]*lockSet{}}
	fs.stage, err = openStage(fs)
	if err != nil {
		tree.Close()
		return nil, fmt.Errorf("cannot open the run folder %s: %w", log.Folder(), err)
	}
	if err := fs.openRecorders(root); err != nil {
		fs.stage.close()
		tree.Close()
		return nil, err
	}
	s.landmarks.find(s.config.Policy.Landmarks(), root.Path, tree)
	return fs, nil
}

// serve starts answering conn in the background.
func (fs *filesystem) serve(conn Connection) error {
	fs.oneUser = conn.OneUser
	fs.unlisted = conn.Unlisted
	const capabilities = gofuse.CAP_ATOMIC_O_TRUNC | capKillSetID | capKeepMode | capNoReplace |
		capUncached | capTellAbort
	protocol := gofuse.NewProtocolServer(pretending{fs}, &gofuse.MountOptions{
		MaxWrite:          transport.MaxWrite,
		MaxBackground:     64,
		ExtraCapabilities: capabilities,
		EnableLocks:       forwardsLocks,
		// Root acts for others, so only the kernel can hold them to a file's ACL.
		EnableAcl: fs.actsForOthers(),
		Logger:    transport.Logger(fs.server.fail),
		PanicHandler: func(cause any) gofuse.Status {
			return statusOf(fs.server.stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())))
		},
	})
	fd, err := realfs.File(conn.Device.Fd()).Dup()
	if err == nil {
		fs.device, err = transport.Open(int(fd), protocol, transport.Hooks{
			Releasing: fs.markReleased, Orphaned: fs.release, IsDying: fs.server.proc.isDying,
			Stopping: fs.end, Failing: fs.server.fail,
		})
	}
	if err != nil {
		return fmt.Errorf("cannot start the filesystem: %w", err)
	}
	fs.endWatching = fs.startWatching(conn.Player)
	go func() {
		fs.device.Serve()
		fs.endWatching()
		fs.device.Close()
		fs.OnUnmount()
	}()
	return nil
}

// shutDown follows Server.stop. Once it returns, no request changes or logs anything any more.
func (fs *filesystem) shutDown() {
	_ = fs.quiesce(nil) // The server has stopped, so this only waits.
	fs.endFileLocks()
	fs.endWatching()
	fs.stage.keepLeftovers()
	if fs.device == nil {
		fs.OnUnmount()
	} else {
		fs.device.Stop()
	}
}

func (fs *filesystem) actsForOthers() bool { return fs.self.Uid == 0 && !fs.oneUser }

func (fs *filesystem) String() string      { return "roguard" }
func (fs *filesystem) SetDebug(bool)       {}
func (fs *filesystem) Init(*gofuse.Server) {}

func (fs *filesystem) OnUnmount() {
	fs.unmountOnce.Do(func() {
		fs.stage.keepLeftovers()
		fs.endFileLocks()
		fs.nodes.closeAll()
		fs.nodes.closeWatcher()
		fs.links.walks.Wait()
		fs.stage.close()
		fs.tree.Close()
		fs.server.unmounted()
	})
}
