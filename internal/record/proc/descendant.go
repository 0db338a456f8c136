package proc

import (
	"os"
	"syscall"
)

// A Descendant is a living process below another.
type Descendant struct {
	PID int
	// Started tells it from a later process with the same id. Its unit is the kernel's own.
	Started int64
}

// Signal does nothing if the process has ended.
func (d Descendant) Signal(sig syscall.Signal) {
	// On Linux this holds a pidfd, so the id cannot pass to another process between the look and the signal.
	process, err := os.FindProcess(d.PID)
	if err != nil {
		return
	}
	defer process.Release() //nolint:errcheck // it only closes the pidfd
	if startOf(d.PID) == d.Started {
		_ = process.Signal(sig)
	}
}

// Program returns what the process runs, as far as that can be read, with secrets redacted.
func (d Descendant) Program() (exe string, argv []string) {
	p := local.program(d.PID)
	return p.exe, p.argv()
}

// A processTree has the processes of the machine by their parent's id.
type processTree map[int][]member

type member struct {
	Descendant
	group  int
	zombie bool
}

// below lists the living descendants of ancestor, parents first.
// If group is not 0, it lists only those in that process group.
func (tree processTree) below(ancestor, group int) (living []Descendant) {
	queue := tree[ancestor]
	delete(tree, ancestor)
	for i := 0; i < len(queue); i++ {
		m := queue[i]
		if !m.zombie && (group == 0 || m.group == group) {
			living = append(living, m.Descendant)
		}
		queue = append(queue, tree[m.PID]...)
		delete(tree, m.PID) // a list that was made while ids were reused may hold a cycle
	}
	return living
}
