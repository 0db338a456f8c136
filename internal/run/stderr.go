package run

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A write that is refused without passing a gate shows only in the command's own error. This file learns the end of
// its standard error where that changes nothing for the command: a file is read afterwards, and a pipe gets another in
// front of it. A terminal is left alone.

// heardBytes is how much of the end is kept.
const heardBytes = 64 << 10

// An errorStream is the command's standard error.
type errorStream interface {
	// end is for when the command's processes have gone. It reports false if it cannot tell what they wrote.
	end() (text string, isKnown bool)
	// close waits until all of that has been passed on.
	close()
}

// listen may change spec's streams.
func listen(spec *sandbox.Spec) errorStream {
	start, err := realfs.File(unix.Stderr).Stat()
	switch {
	case err != nil:
	case start.Mode&unix.S_IFMT == unix.S_IFREG:
		return errorFile{start}
	case start.Mode&unix.S_IFMT == unix.S_IFIFO:
		if pipe, err := newErrorPipe(spec.User); err == nil {
			spec.Streams = map[int]*os.File{unix.Stderr: pipe.inlet}
			// Two streams that share a pipe must keep their order.
			if output, err := realfs.File(unix.Stdout).Stat(); err == nil && output.ID() == start.ID() {
				spec.Streams[unix.Stdout] = pipe.inlet
			}
			return pipe
		}
	}
	return unheard{}
}

type unheard struct{}

func (unheard) end() (string, bool) { return "", false }
func (unheard) close()              {}

// An errorFile has the state that the file had at the start.
type errorFile struct{ start realfs.Stat }

func (errorFile) close() {}

func (f errorFile) end() (string, bool) {
	name, err := realfs.File(unix.Stderr).Path()
	if err != nil {
		return "", false
	}
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	now, err := realfs.File(file.Fd()).Stat()
	if err != nil || now.ID() != f.start.ID() {
		return "", false
	}
	text, err := io.ReadAll(io.NewSectionReader(file, max(f.start.Size, now.Size-heardBytes), heardBytes))
	return string(text), err == nil
}

// An errorPipe passes on what the command writes, and keeps the end of it.
type errorPipe struct {
	inlet, outlet *os.File
	// target is a copy of our standard error. A write to the original would end this process if the reader has gone.
	target  int
	relayed chan struct{}

	// mu is held for each read, and never for a write, so that a slow reader cannot keep the run from its seal.
	mu    sync.Mutex
	heard []byte
	// rest is what end found in the pipe.
	rest []byte
}

func newErrorPipe(as *sandbox.User) (*errorPipe, error) {
	outlet, inlet, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	target, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return nil, errors.Join(err, outlet.Close(), inlet.Close())
	}
	if as != nil {
		_ = inlet.Chown(int(as.UID), int(as.GID)) // Without this, only /dev/stderr cannot be opened.
	}
	p := &errorPipe{inlet: inlet, outlet: outlet, target: target, relayed: make(chan struct{})}
	go p.relay()
	return p, nil
}

func (p *errorPipe) relay() {
	defer close(p.relayed)
	buffer := make([]byte, heardBytes)
	for {
		p.mu.Lock()
		n, err := p.outlet.Read(buffer)
		p.keepLocked(buffer[:n])
		p.mu.Unlock()
		if err != nil {
			return
		}
		if p.pass(buffer[:n]) != nil {
			_ = p.outlet.Close() // The command now finds the reader gone, too.
			return
		}
	}
}

func (p *errorPipe) keepLocked(data []byte) {
	if p.heard = append(p.heard, data...); len(p.heard) > 2*heardBytes {
		p.heard = append(p.heard[:0], p.heard[len(p.heard)-heardBytes:]...)
	}
}

// pass waits for room, also if another writer has made the pipe non-blocking.
func (p *errorPipe) pass(data []byte) error {
	for len(data) > 0 {
		switch n, err := unix.Write(p.target, data); {
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(p.target), Events: unix.POLLOUT}}, -1) // The write tells.
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		default:
			data = data[n:]
		}
	}
	return nil
}

// end does not wait for the pipe's own end, since a process outside the run may have been handed its inlet.
func (p *errorPipe) end() (string, bool) {
	const largestPipe = 1 << 20
	_ = p.outlet.SetReadDeadline(time.Now()) // If it is closed, the relay has stopped already.
	p.mu.Lock()
	defer p.mu.Unlock()
	if raw, err := p.outlet.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			buffer := make([]byte, largestPipe)
			n, _ := unix.Read(int(fd), buffer) // An error means that it is empty.
			p.rest = append(p.rest, buffer[:max(n, 0)]...)
			p.keepLocked(buffer[:max(n, 0)])
		})
	}
	return string(p.heard), true
}

func (p *errorPipe) close() {
	p.end()
	<-p.relayed
	_ = p.pass(p.rest) // Nobody is left to tell.
	_ = errors.Join(p.inlet.Close(), p.outlet.Close(), unix.Close(p.target))
	p.rest, p.target = nil, -1 // A second call must not reach another file by that number.
}
