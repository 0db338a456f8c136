package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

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
	protected := slices.Concat(v.RunFolders, v.ReadOnly, movableAbove(v, []string{v.Dir}))
	exposed := slices.DeleteFunc(protected, func(path string) bool {
		return !v.isWritable(path) || isMissing(path) && !slices.Contains(v.RunFolders, path)
	})
	if len(exposed) > 0 {
		limits = append(limits, "the command can change or move what lies in a writable path, so keep the seal: "+
			abbreviate(outermost(exposed)))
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
	if !p.isShared() {
		return lacks
	}
	lacks = append(lacks, "reading the runs' folders")
	if p.View.isAllWritable() {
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

func abbreviate(list []string) string {
	const room = 3
	if len(list) > room {
		return fmt.Sprintf("%s and %d more", strings.Join(list[:room], ", "), len(list)-room)
	}
	return strings.Join(list, ", ")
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
