// Package fuse is the guarded filesystem: it serves a real folder, and sends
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
	"fmt"
	"log"
	"os"
	"runtime/debug"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/policy"
)

// Config says what a Server enforces and whom it tells.
type Config struct {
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

// A Server serves one folder through one Connection.
type Server struct{ fs *filesystem }

// New opens the policy's folder and notes its state. Call it before anything is mounted there.
func New(config Config) (*Server, error) {
	tree, err := realfs.Open(config.Policy.Dir())
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; name a folder that you can read", config.Policy.Dir(), err)
	}
	stage, err := openStage(config.Log.Folder())
	if err != nil {
		tree.Close()
		return nil, fmt.Errorf("cannot open the run folder %s: %w", config.Log.Folder(), err)
	}
	fs := newFilesystem(config, tree, stage)
	if err := fs.startScan(); err != nil {
		stage.close()
		tree.Close()
		return nil, err
	}
	return &Server{fs}, nil
}

// Serve starts answering conn in the background, and takes over its files.
func (s *Server) Serve(conn Connection) error {
	defer conn.Device.Close()
	fs := s.fs
	fs.callers, fs.oneUser = proc.NewCallers(conn.Proc, conn.Init), conn.OneUser
	fs.proc = procFolder{conn.Proc}
	protocol := gofuse.NewProtocolServer(fs, &gofuse.MountOptions{
		MaxWrite:          maxWrite,
		MaxBackground:     64,
		ExtraCapabilities: gofuse.CAP_ATOMIC_O_TRUNC | capKillSetID | capKeepMode | capNoReplace | capUncached | capTellAbort,
		EnableLocks:       forwardsLocks,
		// Root acts for others, so only the kernel can hold them to a file's ACL.
		EnableAcl: fs.actsForOthers(),
		Logger:    log.New(protocolLog{failing: fs.fail}, "", 0),
		PanicHandler: func(cause any) gofuse.Status {
			return statusOf(fs.stop(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())))
		},
	})
	fd, err := realfs.File(conn.Device.Fd()).Dup()
	if err == nil {
		hooks := deviceHooks{releasing: fs.releaseLocks, closing: fs.locks.end, failing: fs.fail}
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

// Close ends the connection, and logs what has changed in the folder without
// passing the gate. Once it returns, nothing more is changed or logged.
// It returns the fault that stopped the server earlier, if any.
func (s *Server) Close() error {
	_ = s.fs.stop(nil)
	_ = s.fs.alone(nil) // it only waits
	s.fs.endLocks()
	s.fs.endWatching()
	s.fs.keepLeftovers()
	if s.fs.device != nil {
		s.fs.device.close()
		// A request that came before the release would get another error than those after it.
		defer func() { <-s.fs.device.released }()
	} else {
		s.fs.OnUnmount()
	}
	s.fs.finishScan()
	return s.fs.fault
}
