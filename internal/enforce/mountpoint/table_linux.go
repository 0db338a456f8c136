package mountpoint

import (
	"errors"
	"fmt"
	"os"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const listCommand = "findmnt -t " + fsType

// ReadTable returns the mounts of this process's namespace.
func ReadTable() (Table, error) {
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read the mount table: %w; mount /proc", err)
	}
	return mounts, nil
}

// watch follows the table until stopWatching.
func (a *Attachment) watch() error {
	// Through package os, the runtime's poller would use up the notifications.
	table, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot read the mount table: %w", err)
	}
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return errors.Join(err, unix.Close(table))
	}
	a.stopWatching = func() { _ = cancel.Close() }
	go func() {
		defer cancelled.Close()
		defer func() { _ = unix.Close(table) }()
		events := []unix.PollFd{
			{Fd: int32(table), Events: unix.POLLPRI},
			{Fd: int32(cancelled.Fd()), Events: unix.POLLIN},
		}
		a.follow(func() bool {
			_, _ = unix.Poll(events, -1) // an interruption only costs another look
			return events[1].Revents == 0
		})
	}()
	return nil
}
