package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Inside lists the other processes whose working directory, or one of whose open
// files, is within dir. An ordinary user sees only their own processes.
func Inside(dir string) (holders []Holder, err error) {
	err = eachProcess(func(p procfs, pid int) {
		if pid != os.Getpid() && p.holds(pid, dir) {
			holders = append(holders, Holder{pid, strings.TrimSpace(string(p.read(pid, "comm", 64)))})
		}
	})
	return holders, err
}

// Children lists the processes whose parent is the given one, as far as /proc can be read.
func Children(parent int) (children []int) {
	_ = eachProcess(func(p procfs, pid int) {
		if stat, err := p.stat(pid); err == nil && stat.parent == parent {
			children = append(children, pid)
		}
	})
	return children
}

func eachProcess(visit func(procfs, int)) error {
	root, err := os.Open("/proc")
	if err != nil {
		return err
	}
	defer root.Close()
	names, err := root.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			visit(procfs{root}, pid)
		}
	}
	return err
}

func (p procfs) holds(pid int, dir string) bool {
	if paths.Within(p.readlink(pid, "cwd"), dir) {
		return true
	}
	descriptors, err := p.open(pid, "fd")
	if err != nil {
		return false
	}
	defer descriptors.Close()
	names, _ := descriptors.Readdirnames(-1)
	return slices.ContainsFunc(names, func(fd string) bool { return paths.Within(p.readlink(pid, "fd/"+fd), dir) })
}
