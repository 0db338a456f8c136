package mountpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/enforce/fdpass"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// macFUSE is that project's set-uid mount helper. This file is built everywhere, so that Linux tests it.
type macFUSE struct {
	path    string
	timeout time.Duration
}

const (
	installMacFUSE = "install it from https://macfuse.io, or with `brew install --cask macfuse`"
	approveMacFUSE = `allow the system software of "Benjamin Fleischer" in System Settings > Privacy & Security, ` +
		"and restart; on Apple silicon, first choose Reduced Security and allow kernel extensions in Recovery's " +
		"Startup Security Utility"
	permitMacFUSE = "name a folder of your own on a local disk, and let your terminal use it in " +
		"System Settings > Privacy & Security > Files & Folders"

	// The helper's exit status, EX_UNAVAILABLE, if it cannot load the kernel extension.
	statusNoExtension = 69
	// The mount table has room for MAXPATHLEN.
	maxSourceBytes = 1023
)

var macFUSEOptions = []string{
	"default_permissions", "volname=roguard", "iosize=1048576",
	"nobrowse", "noappledouble", // no volume in the Finder, and no .DS_Store or ._ files
	"novncache", "auto_cache", // its cache of names never expires, and we cannot tell it of changes
	"excl_create",      // or every creation would look like mkstemp's
	"daemon_timeout=0", // or Ctrl-Z would eject the guard after a minute
}

// mount calls serve with the device. The helper sends that before it mounts, and ends
// only once the mount has been served.
func (m macFUSE) mount(source, target string, serve func(device *os.File) error) error {
	if _, err := os.Stat(m.path); err != nil {
		return obstacle.Errorf(obstacle.MacFUSE, "macFUSE is not installed; %s, then %s",
			installMacFUSE, approveMacFUSE)
	}
	if len(source) > maxSourceBytes {
		return errors.New("the path of the run's folder is too long for macFUSE; give a shorter --run-dir")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ours, theirs, err := fdpass.Pair()
	if err != nil {
		return err
	}
	defer func() { _ = ours.Close() }() // not before the helper has ended: it writes there again
	ctx, cancel := context.WithTimeout(context.Background(), m.timeout)
	defer cancel()
	// The source goes first and alone: the helper would find other options' names within it.
	options := strings.Join(macFUSEOptions, ",")
	helper := exec.CommandContext(ctx, m.path, "-o", "fsname="+source, "-o", options, "-q", target)
	helper.Env = []string{"_FUSE_CALL_BY_LIB=1", "_FUSE_COMMFD=3", "_FUSE_COMMVERS=2", "_FUSE_DAEMON_PATH=" + self}
	helper.Dir = "/"
	helper.ExtraFiles = []*os.File{theirs}
	helper.WaitDelay = time.Second
	var output bytes.Buffer
	helper.Stdout, helper.Stderr = &output, &output
	err = helper.Start()
	_ = theirs.Close()
	if err != nil {
		return obstacle.Errorf(obstacle.MacFUSE, "cannot run macFUSE's helper: %v; %s", err, installMacFUSE)
	}
	_ = ours.SetReadDeadline(time.Now().Add(m.timeout))
	device, serveErr := ours.ReceiveOne()
	if serveErr == nil {
		serveErr = serve(device)
	}
	helperErr := helper.Wait()
	said := strings.Join(strings.Fields(output.String()), " ")
	timedOut := errors.Is(serveErr, os.ErrDeadlineExceeded) || ctx.Err() != nil
	switch status := helper.ProcessState.ExitCode(); {
	case status == 0 && serveErr == nil:
		return nil
	case device == nil && (status == statusNoExtension || timedOut):
		return obstacle.Errorf(obstacle.MacFUSE, "macFUSE's kernel extension did not load (%s); %s",
			cmp.Or(said, "no answer in "+m.timeout.String()), approveMacFUSE)
	case device == nil || serveErr == nil:
		return obstacle.Errorf(obstacle.MacFUSE, "macFUSE cannot mount on %s: %s; %s",
			target, cmp.Or(said, fmt.Sprint(cmp.Or(ctx.Err(), helperErr, serveErr))), permitMacFUSE)
	case said != "":
		return fmt.Errorf("%w (%s)", serveErr, said)
	}
	return serveErr
}
