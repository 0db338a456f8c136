package sandbox

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// tiers has the strictest first.
var tiers = []audit.Tier{audit.TierNamespace, audit.TierShared}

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
	if !p.isShared() {
		attr.Sys = newNamespaces()
	}
	pid, err := syscall.ForkExec("/proc/self/exe", argv, attr)
	if err != nil && !p.isShared() {
		err = obstacle.Namespace("create namespaces", err)
	}
	return pid, err
}

func newNamespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if !mountpoint.CanMount() {
		// Ids stay as they are, so the right to mount has to be carried across exec.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return attr
}

// setUpInit is init's first step.
func setUpInit(server *channel, p *plan) error {
	if p.isShared() {
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	return mountView(server, p.View)
}
