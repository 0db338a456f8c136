package mount

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A plan tells init what to do. It does not travel as arguments, which would
// make init match a pkill that is aimed at the command or the server.
type plan struct {
	Tier     audit.Tier
	Landlock landlockABI
	// Disk is the type of the filesystem beneath the mount, if Seatbelt can bar the way to that.
	Disk      string
	View      *view
	Inherited inheritance
	User      *User
	Argv      []string
}

// A landlockABI is the version of Landlock that the kernel has, or 0.
type landlockABI int

func (p *plan) isShared() bool { return p.Tier == audit.TierShared }

func (p *plan) header() audit.Header {
	limits, warnings := p.Inherited.notes()
	return audit.Header{
		Tier: p.Tier, Landlock: int(p.Landlock), Mountpoint: p.View.Dir, Command: redact.MaskArgs(p.Argv),
		Outside: p.View.Writable, Hidden: p.hiddenSockets(), Limits: append(limits, p.limits()...), Warnings: warnings,
	}
}

// limits says where this run falls short of docs/security.md's first column.
func (p *plan) limits() (limits []string) {
	v := p.View
	switch {
	case !v.isOpen():
		limits = append(limits, "writes outside the folder are not recorded")
	case v.MachineRoot:
		limits = append(limits, "files outside the folder are neither guarded nor recorded, and root can write the disk beneath it")
	default:
		limits = append(limits, "files outside the folder are neither guarded nor recorded")
	}
	return append(limits, p.tierLimits()...)
}
