package proc

import (
	"bytes"
	"os"
	"strconv"
)

// Descendants lists the living processes below this one, parents first, as far as /proc
// can be read. If group is not 0, it lists only those in that process group.
func Descendants(group int) []Descendant {
	all := processTree{}
	pids, _ := allPIDs()
	for _, pid := range pids {
		if m, parent, ok := memberOf(pid); ok {
			all[parent] = append(all[parent], m)
		}
	}
	return all.below(os.Getpid(), group)
}

// More field numbers from proc_pid_stat(5).
const fieldState, fieldGroup, fieldThreads = 3, 5, 20

func memberOf(pid int) (m member, parent int, ok bool) {
	line := local.read(pid, "stat", 1024)
	fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
	if len(fields) <= fieldStartTime-fieldState {
		return member{}, 0, false
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(string(fields[field-fieldState]), 10, 64)
		return n
	}
	return member{
		Descendant: Descendant{PID: pid, Started: number(fieldStartTime)},
		group:      int(number(fieldGroup)),
		// A process also shows as a zombie when only its first thread has ended.
		zombie: string(fields[0]) == "Z" && number(fieldThreads) <= 1,
	}, int(number(fieldParent)), true
}

func startOf(pid int) int64 {
	m, _, _ := memberOf(pid)
	return m.Started
}
