// Package fuse is the guarded filesystem: it serves real folders, and sends
// every open and every change through one gate that decides, records, then acts.
// Package mount puts it in place.
//
// It speaks go-fuse's raw protocol and keeps its own nodes, one for each name,
// because the rules are about names. Mind these hazards:
//
//   - The path of a node holds only while filesystem.names is held.
//   - Reading a caller's /proc entry can wait for a page fault that waits for us.
//     So it happens before any lock is taken, and never for READ or WRITE.
//   - ENOSYS makes the kernel stop sending that kind of request for good.
//   - Invalidating a name, or a file's content, from inside a handler can
//     deadlock. Attributes and listings are safe. From elsewhere it waits for
//     requests, so the device must be served for as long as that goes on.
//   - Only the handlers for locks run beside the device's workers, and may wait for long.
//   - A name that gets a new node loses whatever a nested sandbox mounted on it.
//   - The serving process must not use the mount through package os, or start a
//     process inside it.
package fuse

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/policy"
)

// Config says what a Server enforces and whom it tells.
type Config struct {
	// Policy has the roots to serve, and the rules at the start. Log's header must list the same roots.
	Policy *policy.Policy
	Log    *audit.Writer
	// Streams are open files that are written to directly. If they are in the
	// folder, that is no unguarded change.
	Streams []*os.File
	// OnEvent, if set, is told of each event that breaks the rules or changes the
	// tree, before its caller is answered. It must not block.
	OnEvent func(audit.Event)
	// Answer, if set, lets the mount's users, but for outsiders, talk to whoever serves it. Reading the
	// extended attribute QuestionPrefix + question, of any name, gives the answer or the error's errno.
	// It should return within a second, since its caller cannot be killed until then.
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
	Proc *os.File
	// Init is the process at which callers' ancestry ends, if that is not number 1.
	Init int
	// OneUser says that the mount's user namespace maps only our own ids. Every
	// file is then shown as ours, since the kernel bars files of unmapped owners.
	OneUser bool
}

// A Server serves a run's roots, each through a Connection of its own, with one authority and one log.
type Server struct {
	// Immutable.
	config    Config
	authority *policy.Authority
	originals *changes.Store
	roots     []*filesystem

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
	for i, root := range config.Policy.Roots() {
		fs, err := newFilesystem(s, i, root)
		if err != nil {
			s.fault = err // Nothing has happened yet that Close would have to log.
			s.stopOnce.Do(func() {})
			return nil, s.Close()
		}
		s.roots = append(s.roots, fs)
	}
	return s, nil
}

// Authority returns what decides for this server. A rule that is added to it holds from the next request on.
func (s *Server) Authority() *policy.Authority { return s.authority }

// Serve starts answering conn in the background, and takes over its files.
func (s *Server) Serve(conn Connection) error {
	defer conn.Device.Close()
	root := cmp.Or(conn.Root, s.config.Policy.Dir())
	at := slices.IndexFunc(s.roots, func(fs *filesystem) bool { return fs.rules.Now().Dir() == root })
	if at < 0 || s.roots[at].device != nil {
		conn.Proc.Close()
		return fmt.Errorf("%s is not a root that waits to be served", root)
	}
	return s.roots[at].serve(conn)
}

func (fs *filesystem) serve(conn Connection) error {
	fs.callers, fs.oneUser = proc.NewCallers(conn.Proc, conn.Init), conn.OneUser
	fs.proc = procFolder{conn.Proc}
	protocol := gofuse.NewProtocolServer(fs, &gofuse.MountOptions{
		MaxWrite:          maxWrite,
		MaxBackground:     64,
		ExtraCapabilities: gofuse.CAP_ATOMIC_O_TRUNC | capKillSetID | capKeepMode | capNoReplace | capUncached | capTellAbort,
		EnableLocks:       forwardsLocks,
		// Root acts for others, so only the kernel can hold them to a file's ACL.
		EnableAcl: fs.actsForOthers(),
		Logger:    log.New(protocolLog{failing: fs.server.fail}, "", 0),
		PanicHandler: func(cause any) gofuse.Status {
			return statusOf(fs.server.stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())))
		},
	})
	fd, err := realfs.File(conn.Device.Fd()).Dup()
	if err == nil {
		hooks := deviceHooks{releasing: fs.releaseLocks, closing: fs.locks.end, failing: fs.server.fail}
		fs.device, err = openDevice(int(fd), protocol, hooks)
	}
	if err != nil {
		return fmt.Errorf("cannot start the filesystem: %w", err)
	}
	fs.endWatching = fs.startWatching()
	go func() {
		fs.device.serve()
		fs.endWatching()
		fs.device.release()
		fs.OnUnmount()
	}()
	return nil
}

// Close ends the connections, and logs what has changed in the roots without
// passing the gate. Once it returns, nothing more is changed or logged.
// It returns the fault that stopped the server earlier, if any.
func (s *Server) Close() error {
	_ = s.stop(nil)
	for _, fs := range s.roots {
		_ = fs.alone(nil) // it only waits
		fs.endLocks()
		fs.endWatching()
		fs.keepLeftovers()
		if fs.device == nil {
			fs.OnUnmount()
			continue
		}
		fs.device.close()
		// A request that came before the release would get another error than those after it.
		defer func() { <-fs.device.released }()
	}
	s.finishOnce.Do(s.finishRecording)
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
			fs.locks.end()
		}
		if cause != nil && s.config.OnFault != nil {
			s.config.OnFault(cause)
		}
	})
	return errStopped
}

// fail is stop for those who have no request to answer.
func (s *Server) fail(cause error) { _ = s.stop(cause) }
