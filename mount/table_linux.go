package mount

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// A mount's source names its run's folder, so the kernel's mount table is the
// only registry, and cannot go stale.
const sourcePrefix = "roguard#"

func sourceOf(runFolder string) string {
	escaped := (&url.URL{Path: runFolder}).EscapedPath()
	return sourcePrefix + strings.ReplaceAll(escaped, ",", "%2C")
}

// guardAt returns the run whose guard is the topmost mount on mountpoint.
func guardAt(mountpoint string) (runFolder string, mounted bool) {
	mounts, _ := mountinfo.GetMounts(nil)
	for _, m := range slices.Backward(mounts) {
		if m.Mountpoint == mountpoint {
			escaped, isAttached := strings.CutPrefix(m.Source, sourcePrefix)
			runFolder, err := url.PathUnescape(escaped)
			return runFolder, m.FSType == fsType && isAttached && err == nil
		}
	}
	return "", false
}

// mountpointOf returns "" if source is not mounted.
func mountpointOf(source string) (string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter(fsType))
	for _, m := range mounts {
		if m.Source == source {
			return m.Mountpoint, nil
		}
	}
	return "", err
}

// A mountWatch notices when a mount leaves the table. The server itself hears
// nothing of a lazy unmount while any process is still inside.
type mountWatch struct {
	gone   chan struct{}
	cancel *os.File
}

func watchMount(source string) (*mountWatch, error) {
	// Through package os, the runtime's poller would use up the notifications.
	table, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read the mount table: %w", err)
	}
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, unix.Close(table))
	}
	w := &mountWatch{gone: make(chan struct{}), cancel: cancel}
	go func() {
		defer func() { _, _ = unix.Close(table), cancelled.Close() }()
		events := []unix.PollFd{{Fd: int32(table), Events: unix.POLLPRI}, {Fd: int32(cancelled.Fd()), Events: unix.POLLIN}}
		for events[1].Revents == 0 {
			// An unreadable table must not end the run.
			if mountpoint, err := mountpointOf(source); err == nil && mountpoint == "" {
				close(w.gone)
				return
			}
			_, _ = unix.Poll(events, -1) // an interruption only costs another look
		}
	}()
	return w, nil
}

func (w *mountWatch) stop() { _ = w.cancel.Close() }
