package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/paths"
)

// A Holder is a process that has a folder, or something below it, in use.
type Holder struct {
	PID  int
	Name string
}

// Inside lists the other processes whose working directory, or one of whose open
// files, is within dir. An ordinary user sees only their own processes.
func Inside(dir string) ([]Holder, error) {
	root, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer root.Close()
	names, err := root.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	var holders []Holder
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if p := (procfs{root}); err == nil && pid != os.Getpid() && p.holds(pid, dir) {
			holders = append(holders, Holder{pid, strings.TrimSpace(string(p.read(pid, "comm", 64)))})
		}
	}
	return holders, nil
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
