package proc

import (
	"bytes"
	"os"
	"strconv"
	"sync"

	"github.com/roguard/roguard/audit"
)

const maxThreads = 64 // each holds one or two descriptors

// Callers turns the thread ids that FUSE reports into processes. It returns the
// same *audit.Process until that process calls exec. It is safe for concurrent use.
type Callers struct {
	*ancestry

	// mu is never held while reading /proc, which can wait for the caller's own locks.
	mu      sync.Mutex
	threads map[uint32]*thread
}

// A thread keeps its stat file open: one read then shows whether it is still
// the same program, and the id cannot come to mean another thread.
type thread struct {
	image
	stat *os.File
	readerState
}

func (t *thread) close() {
	_ = t.stat.Close()
	_ = t.pagemap.Load().Close() // It may be nil.
}

// NewCallers looks threads up in dir, the /proc of the PID namespace that mounted.
// It owns dir from then on. Ancestry ends below process 1, and below init.
func NewCallers(dir *os.File, init int) *Callers {
	return &Callers{ancestry: newAncestry(kernel{dir: dir}, init), threads: map[uint32]*thread{}}
}

// Close releases the descriptors.
func (c *Callers) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.threads {
		t.close()
	}
	clear(c.threads)
	_ = c.kernel.dir.Close()
}

// Lookup returns the process of a thread that is waiting for an answer, with as
// much as can be read about it. It returns nil for id 0, which is the kernel or
// a thread in another namespace.
func (c *Callers) Lookup(tid uint32) *audit.Process {
	if tid == 0 {
		return nil
	}
	if known := c.known(tid); known != nil {
		if now, err := readStat(known.stat); err == nil && now.identity == known.identity {
			return known.process
		}
	}
	found, err := c.resolve(int(tid))
	if err != nil {
		return &audit.Process{PID: int(tid)}
	}
	c.remember(tid, found)
	return found.process
}

func (c *Callers) known(tid uint32) *thread {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.threads[tid]
}

// Groups returns a thread's supplementary groups, or none if it cannot tell.
// Unlike Lookup, it does not wait for the thread's memory.
func (c *Callers) Groups(tid uint32) (groups []uint32) {
	_, rest, _ := bytes.Cut(c.kernel.read(int(tid), "status", 1<<20), []byte("\nGroups:"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	for field := range bytes.FieldsSeq(line) {
		if group, err := strconv.ParseUint(string(field), 10, 32); err == nil {
			groups = append(groups, uint32(group))
		}
	}
	return groups
}

func (c *Callers) resolve(tid int) (*thread, error) {
	pid, err := c.kernel.processOf(tid)
	if err != nil {
		return nil, err
	}
	file, err := c.kernel.open(tid, "task/"+strconv.Itoa(tid)+"/stat")
	if err != nil {
		return nil, err
	}
	own, err := readStat(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &thread{image: image{own.identity, c.process(pid, tid, maxAncestors)}, stat: file}, nil
}

func (c *Callers) remember(tid uint32, t *thread) {
	c.mu.Lock()
	defer c.mu.Unlock()
	evict := tid
	if c.threads[tid] == nil && len(c.threads) >= maxThreads {
		for other := range c.threads { // any one will do
			evict = other
			break
		}
	}
	if old := c.threads[evict]; old != nil {
		old.close()
		delete(c.threads, evict)
	}
	c.threads[tid] = t
}
