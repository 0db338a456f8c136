package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// firstParent is noted while it is alive.
var firstParent = os.Getppid()

// Descendants lists the living processes below this one, parents first. If group is not 0, it lists only
// those in that process group, which a child must have begun.
//
// Orphans go to launchd. The only ones that are surely ours are younger than this process,
// and are in that group or in one that this process's parent leads.
func Descendants(group int) []Descendant {
	const zombie = 5 // SZOMB
	self, err := describe(os.Getpid())
	if err != nil {
		return nil
	}
	ours := group
	if ours == 0 && unix.Getpgrp() == firstParent {
		ours = firstParent
	}
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := processTree{}
	for _, info := range processes {
		parent := int(info.Eproc.Ppid)
		if parent == 1 && ours != 0 && int(info.Eproc.Pgid) == ours {
			parent = os.Getpid()
		}
		if isYounger(&info, self) {
			all[parent] = append(all[parent], member{
				Descendant: Descendant{PID: int(info.Proc.P_pid), Started: info.Proc.P_starttime.Nano()},
				group:      int(info.Eproc.Pgid),
				zombie:     info.Proc.P_stat == zombie,
			})
		}
	}
	return all.below(os.Getpid(), group)
}

func startOf(pid int) int64 {
	info, err := describe(pid)
	if err != nil {
		return 0
	}
	return info.Proc.P_starttime.Nano()
}
