package mount

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
)

// A Command is a confined program, for which the guard covers the policy's folder
// and cannot be removed. It inherits this process's environment, standard
// streams, process group and terminal, and works in that folder.
type Command struct {
	*guard
	plan        *plan
	watchlist   watchlist
	attached    *attachment // in the shared tier
	init        int         // a child that has not been reaped, or 0
	channel     *channel
	signals     chan os.Signal
	faulted     chan struct{}
	exit        *int
	interrupted bool
}

// Prepare sets up the guard and finds the program, which waits for Run. From now
// until Close, signals to this process are meant for the command.
func Prepare(config Config, confinement Confinement, argv []string) (*Command, error) {
	switch tier := confinement.Tier; {
	case len(argv) == 0:
		return nil, errors.New("no command to run")
	case tier != "" && tier != audit.TierNamespace && tier != audit.TierShared:
		return nil, fmt.Errorf("a command cannot run in the tier %q", tier)
	case confinement.User != nil && !canMount():
		return nil, errors.New("only root, with CAP_SYS_ADMIN, can run a command as another user; drop --user, or use sudo")
	}
	v, err := newView(config, confinement)
	if err != nil {
		return nil, err
	}
	p := plan{cmp.Or(confinement.Tier, audit.TierNamespace), kernelLandlock(), v, inheritanceFor(config.Policy, v), confinement.User, argv}
	c, err := prepare(config, p)
	if !isObstacle(err) || confinement.Tier != "" {
		return c, err
	}
	p.Tier = audit.TierShared
	c, sharedErr := prepare(config, p, "using the shared tier, which covers less, because the namespace tier "+err.Error())
	if sharedErr != nil && Status(sharedErr) == StatusUnguarded {
		return nil, fmt.Errorf("no tier works here: the namespace tier %w. The shared tier: %w", err, sharedErr)
	}
	return c, sharedErr
}

func prepare(config Config, p plan, warnings ...string) (*Command, error) {
	c := &Command{plan: &p, watchlist: newWatchlist(p.View), faulted: make(chan struct{})}
	onFault := config.OnFault
	config.OnFault = func(err error) {
		close(c.faulted)
		if onFault != nil {
			onFault(err)
		}
	}
	var err error
	if p.isShared() {
		// Before Linux 5.19, Landlock forbids every move between folders.
		if p.Landlock < abiRefer {
			return nil, errors.New("cannot confine the command without Landlock; use Linux 5.19 or later with lsm=landlock, and let seccomp allow it")
		}
		if c.attached, err = claim(p.View.Dir); err != nil {
			return nil, err
		}
	}
	header := p.header()
	header.Warnings = append(warnings, header.Warnings...)
	if c.guard, err = newGuard(config, header); err != nil {
		return nil, errors.Join(err, c.attached.detach())
	}
	c.signals = catchRelayed()
	if err := c.setUp(); err != nil {
		c.abandon()
		return nil, err
	}
	return c, nil
}

func (c *Command) setUp() error {
	if err := c.startInit(); err != nil {
		return err
	}
	if c.plan.isShared() {
		if err := c.attached.attach(c.guard, c.init); err != nil {
			return err
		}
		c.channel.sendPlan(c.plan)
	} else {
		c.channel.sendPlan(c.plan)
		mounted, err := c.expect(msgMounted)
		if err != nil {
			return err
		}
		if err := c.server.Serve(fuse.Connection{Device: mounted.files[0], Proc: mounted.files[1], OneUser: !canMount()}); err != nil {
			return err
		}
	}
	_, err := c.expect(msgReady)
	return err
}

func (c *Command) startInit() (err error) {
	var theirs *os.File
	if c.channel, theirs, err = newChannel(); err != nil {
		return err
	}
	defer theirs.Close()
	attr := &syscall.SysProcAttr{}
	if !c.plan.isShared() {
		attr = newNamespaces()
	}
	// Starting in "/" keeps init from holding the real tree as its working directory.
	channel := int(theirs.Fd())
	c.init, err = syscall.ForkExec("/proc/self/exe", []string{initName, strconv.Itoa(channel)}, &syscall.ProcAttr{
		Dir: "/", Env: os.Environ(), Files: c.plan.Inherited.files(channel), Sys: attr,
	})
	switch {
	case err == nil:
		return nil
	case c.plan.isShared():
		return fmt.Errorf("cannot start a process: %w", err)
	}
	return notPermitted("create namespaces", err)
}

func newNamespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if !canMount() {
		// Ids stay as they are, so the right to mount has to be carried across exec.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attr
}

// SandboxObstacle says why a sandbox such as bubblewrap cannot start inside this
// run, and what would let it. It is "" if nothing of ours is in the way.
func (c *Command) SandboxObstacle() string { return c.plan.sandboxObstacle() }

var (
	errInitGone  = errors.New("the run's first process was killed")
	errUnmounted = errors.New("the mount was removed, so the command was ended")
)

func (c *Command) expect(kind messageKind) (message, error) {
	m, err := c.channel.receive()
	switch {
	case err == nil && m.kind == kind && (kind != msgMounted || len(m.files) == 2):
		return m, nil
	case m.kind == msgUnavailable:
		return m, obstacle(m.text)
	case m.kind == msgFailed:
		return m, failure(m)
	}
	return m, errInitGone
}

func failure(m message) error { return &statusError{m.value, errors.New(m.text)} }

// Run starts the command and returns its exit status, 128+N for signal N, once
// it and everything that it started have ended. Close is due afterwards, unless
// Run fails: the run has then been sealed or discarded, and Status applies.
func (c *Command) Run() (int, error) {
	c.channel.send(message{kind: msgStart})
	status, err := c.supervise()
	if _, neverStarted := errors.AsType[*statusError](err); neverStarted {
		c.abandon()
		return Status(err), err
	}
	if left := c.withdraw(); err != nil && left != nil {
		err = fmt.Errorf("%w; %w", err, left)
	} else if left != nil {
		err = left
	}
	reclaimTerminal()
	c.exit = &status
	for _, warning := range c.watchlist.warnings(c.plan.View) {
		_ = c.log.Warn(warning) // a failure is kept, and reported by the seal
	}
	if err != nil {
		_ = c.log.Warn(err.Error())
	}
	if fault := c.server.Close(); fault != nil || err != nil {
		if _, closeErr := c.Close(); closeErr != nil {
			err = closeErr
		}
		return StatusUnguarded, fmt.Errorf("%w (run folder: %s)", err, c.log.Folder())
	}
	return status, nil
}

func (c *Command) supervise() (int, error) {
	messages := c.channel.stream()
	for {
		select {
		case <-c.faulted:
			return StatusUnguarded, nil
		case <-c.attached.gone():
			return StatusUnguarded, errUnmounted
		case sig := <-c.signals:
			c.channel.send(message{kind: msgSignal, value: int(numberOf(sig))})
		case m, open := <-messages:
			switch {
			case !open:
				return StatusUnguarded, errInitGone
			case m.kind == msgInterrupted:
				c.interrupted = isForegroundJob()
			case m.kind == msgExited:
				return m.value, nil
			case m.kind == msgFailed:
				return m.value, failure(m)
			case m.kind == msgUnavailable:
				return StatusUnguarded, &statusError{StatusUnguarded, errors.New(m.text)}
			case m.kind == msgStopped:
				stopLike(syscall.Signal(m.value))
			case m.kind == msgContinued:
				c.channel.send(message{kind: msgAwake})
			}
		}
	}
}

// Interrupted reports whether Ctrl-C killed the command. A shell leaves its loop
// or script only if its own child then dies of SIGINT too.
func (c *Command) Interrupted() bool { return c.interrupted }

// Close seals the log and returns the seal. Without a Run, it discards the run.
func (c *Command) Close() (seal string, err error) {
	if c.exit == nil {
		c.abandon()
		return "", nil
	}
	defer signal.Stop(c.signals)
	return c.finish(c.exit)
}

func (c *Command) abandon() {
	signal.Stop(c.signals)
	_ = c.withdraw() // the reason for giving up is already on its way to the user
	c.discard()
}

// withdraw ends every process of the run, and only then takes the mount away.
func (c *Command) withdraw() error {
	var status unix.WaitStatus
	if c.channel != nil {
		c.channel.close()
	}
	if c.init > 0 {
		// In the shared tier init has work to do, on finding the channel closed.
		_ = unix.Kill(c.init, map[bool]syscall.Signal{true: unix.SIGCONT, false: unix.SIGKILL}[c.plan.isShared()])
		for {
			if _, err := unix.Wait4(c.init, &status, 0, nil); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		c.init = 0
	}
	if c.attached != nil && status != 0 {
		c.attached.release()
		return errors.New("processes of the command may live on, so the dead mount stays; end them, then run `roguard unmount`")
	}
	return c.attached.detach()
}
