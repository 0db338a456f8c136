package fuse

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/policy"
)

// Config says what a Server enforces and whom it tells.
type Config struct {
	// Policy has the rules at the start. Those of its roots are served that Log's header lists.
	Policy *policy.Policy
	Log    *audit.Writer
	// Streams are open files that are written to directly. If they are in the
	// folder, that is no unguarded change.
	Streams []*os.File
	// OnEvent, if set, is told of each event that breaks the rules or changes the
	// tree, before its caller is answered. It must not block.
	OnEvent func(audit.Event)
	// Witness, if set, is told of each request that has been recorded, before it is carried out or refused. It may
	// take a moment. If it returns a function, that is called afterwards, and each write through the same open file
	// passes the gate.
	Witness func(audit.Event) (after func())
	// Answer, if set, lets the mount's users, but for outsiders, talk to whoever serves it. Reading the
	// extended attribute QuestionPrefix + question, of any name, gives the answer or the error's errno.
	// It should return within a second, since Close waits for it.
	Answer func(caller *audit.Process, question string) ([]byte, error)
	// OnFault, if set, is called once if the server can no longer decide or
	// record. From then on the server refuses everything. It must not block.
	OnFault func(error)
}

// QuestionPrefix is in no namespace that a disk would store.
const QuestionPrefix = "roguard."

// A Connection is a FUSE mount that awaits its server. It must have been made
// with default_permissions, and without the ro flag, which would hide refusals.
type Connection struct {
	// Root is the path of the root that the mount is to show, or "" for the first.
	Root string
	// Device is the mount's /dev/fuse descriptor, or macFUSE's.
	Device *os.File
	// Proc is the /proc folder of the PID namespace that made the mount. It is nil on macOS.
	// One namespace makes all of a server's mounts, so only the first connection's Proc and Init count.
	Proc *os.File
	// Init is the process at which callers' ancestry ends, if that is not number 1.
	Init int
	// OneUser says that the mount's user namespace maps only our own ids. Every
	// file is then shown as ours, since the kernel bars files of unmapped owners.
	OneUser bool
	// Unlisted are paths in the root that can be looked up, but that their folders' listings leave out.
	Unlisted []string
	// Player, if set, is the socket of package echo through which watchers in the mount hear of edits from outside.
	Player *os.File
}

// A Server serves a run's roots, each through a Connection of its own, with one authority and one log.
type Server struct {
	// Immutable.
	config    Config
	authority *policy.Authority
	originals *changes.Store
	roots     []*filesystem
	landmarks landmarks

	// callers is set by the first Serve. The roots share it, so that a process is logged once.
	callers *proc.Callers
	proc    procFolder // owned by callers
	exits   *proc.Exits
	// mounted counts the roots that may still need callers.
	mounted atomic.Int32
	// unscannedChanges counts the agent's changes in the roots that have no scan to show them.
	unscannedChanges atomic.Uint64

	stashing stashing

	stopOnce, finishOnce sync.Once
	stopped              atomic.Bool
	fault                error // set by stopOnce
}

// New opens the policy's roots and notes their state. Call it before anything is mounted there.
func New(config Config) (*Server, error) {
	if config.OnEvent == nil {
		config.OnEvent = func(audit.Event) {}
	}
	store, err := changes.OpenStore(config.Log.Folder())
	if err != nil {
		return nil, fmt.Errorf("cannot save originals in %s: %w", config.Log.Folder(), err)
	}
	s := &Server{config: config, authority: policy.NewAuthority(config.Policy, config.Log), originals: store}
	s.stashing.sparing = git.NewSparing(config.Policy.Dir())
	for _, root := range config.Log.Header().Roots {
		fs, err := newFilesystem(s, root)
		if err != nil {
			for _, opened := range s.roots {
				opened.OnUnmount()
			}
			s.closeRecorders()
			return nil, err
		}
		s.roots = append(s.roots, fs)
		s.mounted.Add(1)
	}
	return s, nil
}

// Authority returns what decides for this server. A rule that is added to it holds from the next request on.
func (s *Server) Authority() *policy.Authority { return s.authority }

// Serve starts answering conn in the background, and takes over its files. It is not safe for concurrent use.
func (s *Server) Serve(conn Connection) error {
	defer conn.Device.Close()
	defer conn.Player.Close()
	root := cmp.Or(conn.Root, s.config.Policy.Dir())
	at := slices.IndexFunc(s.roots, func(fs *filesystem) bool { return fs.rules.Now().Dir() == root })
	if at < 0 || s.roots[at].device != nil {
		conn.Proc.Close()
		return fmt.Errorf("%s is not a root that waits to be served", root)
	}
	if s.callers == nil {
		s.callers = proc.NewCallers(conn.Proc, conn.Init)
		s.callers.Recognise(s.config.Policy.Clients())
		s.exits = s.callers.WatchExits(func(exit audit.Exit) {
			_ = s.config.Log.Exited(exit) // A failure is kept, and reported by the seal.
		})
		s.proc = procFolder{conn.Proc}
	} else {
		conn.Proc.Close()
	}
	return s.roots[at].serve(conn)
}

// unmounted is due once for each root, when it can get no more requests.
func (s *Server) unmounted() {
	if s.mounted.Add(-1) != 0 {
		return
	}
	s.landmarks.close()
	s.stashing.close()
	if s.callers != nil {
		s.callers.Close()
	}
}

// Close ends the connections, and logs what has changed in the roots without
// passing the gate. Once it returns, nothing more is changed or logged.
// It returns the fault that stopped the server earlier, if any.
func (s *Server) Close() error {
	_ = s.stop(nil)
	for _, fs := range s.roots {
		fs.shutDown()
	}
	s.exits.Close()
	s.finishOnce.Do(s.finishRecording)
	// A request that came before the device was closed would get another error than those after it.
	for _, fs := range s.roots {
		if fs.device != nil {
			fs.device.AwaitClose()
		}
	}
	return s.fault
}

// errStopped is also what the kernel answers for a server that has died.
const errStopped = syscall.ENOTCONN

// stop makes every later request fail, in all the roots. cause is nil for an orderly end.
func (s *Server) stop(cause error) error {
	s.stopOnce.Do(func() {
		s.fault = cause
		s.stopped.Store(true)
		for _, fs := range s.roots {
			fs.end()
		}
		if cause != nil && s.config.OnFault != nil {
			s.config.OnFault(cause)
		}
	})
	return errStopped
}

// fail is stop for those who have no request to answer.
func (s *Server) fail(cause error) { _ = s.stop(cause) }
