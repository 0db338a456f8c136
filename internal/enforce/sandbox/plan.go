package sandbox

import "github.com/roguard/roguard/audit"

// A plan tells init what to do. It does not travel as arguments, which would
// make init match a pkill that is aimed at the command or the server.
type plan struct {
	Tier     audit.Tier
	Landlock landlockABI
	// Disk is the type of the filesystem beneath the mount, if Seatbelt can bar the way to that.
	Disk      string
	View      *view
	Inherited descriptors
	User      *User
	Argv      []string

	// env is init's environment, and so is not sent to it.
	env []string
}

// A landlockABI is the version of Landlock that the kernel has, or 0.
type landlockABI int

func (p *plan) isShared() bool { return p.Tier == audit.TierShared }

func (p *plan) header() audit.Header {
	limits, warnings := p.Inherited.notes()
	return audit.Header{
		Tier:       p.Tier,
		Landlock:   int(p.Landlock),
		Mountpoint: p.View.Dir,
		Roots:      p.View.Roots,
		Outside:    p.View.Writable,
		Hidden:     p.hiddenSockets(),
		Unwatched:  p.View.Unwatched,
		Limits:     append(limits, p.limits()...),
		Warnings:   warnings,
	}
}

// limits says where this run falls short of docs/security.md's first column.
func (p *plan) limits() []string {
	outside := "files outside the folder are neither guarded nor recorded"
	switch {
	case !p.View.isAllWritable():
		outside = "writes outside the folder are not recorded"
	case p.View.HostRoot:
		outside += ", and root can write the disk beneath it"
	}
	return append([]string{outside}, p.tierLimits()...)
}
