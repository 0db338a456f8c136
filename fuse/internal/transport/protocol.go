package transport

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
)

// From the kernel's include/uapi/linux/fuse.h.
const (
	opLookup      = 1
	opGetAttr     = 3
	opReadlink    = 5
	opOpen        = 14
	opRead        = 15
	opStatFs      = 17
	opRelease     = 18
	opFsync       = 20
	opGetXAttr    = 22
	opListXAttr   = 23
	opInit        = 26
	opReadDir     = 28
	opFsyncDir    = 30
	opGetLk       = 31
	opSetLk       = 32
	opSetLkw      = 33
	opInterrupt   = 36
	opReadDirPlus = 44

	notifyInvalInode = 2
	notifyInvalEntry = 3
	notifyStore      = 4
	expireOnly       = 1

	inHeaderSize  = 40
	outHeaderSize = 16
)

// A message is a request from the kernel, in a buffer that has room for any.
type message []byte

func (m message) uint32At(offset int) uint32 { return binary.NativeEndian.Uint32(m[offset:cap(m)]) }
func (m message) uint64At(offset int) uint64 { return binary.NativeEndian.Uint64(m[offset:cap(m)]) }

func (m message) opcode() uint32 { return m.uint32At(4) }
func (m message) id() uint64     { return m.uint64At(8) }
func (m message) thread() uint32 { return m.uint32At(32) }

// subject is the handle that a RELEASE is for, or the id of the request that an INTERRUPT is for.
func (m message) subject() uint64 { return m.uint64At(inHeaderSize) }

func (m message) openFlags() uint32 { return m.uint32At(inHeaderSize) }

func (m message) initFlags() uint64 {
	return uint64(m.uint32At(inHeaderSize+12)) | uint64(m.uint32At(inHeaderSize+16))<<32
}

// Logger takes go-fuse's messages. They alone tell of a request that it has answered
// with an error of its own, so that no handler saw it.
func Logger(failing func(cause error)) *log.Logger { return log.New(protocolLog{failing}, "", 0) }

type protocolLog struct{ failing func(cause error) }

func (l protocolLog) Write(message []byte) (int, error) {
	// The kernel does without a request that go-fuse does not know.
	if !bytes.HasPrefix(message, []byte("Unimplemented opcode")) {
		l.failing(fmt.Errorf("cannot understand a request from the kernel: %s", bytes.TrimSpace(message)))
	}
	return len(message), nil
}
