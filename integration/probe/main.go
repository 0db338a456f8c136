//go:build linux

// Probe makes the system calls that the tests need and no common tool makes.
//
//	probe ACTION PATH [PATH]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

func main() {
	log.SetFlags(0)
	if err := act(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func act(action string, args []string) error {
	switch action {
	case "write":
		return os.WriteFile(args[0], []byte("probed\n"), 0o666)
	case "truncate":
		return unix.Truncate(args[0], 1)
	case "read-truncate":
		_, err := unix.Open(args[0], unix.O_RDONLY|unix.O_TRUNC, 0)
		return err
	case "xattr":
		return unix.Setxattr(args[0], "user.probe", []byte("1"), 0)
	case "exchange":
		return unix.Renameat2(unix.AT_FDCWD, args[0], unix.AT_FDCWD, args[1], unix.RENAME_EXCHANGE)
	case "mmap":
		return writeThroughMapping(args[0])
	case "copy-range":
		return copyRange(args[0], args[1])
	case "no-dump":
		return setNoDump(args[0])
	case "type":
		return typeIntoTerminal(args[0])
	case "trace":
		return trace(args[0])
	case "connect":
		return connect(args[0])
	case "without-openat2":
		return execWithoutOpenat2(args)
	case "in-user-namespace":
		return runInUserNamespace(args)
	case "signals":
		reportSignals()
		return nil
	}
	return fmt.Errorf("unknown action %q", action)
}

func writeThroughMapping(path string) error {
	fd, err := unix.Open(path, unix.O_RDWR, 0)
	if err != nil {
		return err
	}
	memory, err := unix.Mmap(fd, 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	memory[0] = '#' // left for the kernel to write back at exit
	return nil
}

// runInUserNamespace maps every id to itself, which unshare(1) cannot do alone. It takes root.
func runInUserNamespace(argv []string) error {
	same := []syscall.SysProcIDMap{{Size: 1 << 16}}
	cmd := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS, UidMappings: same, GidMappings: same,
		GidMappingsEnableSetgroups: true,
	}
	return cmd.Run()
}

// reportSignals prints each signal that it gets, until SIGTERM.
func reportSignals() {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGWINCH, unix.SIGTERM)
	fmt.Println("listening")
	for sig := range signals {
		fmt.Printf("got %s\n", sig)
		if sig == unix.SIGTERM {
			return
		}
	}
}
