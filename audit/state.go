package audit

import (
	"crypto/sha256"
	"strconv"
	"strings"
)

// A State is what a path stood for: just before the run first changed it, or at the run's end.
type State struct {
	Path  string
	After bool
	Type  FileType
	// Mode has the permission, set-id and sticky bits.
	Mode     uint32
	UID, GID int
	// Modified and Accessed are in nanoseconds since 1970, and 0 if they were not recorded.
	Modified, Accessed int64
	// Inode and Size are not set for a folder.
	Inode uint64
	Size  int64
	// Linked says that the file had other names.
	Linked bool
	// Xattrs is the SHA-256, in hex, under which the run's folder has the extended attributes, if there were any.
	Xattrs string
	// Content is the SHA-256, in hex, of what a file held or a symbolic link led to. The run's
	// folder has that under the number Copy if there is one, and otherwise under this hash.
	// Unsaved says why it has no copy. With none of the three, the content is still in the file
	// itself: the run only moved it, set its metadata or appended to it.
	Content string
	Copy    uint64
	Unsaved Unsaved
	// Secret says that a deny-read rule covers the content, which is therefore never shown.
	Secret bool
	// Old says, at the end, that this is the very file that a State from before gives the same Inode.
	Old bool
	// Outside says, at the end, that the path also changed without passing the gate.
	Outside bool
	// CheckedOut says that the state is not from the start, but from between a worktree's checkout and the first edit.
	CheckedOut bool
}

// FileType is the type in a State.
type FileType string

// The types.
const (
	Absent     FileType = ""
	Regular    FileType = "file"
	Folder     FileType = "folder"
	Symlink    FileType = "symlink"
	FIFO       FileType = "fifo"
	Socket     FileType = "socket"
	Device     FileType = "device"
	Unreadable FileType = "unreadable"
)

// Unsaved is why the run's folder has no copy of some content.
type Unsaved string

// The reasons. From version 2 of the log on, only a State at the end has one.
const (
	UnsavedSecret     Unsaved = "deny-read"
	UnsavedLarge      Unsaved = "too-large"
	UnsavedPastCap    Unsaved = "past-cap"
	UnsavedUnreadable Unsaved = "unreadable"
	UnsavedFailed     Unsaved = "failed"
	UnsavedGenerated  Unsaved = "generated"
	UnsavedCheckout   Unsaved = "checkout"
)

// Describe logs s. It is in the file no later than the next change that is recorded.
func (w *Writer) Describe(s State) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	of := kindBefore
	w.overflow.hasStates = true
	if s.After {
		of = kindAfter
	} else if s.Type != Absent && !s.CheckedOut {
		w.overflow.reserve(s.Path)
	}
	if s.Copy != 0 && s.Content == "" {
		w.overflow.reserve(s.Path) // It is logged again once it has been hashed.
	}
	w.appendLocked(of, &stateFields{
		Entry: s.Path, Type: s.Type, Mode: digitsOf(int64(s.Mode), 8), UID: s.UID, GID: s.GID,
		Inode: s.Inode, Size: uint64(s.Size), Linked: s.Linked,
		Modified: digitsOf(s.Modified, 10), Accessed: digitsOf(s.Accessed, 10),
		Xattrs: s.Xattrs, Content: s.Content, Copy: s.Copy, Unsaved: s.Unsaved, Secret: s.Secret, Old: s.Old,
		Shared: s.Outside, CheckedOut: s.CheckedOut,
	})
	return w.flushSoonLocked()
}

// ReadStates is Read, and also calls state for each State, ahead of the events that follow it.
func ReadStates(folder string, each func(Event) error, state func(State)) (Run, error) {
	p := newParser(each)
	p.state = state
	return Run{Folder: folder}.read(p, nil)
}

type stateFields struct {
	Entry    string   `json:"entry,omitempty"`
	Type     FileType `json:"type,omitempty"`
	Mode     string   `json:"mode,omitempty"`
	UID      int      `json:"uid,omitempty"`
	GID      int      `json:"gid,omitempty"`
	Inode    uint64   `json:"inode,omitempty"`
	Size     uint64   `json:"size,omitempty"`
	Modified string   `json:"mtime,omitempty"`
	Accessed string   `json:"atime,omitempty"`
	Linked   bool     `json:"linked,omitempty"`
	Xattrs   string   `json:"xattrs,omitempty"`
	Content  string   `json:"content,omitempty"`
	Copy     uint64   `json:"copy,omitempty"`
	Unsaved  Unsaved  `json:"unsaved,omitempty"`
	Secret   bool     `json:"secret,omitempty"`
	Old      bool     `json:"old,omitempty"`
	Shared   bool     `json:"shared,omitempty"`

	CheckedOut bool `json:"checked_out,omitempty"`
}

func digitsOf(n int64, base int) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, base)
}

func (f *stateFields) state(after bool) State {
	// A field that was left out fails to parse, which gives zero.
	mode, _ := strconv.ParseUint(f.Mode, 8, 12)
	modified, _ := strconv.ParseInt(f.Modified, 10, 64)
	accessed, _ := strconv.ParseInt(f.Accessed, 10, 64)
	return State{
		Path: f.Entry, After: after, Type: f.Type, Mode: uint32(mode), UID: f.UID, GID: f.GID,
		Inode: f.Inode, Size: int64(f.Size), Modified: modified, Accessed: accessed, Linked: f.Linked,
		Xattrs: f.Xattrs, Content: f.Content, Copy: f.Copy, Unsaved: f.Unsaved, Secret: f.Secret, Old: f.Old,
		Outside: f.Shared, CheckedOut: f.CheckedOut,
	}
}

// isPossible also checks the hashes, which readers use as the names of files.
func (f *stateFields) isPossible(h *Header) bool {
	return !isMalformed(h.relative(f.Entry)) && isHashOrEmpty(f.Content) && isHashOrEmpty(f.Xattrs)
}

func isHashOrEmpty(text string) bool {
	return text == "" || len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}
