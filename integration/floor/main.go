//go:build linux

// Floor is a bare FUSE server, which shows what any server that sees every open must cost.
//
//	floor FOLDER
//
// It mounts over the folder, serves it to root until it is unmounted, and prints how many opens it saw. It has no
// rules, identity or log. It lets the kernel cache everything for a day, so nothing else may change the folder.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	maxWrite   = 1 << 20
	headerRoom = 8 << 10
	// Waking a thread costs more than a request does, so the server asks for this long before it sleeps.
	spinTime = 100 * time.Microsecond
	// A yield that lasts this long shows that others want the CPU. Each would then cost a time slice,
	// so the server does not spin for that many times as long.
	crowdedYield, crowdedFactor = 500 * time.Microsecond, 50
)

// A server answers one request at a time.
type server struct {
	device int
	// nodes is indexed by id.
	nodes          []*node
	opens          int
	crowdedUntil   time.Time
	request, reply []byte
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: floor FOLDER")
	}
	s, err := mount(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := s.serve(); !errors.Is(err, unix.ENODEV) {
		log.Fatal(err)
	}
	fmt.Println(s.opens)
}

func mount(folder string) (*server, error) {
	unix.Umask(0)
	top, folderErr := unix.Open(folder, unix.O_DIRECTORY, 0)
	device, deviceErr := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_NONBLOCK, 0)
	if err := errors.Join(folderErr, deviceErr); err != nil {
		return nil, err
	}
	root := &node{id: fuse.FUSE_ROOT_ID, name: ".", fd: top, children: map[string]*node{}}
	root.parent = root
	s := &server{
		device: device, nodes: []*node{nil, root},
		request: make([]byte, maxWrite+headerRoom), reply: make([]byte, maxWrite+headerRoom),
	}
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0", device)
	return s, unix.Mount("floor", folder, "fuse", unix.MS_NOATIME, options)
}

func (s *server) serve() error {
	for {
		if err := s.receive(); err != nil {
			return err
		}
		header := in[fuse.InHeader](s)
		if header.Opcode == opForget || header.Opcode == opBatchForget {
			continue // Nodes are kept for ever, and these get no answer.
		}
		s.reply = s.reply[:0]
		answer := out[fuse.OutHeader](s)
		var err error = unix.ENOSYS // The kernel then does without FLUSH, OPENDIR, ACCESS, xattrs and the like.
		if int(header.Opcode) < len(handlers) && handlers[header.Opcode] != nil {
			err = handlers[header.Opcode](s, s.nodes[header.NodeId])
		}
		if err != nil {
			answer.Status = -int32(fuse.ToStatus(err))
			s.reply = s.reply[:unsafe.Sizeof(*answer)]
		}
		answer.Length = uint32(len(s.reply))
		answer.Unique = header.Unique
		// ENOENT says that the caller has stopped waiting.
		if errno := s.transfer(unix.SYS_WRITE, s.reply); errno != 0 && errno != unix.ENOENT {
			return errno
		}
	}
}

// receive waits for the next request.
func (s *server) receive() error {
	for start := time.Now(); ; {
		switch errno := s.transfer(unix.SYS_READ, s.request); errno {
		case 0:
			return nil
		case unix.EAGAIN, unix.EINTR, unix.ENOENT:
		default:
			return errno
		}
		now := time.Now()
		if now.Sub(start) > spinTime || now.Before(s.crowdedUntil) {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s.device), Events: unix.POLLIN}}, -1) // The read will tell.
			continue
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
		if yielded := time.Since(now); yielded > crowdedYield {
			s.crowdedUntil = now.Add(crowdedFactor * yielded)
		}
	}
}

// transfer reads or writes the device. That never waits, so the runtime need not know.
func (s *server) transfer(call uintptr, data []byte) unix.Errno {
	_, _, errno := unix.RawSyscall(call, uintptr(s.device), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
	return errno
}

// in returns the request as a T, which starts with the header.
func in[T any](s *server) *T { return (*T)(unsafe.Pointer(&s.request[0])) }

// after returns what follows a T in the request.
func after[T any](s *server) []byte {
	return s.request[unsafe.Sizeof(*in[T](s)):in[fuse.InHeader](s).Length]
}

// out adds an empty T to the reply.
func out[T any](s *server) *T {
	var empty T
	start := len(s.reply)
	s.reply = s.reply[:start+int(unsafe.Sizeof(empty))]
	added := (*T)(unsafe.Pointer(&s.reply[start]))
	*added = empty
	return added
}

// fill adds to the reply what read puts in a buffer of that size.
func (s *server) fill(size uint32, read func([]byte) (int, error)) error {
	start := len(s.reply)
	n, err := read(s.reply[start : start+int(size)])
	s.reply = s.reply[:start+max(n, 0)]
	return err
}
