//go:build linux

package main

import (
	"syscall"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	cacheSeconds = 24 * 60 * 60
	closed       = -1
)

// A node is one name.
type node struct {
	id     uint64
	parent *node
	// name is "" once it has been removed.
	name string
	// children is nil unless it is a folder.
	children map[string]*node
	// fd serves all of a file's handles, and is opened only once one of them needs the disk.
	fd, handles int
}

// descriptor returns closed if the real file cannot be opened, so that the call which wanted it fails.
func (n *node) descriptor() int {
	if n.fd == closed {
		flags := unix.O_RDWR
		if n.children != nil {
			flags = unix.O_DIRECTORY
		}
		n.fd, _ = unix.Openat(n.parent.descriptor(), n.name, flags, 0)
	}
	return n.fd
}

func (n *node) closeIfUnused() {
	if n.handles == 0 && n.fd != closed {
		_ = unix.Close(n.fd)
		n.fd = closed
	}
}

// remove runs a call that takes a name away. A file that is open lives on through its descriptor.
func (n *node) remove(name string, call func() error) error {
	child := n.children[name]
	if child == nil {
		return call()
	}
	if child.handles > 0 {
		child.descriptor()
	}
	if err := call(); err != nil {
		return err
	}
	delete(n.children, name)
	child.name = ""
	child.closeIfUnused()
	return nil
}

func stat(folder int, name string, into *fuse.Attr) error {
	var found unix.Stat_t
	err := unix.Fstatat(folder, name, &found, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	into.FromStat((*syscall.Stat_t)(unsafe.Pointer(&found)))
	return err
}

// describe fills in the entry for a name. If that is missing, the entry lets the kernel remember so.
func (s *server) describe(folder *node, name string, entry *fuse.EntryOut) error {
	entry.EntryValid = cacheSeconds
	entry.AttrValid = cacheSeconds
	if err := stat(folder.descriptor(), name, &entry.Attr); err != nil {
		return err
	}
	child := folder.children[name]
	if child == nil {
		child = &node{id: uint64(len(s.nodes)), parent: folder, name: name, fd: closed}
		if entry.IsDir() {
			child.children = map[string]*node{}
		}
		folder.children[name] = child
		s.nodes = append(s.nodes, child)
	}
	entry.NodeId = child.id
	return nil
}
