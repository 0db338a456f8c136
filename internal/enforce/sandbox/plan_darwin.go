package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
)

// Tiers are those in which a command can run here.
var Tiers = []audit.Tier{audit.TierShared}

// hidesInWritable says whether the shared tier can hide what lies in a writable path.
const hidesInWritable = true

var errNoOtherUser = errors.New("on macOS only its own user can use the mount; " +
	"drop --user, and start roguard with `sudo -u`")

// probeSystem tries the profile while the real folder is still in sight, and so learns
// whether Seatbelt would keep a process from it once the mount has gone.
func (p *plan) probeSystem() error {
	var stat unix.Statfs_t
	if unix.Statfs(p.View.Dir, &stat) == nil {
		p.Disk = unix.ByteSliceToString(stat.Fstypename[:])
		mayList := func(dir string) bool { return p.try("/bin/ls", dir) == nil }
		if mayList("/") && !mayList(p.View.Dir) {
			return nil
		}
	}
	p.Disk = ""
	if err := p.try("/bin/ls", "/"); err != nil {
		return fmt.Errorf("cannot confine the command: %w; Seatbelt does not nest, "+
			"so start roguard outside any sandbox, or use `roguard mount`", err)
	}
	return nil
}

func (p *plan) try(argv ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	trial := exec.CommandContext(ctx, sandboxExec, append(p.seatbelt(), argv...)...)
	trial.Dir = "/"
	if output, err := trial.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.Join(strings.Fields(string(output)), " "), err)
	}
	return nil
}

func (*plan) forkInit(argv []string, attr *syscall.ProcAttr) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	return syscall.ForkExec(self, argv, attr)
}

// setUpInit has nothing to do: no process but launchd can adopt orphans.
func setUpInit(*channel, *plan) error { return nil }

func (p *plan) hiddenSockets() []string { return p.View.Sockets }

func (p *plan) tierLimits() []string {
	outliving := "a process that detaches itself can outlive the run, still confined"
	if p.Disk == "" {
		outliving += "; once the mount has gone, it can change the folder"
	}
	return slices.Concat(mountpoint.Limits, []string{
		outliving,
		"a daemon that is started during the run, from the same terminal program, is taken for the command's",
		"a system service that the command can reach may act for it",
	})
}

func (*plan) nestingObstacle() string {
	return "Seatbelt does not nest; turn the client's sandbox off, or use `roguard mount`"
}
