package changes

import (
	"errors"
	"io/fs"
	"syscall"
)

// A Refusal says that a change must not go ahead, because what it would destroy cannot be saved.
type Refusal struct {
	Path string
	// Errno is the answer for the caller.
	Errno syscall.Errno
	// Reason has the cause and the fix. It does not name the path.
	Reason string
	// IsFirst says that the run has had no refusal with this Errno before.
	IsFirst bool
}

func (r *Refusal) Error() string { return r.Reason }

func (j *Journal) refuse(name string, cause error) *Refusal {
	errno := syscall.EIO
	reason := cause.Error() + "; check the disks of the file and of the run's folder"
	switch {
	case errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT):
		errno = syscall.ENOSPC
		reason = "the disk of the run's folder is too full; free some of it, as with `roguard prune`, " +
			"or give --run-dir a folder with more room"
	case errors.Is(cause, errDatabaseInUse):
		errno = syscall.EBUSY
		reason = cause.Error() + "; close that program first"
	case errors.Is(cause, fs.ErrPermission):
		errno = syscall.EACCES
		reason = "you may not read it; have its owner make it readable, or change it outside the run"
	}
	_, isRepeat := j.refused.LoadOrStore(errno, true)
	reason = "its original cannot be saved first: " + reason
	return &Refusal{Path: name, Errno: errno, Reason: reason, IsFirst: !isRepeat}
}
