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
	pids, err := allPIDs()
	for _, pid := range pids {
		if pid != os.Getpid() && holds(pid, dir) {
			holders = append(holders, Holder{pid, strings.TrimSpace(string(local.read(pid, "comm", 64)))})
		}
	}
	return holders, err
}

// Children lists the processes whose parent is the given one, as far as /proc can be read.
func Children(parent int) []int {
	pids, _ := allPIDs()
	return slices.DeleteFunc(pids, func(pid int) bool {
		stat, err := local.stat(pid)
		return err != nil || stat.parent != parent
	})
}

func allPIDs() (pids []int, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

func holds(pid int, dir string) bool {
	leadsInside := func(link string) bool { return paths.Within(local.readlink(pid, link), dir) }
	descriptors, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/fd") // Another user's cannot be listed.
	return leadsInside("cwd") ||
		slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool { return leadsInside("fd/" + fd.Name()) })
}
