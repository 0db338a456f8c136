// Package obstacle names what a machine can lack that the guard needs. The sandbox goes by the cause
// to try a weaker tier, and `roguard doctor` to give a fix that suits the platform.
package obstacle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// A Cause is a kind of obstacle.
type Cause int

// The causes.
const (
	None              Cause = iota // the error is not an obstacle
	NoDevice                       // /dev/fuse is missing
	DeviceForbidden                // /dev/fuse is not this user's to open
	NoFusermount                   // fusermount3 is not installed
	FusermountRefused              // fusermount3 was not permitted to mount
	MacFUSE                        // macFUSE is missing, or does not mount
	NoLandlock                     // the kernel has no Landlock, or one that is too old
	NoNamespace                    // the kernel does not create namespaces for us
	NotPermitted                   // a mount or another step of the confinement gave EPERM or EACCES
	MountFailed                    // a mount failed in another way
)

// An Error is an obstacle. It is plain data, so that it can be sent to another process.
type Error struct {
	Cause Cause
	// Message says what failed, and after a semicolon how to mend that on most machines.
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an obstacle with a formatted message.
func Errorf(cause Cause, format string, args ...any) error {
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// CauseOf returns the cause of the first obstacle in err's tree.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return None
}

// Mount explains why a call that makes or changes a mount failed, and returns nil if it did not.
// action follows the word "cannot".
func Mount(action string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return explain(NotPermitted, action, err)
	}
	return explain(MountFailed, action, err)
}

// Namespace is Mount for a call that creates namespaces.
func Namespace(action string, err error) error { return explain(NoNamespace, action, err) }

func explain(cause Cause, action string, err error) error {
	fix := "in a container, add --cap-add SYS_ADMIN --security-opt apparmor=unconfined"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSYS):
		fix = "use Linux 5.12 or later"
	case os.Geteuid() != 0 || errors.Is(err, syscall.ENOSPC):
		fix = "allow user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0; " +
			"elsewhere: user.max_user_namespaces)"
	}
	return Errorf(cause, "cannot %s: %v; %s", action, err, fix)
}
