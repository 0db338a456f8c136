package mount

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/paths"
	"github.com/roguard/roguard/internal/secret"
)

// A Command is a program in namespaces of its own, where the guard covers the
// policy's folder and cannot be removed. It inherits this process's environment,
// standard streams, process group and terminal, and works in that folder.
type Command struct {
	*guard
	init        int // a child that has not been reaped, or 0
	channel     *channel
	signals     chan os.Signal
	faulted     chan struct{}
	exit        *int
	interrupted bool
}

// Prepare sets up the guard and finds the program, which waits for Run. From now
// until Close, signals to this process are meant for the command.
func Prepare(config Config, argv []string) (*Command, error) {
	if len(argv) == 0 {
		return nil, errors.New("no command to run")
	}
	c := &Command{faulted: make(chan struct{})}
	onFault := config.OnFault
	config.OnFault = func(err error) {
		close(c.faulted)
		if onFault != nil {
			onFault(err)
		}
	}
	inherited := inheritanceFor(config.Policy.Dir())
	limits, warnings := inherited.notes()
	var err error
	c.guard, err = newGuard(config, audit.Header{
		Tier: audit.TierNamespace, Mountpoint: config.Policy.Dir(), Command: secret.MaskArgs(argv),
		Limits: append(limits, "files outside the folder are neither guarded nor recorded"), Warnings: warnings,
	})
	if err != nil {
		return nil, err
	}
	c.signals = catchRelayed()
	if err := c.prepare(argv, inherited); err != nil {
		c.abandon()
		return nil, err
	}
	return c, nil
}

func (c *Command) prepare(argv []string, inherited inheritance) (err error) {
	ours, theirs, err := newChannel()
	if err != nil {
		return err
	}
	c.channel = ours
	// The command has no business with its own record, or with earlier runs'.
	dir := c.log.Header().Dir
	store, err := audit.Store()
	if err != nil || paths.Within(dir, store) {
		store = ""
	}
	privileged := canMount()
	c.init, err = startInit(int(theirs.Fd()), inherited, privileged)
	_ = theirs.Close()
	if err != nil {
		return notPermitted("create namespaces", err)
	}
	c.channel.sendPlan(plan{dir, []string{c.log.Folder(), store}, argv})
	mounted, err := c.expect(msgMounted)
	if err != nil {
		return err
	}
	if err := c.server.Serve(fuse.Connection{Device: mounted.files[0], Proc: mounted.files[1], OneUser: !privileged}); err != nil {
		return err
	}
	_, err = c.expect(msgReady)
	return err
}

func startInit(channel int, inherited inheritance, privileged bool) (pid int, err error) {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if !privileged {
		// Ids stay as they are, so the right to mount has to be carried across exec.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	// Starting in "/" keeps init from holding the real tree as its working directory.
	return syscall.ForkExec("/proc/self/exe", []string{initName, strconv.Itoa(channel)}, &syscall.ProcAttr{
		Dir: "/", Env: os.Environ(), Files: inherited.files(channel), Sys: attr,
	})
}

var errInitGone = errors.New("the run's first process was killed, and the command with it")

func (c *Command) expect(kind messageKind) (message, error) {
	m, err := c.channel.receive()
	switch {
	case err == nil && m.kind == kind && (kind != msgMounted || len(m.files) == 2):
		return m, nil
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
	c.endInit()
	reclaimTerminal()
	c.exit = &status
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
	c.discard()
	c.endInit()
}

// endInit returns when every process in the PID namespace has gone.
func (c *Command) endInit() {
	if c.init > 0 {
		_ = unix.Kill(c.init, unix.SIGKILL)
		for {
			if _, err := unix.Wait4(c.init, nil, 0, nil); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		c.init = 0
	}
	if c.channel != nil {
		c.channel.close()
	}
}
