package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// A Spec describes a sandbox.
type Spec struct {
	Confinement
	Argv []string
	// Env has the variables, as NAME=value, that the command gets in addition to this process's, or in their place.
	Env []string
	// Streams are the standard ones that the command gets in the place of this process's, by their number.
	Streams map[int]*os.File
	// Withheld names those of this process's that no process in the sandbox gets.
	Withheld []string
	// Roots are the folders to guard, as far as the tier can. The command works in the first.
	Roots []audit.Root
	// MayRead reports whether the rules let a path, relative to the first root, be read.
	MayRead func(name string) bool
	// Hidden lists existing files and folders, by absolute path, that must not be read. Those that no gate
	// covers are hidden as far as the tier can, and without a record.
	Hidden []string
	// Repository is a git folder that the command must write. If it gets no guard, it is one more State. The shared
	// tier gives it none, since that mount would also bind the user and the runs in other worktrees.
	Repository State
	// RunDir is where the run is kept, or "" for audit.Store. The command cannot see it.
	RunDir string
	// Unwatched are folders in roots without a scan, with their links resolved. They are read without passing the gate.
	Unwatched []string
	Caches    Caches
}

// A Guard is all that a sandbox knows of the filesystem on the roots, and of the run's log.
type Guard struct {
	// Serve starts to answer a mount, and returns.
	Serve func(mountpoint.Connection) error
	// Faulted is closed once the guard has to refuse everything.
	Faulted <-chan struct{}
	// Log keeps a failure to write, so the sandbox ignores that.
	Log *audit.Writer
	// Discard undoes the guard. Only a Prepare that fails calls it.
	Discard func()
}

// Prepare builds the sandbox and finds the program, which waits for Run. From now until Close, signals
// to this process are meant for the command.
//
// It calls newGuard for each tier that it tries, before anything is mounted, with the part of the run's
// header that describes the confinement.
func Prepare(spec Spec, newGuard func(audit.Header) (Guard, error)) (*Sandbox, error) {
	switch {
	case len(spec.Argv) == 0:
		return nil, errors.New("no command to run")
	case spec.Tier != "" && !slices.Contains(Tiers, spec.Tier):
		return nil, fmt.Errorf("a command cannot run in the tier %q on this system; use --tier %s", spec.Tier, Tiers[0])
	case spec.User != nil && !mountpoint.CanMount():
		return nil, errNoOtherUser
	}
	tier := cmp.Or(spec.Tier, Tiers[0])
	s, err := prepareTier(spec, tier, newGuard)
	cause := obstacle.CauseOf(err)
	needsNamespaces := cause == obstacle.NoNamespace || cause == obstacle.NotPermitted || cause == obstacle.MountFailed
	if !needsNamespaces || spec.Tier != "" || tier == audit.TierShared {
		return s, err
	}
	warning := "using the shared tier, which covers less, because the namespace tier " + err.Error()
	s, sharedErr := prepareTier(spec, audit.TierShared, newGuard, warning)
	if sharedErr != nil && Status(sharedErr) == StatusUnguarded {
		return nil, fmt.Errorf("no tier works here: the namespace tier %w. The shared tier: %w", err, sharedErr)
	}
	return s, sharedErr
}

// inherited returns this process's environment without the variables that have those names.
func inherited(withheld []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(withheld, name)
	})
}

func prepareTier(
	spec Spec, tier audit.Tier, newGuard func(audit.Header) (Guard, error), warnings ...string,
) (*Sandbox, error) {
	v, err := newView(spec, tier)
	if err != nil {
		return nil, err
	}
	p := &plan{
		Tier:      tier,
		View:      v,
		Inherited: inheritedDescriptors(v, spec.MayRead),
		User:      spec.User,
		Argv:      spec.Argv,
		env:       overridden(inherited(spec.Withheld), spec.Env),
	}
	s := &Sandbox{plan: p, watchlist: newWatchlist(v), began: time.Now()}
	err = p.probeSystem()
	if err == nil && p.isShared() {
		s.sharedMount, err = mountpoint.Claim(v.rootPaths()...)
	}
	if err != nil {
		return nil, err
	}
	header := p.header()
	header.Warnings = append(warnings, header.Warnings...)
	s.guard, err = newGuard(header)
	if err != nil {
		return nil, errors.Join(err, s.sharedMount.Detach())
	}
	s.signals = catchRelayed()
	if err := s.setUp(spec.Streams); err != nil {
		s.Close()
		s.guard.Discard()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) setUp(streams map[int]*os.File) error {
	s.layers = s.plan.View.claimLayers()
	if err := s.startInit(streams); err != nil {
		return err
	}
	mount := s.mountInNamespace
	if s.plan.isShared() {
		mount = s.mountShared
	}
	if err := mount(); err != nil {
		return err
	}
	ready, err := s.expect(msgReady)
	s.layered = ready.Layered
	return err
}

// mountShared mounts here, and only then lets init go on into the folder.
func (s *Sandbox) mountShared() error {
	err := s.sharedMount.Attach(s.guard.Log.Folder(), func(conn mountpoint.Connection) error {
		conn.Init = s.initPID
		return s.guard.Serve(conn)
	})
	if err == nil {
		s.channel.send(message{Kind: msgPlan, Plan: s.plan})
	}
	return err
}

// mountInNamespace has init mount, and serves each connection that it sends back.
func (s *Sandbox) mountInNamespace() error {
	s.channel.send(message{Kind: msgPlan, Plan: s.plan})
	for _, root := range s.plan.View.outermostFirst() {
		m, err := s.expect(msgMounted)
		if err != nil {
			return err
		}
		conn := mountpoint.Connection{
			Root: root, Device: m.files[0], Proc: m.files[1], OneUser: !mountpoint.CanMount(),
			Unlisted: s.plan.View.unlistedIn(root),
		}
		if len(m.files) > 2 {
			conn.Player = m.files[2]
		}
		if err := s.guard.Serve(conn); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) expect(kind messageKind) (message, error) {
	m, err := s.channel.receive()
	switch {
	case err == nil && m.Kind == kind && (kind != msgMounted || len(m.files) >= 2):
		return m, nil
	case m.Kind == msgFailed:
		return m, m.err()
	}
	return m, errInitGone
}

func (s *Sandbox) startInit(streams map[int]*os.File) error {
	ours, theirs, err := channelPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	s.channel = ours
	fd := int(theirs.Fd())
	files := s.plan.Inherited.files(fd)
	for number, stream := range streams {
		files[number] = stream.Fd()
	}
	s.initPID, err = s.plan.forkInit([]string{initName, strconv.Itoa(fd)}, &syscall.ProcAttr{
		Dir:   "/", // or init would hold the real tree as its working directory
		Env:   s.plan.env,
		Files: files,
	})
	if err != nil && s.plan.isShared() {
		return fmt.Errorf("cannot start a process: %w", err)
	}
	return err
}
