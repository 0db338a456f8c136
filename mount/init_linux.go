package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// initName is the argv[0] with which Prepare runs this program again.
const initName = "guard-init"

func init() {
	if len(os.Args) != 2 || os.Args[0] != initName || os.Getpid() != 1 {
		return
	}
	fd, _ := strconv.Atoi(os.Args[1])
	server, err := openChannel(fd)
	if err != nil {
		os.Exit(StatusUnguarded)
	}
	if err := beInit(server); err != nil {
		server.send(message{kind: msgFailed, value: Status(err), text: err.Error()})
	}
	// The kernel now kills whatever is left in the namespace.
	os.Exit(0)
}

// beInit is the life of the namespaces' first process. It is apart from the
// server because it may wait on the mount, and the server must not.
func beInit(server *channel) error {
	signals := catchRelayed()
	plan, err := server.receivePlan()
	if err != nil {
		return err
	}
	if err := enclose(server, plan); err != nil {
		return err
	}
	program, err := findProgram(plan)
	if err != nil {
		return err
	}
	server.send(message{kind: msgReady})
	if _, err := server.receive(); err != nil {
		return err
	}
	// The command was not there to get these, so the server's copies must be passed on.
	for len(signals) > 0 {
		<-signals
	}
	pid, err := program.start()
	if err != nil {
		return err
	}
	newRelay(server, pid).run(signals)
	return nil
}

// enclose makes the mounts, and hands the server what it needs to serve them.
func enclose(server *channel, plan plan) error {
	const sealed = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return notPermitted("keep mounts private", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", sealed, ""); err != nil {
		return notPermitted("mount /proc", err)
	}
	for _, folder := range plan.Hide {
		// What this user cannot reach needs no hiding.
		err := unix.Mount("hidden", folder, "tmpfs", sealed|unix.MS_RDONLY, "mode=0555")
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.EACCES) {
			return notPermitted("hide "+folder, err)
		}
	}
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w", err)
	}
	defer procfs.Close()
	device, err := mountDirectly(subtype, plan.Dir)
	if err != nil {
		return err
	}
	// With the server as its only holder, the mount dies when the server does.
	defer device.Close()
	server.send(message{kind: msgMounted, files: []*os.File{device, procfs}})
	return nil
}
