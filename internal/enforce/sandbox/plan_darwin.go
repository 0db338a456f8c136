package sandbox

import (
	"slices"

	"github.com/roguard/roguard/internal/enforce/mountpoint"
)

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
