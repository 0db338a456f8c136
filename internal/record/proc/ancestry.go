// Package proc reads what the kernel says about processes. Each system has its own type kernel:
// Linux is asked through /proc, and macOS through sysctl.
package proc

import (
	"hash/maphash"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/redact"
)

const (
	maxProcesses = 4096
	maxAncestors = 64
	maxArgvBytes = 64 << 10
)

type stat struct {
	parent, session int
	identity        identity
	// started tells the process from a later one with its id. isFork says that it has not called exec.
	started int64
	isFork  bool
}

// An identity changes when a process calls exec or setsid, or its id is reused.
type identity uint64

var identitySeed = maphash.MakeSeed()

// A program is what a process runs. Each argument and variable ends in a zero byte.
type program struct {
	exe                    string
	arguments, environment []byte
}

type image struct {
	identity identity
	process  *audit.Process
}

// A Holder is a process that has a folder, or something below it, in use.
type Holder struct {
	PID  int
	Name string
}

// An ancestry describes processes, with their parents up to init. It is safe for concurrent use.
type ancestry struct {
	kernel kernel
	init   int
	// cast is nil if every process is a command.
	cast *cast
	// exits is nil if nobody asks how processes end.
	exits *Exits

	// mu is never held while asking the kernel.
	mu        sync.Mutex
	processes map[int]image
}

func newAncestry(k kernel, init int) *ancestry {
	return &ancestry{kernel: k, init: init, processes: map[int]image{}}
}

// process describes pid through one of its threads: the first may have exited.
func (a *ancestry) process(pid, tid, ancestors int) *audit.Process {
	stat, err := a.kernel.stat(pid)
	if err != nil {
		return &audit.Process{PID: pid}
	}
	a.mu.Lock()
	known := a.processes[pid]
	a.mu.Unlock()
	if known.process != nil && known.identity == stat.identity {
		return known.process
	}
	program := a.kernel.program(tid)
	p := &audit.Process{PID: pid, SID: stat.session, Exe: program.exe, Argv: program.argv()}
	if stat.parent > 1 && stat.parent != a.init && ancestors > 0 {
		p.Parent = a.process(stat.parent, stat.parent, ancestors-1)
	}
	hasOtherRoot := a.init > 1 && stat.parent <= 1 && !a.kernel.mayBeOrphanOf(a.init, pid)
	p.Outsider = hasOtherRoot || p.Parent != nil && p.Parent.Outsider
	mark(p, program.environment)
	a.assign(p, stat, program.environment)
	a.exits.notice(a.kernel, p, stat.started)
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.processes) >= maxProcesses {
		clear(a.processes) // the cost is that live processes are logged again
	}
	a.processes[pid] = image{stat.identity, p}
	return p
}

func (p program) argv() []string {
	if len(p.arguments) == 0 {
		return nil
	}
	text := strings.TrimSuffix(string(p.arguments), "\x00")
	if len(p.arguments) > maxArgvBytes {
		text = string(p.arguments[:maxArgvBytes]) + "…"
	}
	return redact.Args(strings.Split(text, "\x00"))
}
