package fuse

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// ctrlCPatience is how long a caller that handles SIGINT goes on waiting after it.
const ctrlCPatience = time.Second

// isDying reports whether a thread that waits for an answer should get EINTR. Where /proc does not tell, it never does.
func (p procFolder) isDying(thread uint32, sinceSignal time.Duration) bool {
	fd, err := p.open(strconv.Itoa(int(thread)) + "/status")
	if err != nil {
		return false
	}
	file := os.NewFile(uintptr(fd), "status")
	defer file.Close()
	status, _ := io.ReadAll(file) // What is missing counts as no signal.
	return hasFatalSignal(string(status), sinceSignal)
}

// hasFatalSignal reports whether, going by its /proc status, a thread will die as soon as it is answered.
// Many programs handle Ctrl-C only in order to exit, so after a real wait that counts too.
func hasFatalSignal(status string, sinceSignal time.Duration) bool {
	set := func(field string) uint64 {
		_, rest, _ := strings.Cut(status, "\n"+field+":\t")
		hex, _, _ := strings.Cut(rest, "\n")
		signals, _ := strconv.ParseUint(hex, 16, 64)
		return signals
	}
	harmless := set("SigBlk") | set("SigIgn") | signalSet(syscall.SIGCHLD, syscall.SIGCONT, syscall.SIGURG,
		syscall.SIGWINCH, syscall.SIGSTOP, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	handled := set("SigCgt")
	if sinceSignal >= ctrlCPatience {
		handled &^= signalSet(syscall.SIGINT)
	}
	return (set("SigPnd")|set("ShdPnd"))&^harmless&^handled != 0
}

func signalSet(signals ...syscall.Signal) (set uint64) {
	for _, signal := range signals {
		set |= 1 << (signal - 1)
	}
	return set
}
