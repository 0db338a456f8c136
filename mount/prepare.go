package mount

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/lib/redact"
)

// Prepare sets up the guard and finds the program, which waits for Run. From now
// until Close, signals to this process are meant for the command.
func Prepare(config Config, confinement Confinement, argv []string) (*Command, error) {
	switch tier := confinement.Tier; {
	case len(argv) == 0:
		return nil, errors.New("no command to run")
	case tier != "" && !slices.Contains(tiers, tier):
		return nil, fmt.Errorf("a command cannot run in the tier %q on this system; use --tier %s", tier, tiers[0])
	case confinement.User != nil && !canMount():
		return nil, errNoOtherUser
	}
	v, err := newView(config, confinement)
	if err != nil {
		return nil, err
	}
	p := plan{Tier: cmp.Or(confinement.Tier, tiers[0]), View: v, Inherited: inheritanceFor(config.Policy, v), User: confinement.User, Argv: argv}
	c, err := prepare(config, p)
	if !isObstacle(err) || confinement.Tier != "" || p.isShared() {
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
	err := p.fitMachine()
	if err != nil {
		return nil, err
	}
	if p.isShared() {
		if c.attached, err = claim(p.View.Dir); err != nil {
			return nil, err
		}
	}
	header := p.header()
	if config.Typed != nil {
		header.Command = redact.MaskArgs(config.Typed)
	}
	header.Requirements = redact.MaskArgs(config.Policy.Goal().Require)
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
	// Starting in "/" keeps init from holding the real tree as its working directory.
	channel := int(theirs.Fd())
	c.init, err = c.plan.forkInit([]string{initName, strconv.Itoa(channel)}, &syscall.ProcAttr{
		Dir: "/", Env: os.Environ(), Files: c.plan.Inherited.files(channel),
	})
	if err != nil && c.plan.isShared() {
		return fmt.Errorf("cannot start a process: %w", err)
	}
	return err
}
