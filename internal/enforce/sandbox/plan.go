package sandbox

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
)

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
	if exposed := p.exposed(); len(exposed) > 0 {
		warnings = append(warnings, "the command can read "+lists.Abbreviate(exposed, 3)+
			": only the namespace tier can hide what lies in a writable path")
	}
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
	return slices.Concat([]string{p.View.recordLimit()}, p.hidingLimits(), p.tierLimits())
}

func (v *view) recordLimit() string {
	scanned := lists.Without(v.Roots, func(root audit.Root) bool { return !root.Scanned })
	folders := "the folder"
	if len(scanned) > 1 {
		folders = "the guarded folders"
	}
	switch {
	case len(scanned) < len(v.Roots):
		return "nothing outside " + folders + " and home is recorded, nor in home's toolchains and writable paths"
	case !v.isAllWritable():
		return "nothing outside " + folders + " is recorded"
	case v.HostRoot:
		return "files outside " + folders + " are neither guarded nor recorded, and root can write the disk beneath"
	}
	return "files outside " + folders + " are neither guarded nor recorded"
}

func (p *plan) hidingLimits() []string {
	const later = "where nothing is recorded, a credential that is made or replaced during the run may be readable"
	exposed := p.exposed()
	switch {
	case p.View.isAllWritable() && p.isShared() && !hidesInWritable:
		return []string{"no credential is hidden, since Landlock cannot hide what lies in a writable path"}
	case len(exposed) > 0:
		return []string{later, "Landlock cannot hide what lies in a writable path: " + lists.Abbreviate(exposed, 3)}
	}
	return []string{later}
}

// exposed returns what should be hidden, and can be read all the same.
func (p *plan) exposed() []string {
	return lists.Without(p.View.Hidden, func(path string) bool {
		return !p.isShared() || hidesInWritable || !p.View.liesInWritable(path)
	})
}
