package mount

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/proc"
)

// initName is the argv[0] with which Prepare runs this program again.
const initName = "guard-init"

func init() {
	if len(os.Args) != 2 || os.Args[0] != initName {
		return
	}
	fd, _ := strconv.Atoi(os.Args[1])
	server, err := openChannel(fd)
	if err != nil {
		os.Exit(StatusUnguarded)
	}
	if err := beInit(server); isObstacle(err) {
		server.send(message{kind: msgUnavailable, text: err.Error()})
	} else if err != nil {
		server.send(message{kind: msgFailed, value: Status(err), text: err.Error()})
	}
	// A namespace's first process takes the rest with it.
	if os.Getpid() != 1 {
		killDescendants()
	}
	os.Exit(0)
}

// beInit is the life of the run's first process. It is apart from the server
// because it may wait on the mount, and the server must not.
func beInit(server *channel) error {
	signals := catchRelayed()
	plan, err := server.receivePlan()
	if err != nil {
		return err
	}
	if plan.isShared() {
		err = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	} else {
		err = enclose(server, plan.View)
	}
	if err != nil {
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
	newRelay(server, pid, program.handBack).run(signals)
	return nil
}

// killDescendants goes one generation at a time, as orphans come to us. It signals
// only children that it has not reaped, whose ids cannot be anyone else's.
func killDescendants() {
	reaping.Lock()
	for {
		for _, child := range proc.Children(os.Getpid()) {
			_ = unix.Kill(child, unix.SIGKILL)
		}
		// Not a blocking wait: a grandchild may have come to us since that look.
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		for pid > 0 {
			pid, err = unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		}
		if errors.Is(err, unix.ECHILD) {
			return
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 1e6}, nil)
	}
}
