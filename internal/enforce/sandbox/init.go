package sandbox

import (
	"os"
	"strconv"
)

// initName is the argv[0] with which Prepare runs this program again.
const initName = "guard-init"

func init() {
	if len(os.Args) != 2 || os.Args[0] != initName {
		return
	}
	fd, _ := strconv.Atoi(os.Args[1])
	server, err := openChannel(os.NewFile(uintptr(fd), "channel"))
	if err != nil {
		os.Exit(StatusUnguarded)
	}
	children := newReaper()
	if err := runInit(server, children); err != nil {
		server.send(failed(Status(err), err))
	}
	// A namespace's first process takes the rest with it.
	if os.Getpid() != 1 {
		children.killAll()
	}
	os.Exit(0)
}

// runInit is the life of the run's first process. It is apart from the server
// because it may wait on the mount, and the server must not.
func runInit(server *channel, children *reaper) error {
	signals := catchRelayed()
	first, err := server.receive()
	if err != nil {
		return err
	}
	if err := setUpInit(server, first.Plan); err != nil {
		return err
	}
	program, err := findProgram(first.Plan)
	if err != nil {
		return err
	}
	server.send(message{Kind: msgReady, Layered: first.Plan.View.layered()})
	if _, err := server.receive(); err != nil { // msgStart
		return err
	}
	// The command was not there to get these, so the server's copies must be passed on.
	caughtSoFar(signals)
	command, err := children.spawn(false, program.start)
	if err != nil {
		return err
	}
	r := relay{server: server, program: program, children: children, command: command}
	r.run(signals)
	return nil
}
