package proc

import (
	"errors"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
)

// A search opens a file every few microseconds, and a thread's stat file costs a sixth of that to read.
// Its pagemap answers sooner: that file stays with the address space that it was opened on, which exec gives up.
const (
	// A thread's pagemap is opened once it has asked this often.
	busyReader = 16
	// The pagemap shows neither setsid, nor an exec while another process keeps the old address space alive.
	// So the stat file is still read this often.
	recheckTime = time.Millisecond
)

var epoch = time.Now()

// readerState is what LookupReader knows of a thread.
type readerState struct {
	lookups atomic.Uint64
	// pagemap stays nil if it cannot be opened, or would not tell.
	pagemap atomic.Pointer[os.File]
	// checked is when the thread's identity was last read, as the time since epoch.
	checked atomic.Int64
}

// LookupReader is Lookup for a request that only reads.
func (c *Callers) LookupReader(tid uint32) *audit.Process {
	known := c.known(tid)
	if known == nil {
		return c.Lookup(tid)
	}
	now := time.Since(epoch)
	if now-time.Duration(known.checked.Load()) < recheckTime && isAlive(known.pagemap.Load()) {
		return known.process
	}
	if known.lookups.Add(1) == busyReader {
		c.openPagemap(tid, known) // The Lookup below shows that it is of the same program.
	}
	process := c.Lookup(tid)
	if process == known.process {
		known.checked.Store(int64(now))
	}
	return process
}

func (c *Callers) openPagemap(tid uint32, known *thread) {
	// Before its first exec, a process may have its parent's address space.
	if leader, err := c.kernel.stat(known.process.PID); err != nil || leader.isFork {
		return
	}
	pagemap, err := c.kernel.open(int(tid), "task/"+strconv.Itoa(int(tid))+"/pagemap")
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.threads[tid] != known {
		_ = pagemap.Close() // It has been evicted, so nobody else would.
		return
	}
	known.checked.Store(-int64(recheckTime))
	known.pagemap.Store(pagemap)
}

// isAlive reads one byte, which is no whole entry. The kernel checks that only if the address space is still in use.
func isAlive(pagemap *os.File) bool {
	if pagemap == nil {
		return false
	}
	var one [1]byte
	_, err := pread(pagemap, one[:])
	return errors.Is(err, unix.EINVAL)
}
