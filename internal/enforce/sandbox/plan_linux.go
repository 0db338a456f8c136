package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/obstacle"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Tiers are those in which a command can run here, the strictest first.
var Tiers = []audit.Tier{audit.TierNamespace, audit.TierShared}

// hidesInWritable says whether the shared tier can hide what lies in a writable path.
const hidesInWritable = false

var errNoOtherUser = errors.New("only root, with CAP_SYS_ADMIN, can run a command as another user; " +
	"drop --user, or use sudo")

// probeSystem notes what the kernel offers, and fails if that is too little.
func (p *plan) probeSystem() error {
	// Before Linux 5.19, Landlock forbids every move between folders.
	p.Landlock = kernelLandlock()
	if p.isShared() && p.Landlock < abiRefer {
		return obstacle.Errorf(obstacle.NoLandlock, "cannot confine the command without Landlock; "+
			"use Linux 5.19 or later with lsm=landlock, and let seccomp allow it")
	}
	return nil
}

func (p *plan) forkInit(argv []string, attr *syscall.ProcAttr) (int, error) {
	const self = "/proc/self/exe"
	if p.isShared() {
		return syscall.ForkExec(self, argv, attr)
	}
	attr.Sys = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if !mountpoint.CanMount() {
		// Ids stay as they are, so the right to mount has to be carried across exec.
		attr.Sys.Cloneflags |= unix.CLONE_NEWUSER
		attr.Sys.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.Sys.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.Sys.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		if len(p.View.Layers) > 0 {
			// An overlay works with the rights of whoever mounted it, in a folder of mode 0.
			attr.Sys.AmbientCaps = append(attr.Sys.AmbientCaps, unix.CAP_DAC_OVERRIDE)
		}
	}
	pid, err := syscall.ForkExec(self, argv, attr)
	return pid, obstacle.Namespace("create namespaces", err)
}

// setUpInit is init's first step.
func setUpInit(server *channel, p *plan) error {
	if p.isShared() {
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	return mountView(server, p.View, p.Inherited)
}

func (p *plan) hiddenSockets() []string {
	if p.isShared() && p.Landlock < abiSockets {
		return nil
	}
	return p.View.Sockets
}

func (p *plan) tierLimits() (limits []string) {
	v := p.View
	if lacks := p.landlockLacks(); lacks != nil {
		limits = append(limits, fmt.Sprintf("Landlock ABI %d cannot stop %s", p.Landlock, strings.Join(lacks, ", ")))
	}
	if !p.isShared() {
		return limits
	}
	protected := slices.Concat(v.RunFolders, v.ReadOnly, v.movableAbove(v.outermostFirst()))
	exposed := slices.DeleteFunc(protected, func(path string) bool {
		return !v.isWritable(path) || isMissing(path) && !slices.Contains(v.RunFolders, path)
	})
	if len(exposed) > 0 {
		limits = append(limits, "the command can change or move what lies in a writable path, so keep the seal: "+
			lists.Abbreviate(paths.Outermost(exposed), 3))
	}
	if len(v.unreadable()) > 0 {
		limits = append(limits, "a file that appears later, in a folder above a hidden one, cannot be read")
	}
	if len(p.hiddenSockets()) > 0 {
		limits = append(limits, "a socket that appears later, in a folder above a hidden one, is hidden too")
	}
	for _, a := range v.Aliases {
		limits = append(limits, a.Limit())
	}
	return limits
}

func (p *plan) landlockLacks() (lacks []string) {
	if p.Landlock < abiScopes && p.isShared() {
		lacks = append(lacks, "signals to roguard and your other processes")
	} else if p.Landlock < abiScopes {
		lacks = append(lacks, "signals to roguard's process group")
	}
	if !p.isShared() || p.View.isAllWritable() {
		return lacks
	}
	if p.Landlock < abiTruncate {
		lacks = append(lacks, "truncating files outside")
	}
	if p.Landlock < abiSockets {
		lacks = append(lacks, "the use of container and session sockets")
	}
	return append(lacks, "changes to modes and times outside")
}

// nestingObstacle returns why bubblewrap cannot start inside, and the way out, or "".
func (p *plan) nestingObstacle() string {
	switch {
	case p.isShared() && p.Landlock < abiScopes:
		return "before Linux 6.12 the shared tier forbids mounting; " +
			"turn the client's sandbox off, or use --tier namespace"
	case p.isShared() && p.View.HostRoot:
		return "root may not mount here; use --user with --outside rw"
	case p.isShared() && !p.View.isAllWritable():
		return "Landlock's file rules forbid mounting; --outside rw drops them"
	case p.View.HostRoot && !p.View.isAllWritable():
		return "kernel settings are read-only for root; --user runs the command as someone else"
	}
	return ""
}
