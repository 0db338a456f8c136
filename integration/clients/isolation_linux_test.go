package clients

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// startedByVariable holds the uid that started the tests, which a user namespace hides.
const startedByVariable = "ROGUARD_TEST_STARTED_BY"

func startedBy() int {
	if uid, err := strconv.Atoi(os.Getenv(startedByVariable)); err == nil {
		return uid
	}
	return os.Geteuid()
}

// ordinaryID is the tests' uid and gid. The clients keep folders for each uid in /tmp, whatever
// TMPDIR is, so this is neither a real user's nor that of tests which someone else starts.
func ordinaryID() int { return 54321 + startedBy() }

// stage returns the command that runs the test binary again.
func stage(ctx context.Context, name string) *exec.Cmd {
	// go test names a file for its cache in a folder that the ordinary user cannot write.
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile=") })
	cmd := exec.CommandContext(ctx, inScratch("tests"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = scratch, os.Stdout, os.Stderr
	cmd.Env = []string{
		stageVariable + "=" + name, scratchVariable + "=" + scratch, startedByVariable + "=" + strconv.Itoa(startedBy()),
		"PATH=" + inScratch("bin") + ":" + systemPath,
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	return cmd
}

func mapUser(attributes *syscall.SysProcAttr, to int) {
	attributes.Cloneflags |= unix.CLONE_NEWUSER
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: to, HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: to, HostID: os.Getegid(), Size: 1}}
}

// runIsolated starts init. When that ends, the kernel ends every process and mount of the tests.
func runIsolated(ctx context.Context) (int, error) {
	runtime.LockOSThread() // Pdeathsig follows the thread
	cmd := stage(ctx, "init")
	cmd.SysProcAttr.Cloneflags, cmd.SysProcAttr.Pdeathsig = unix.CLONE_NEWNET|unix.CLONE_NEWPID|unix.CLONE_NEWNS, unix.SIGKILL
	advice := "In Docker, add: --device /dev/fuse --cap-add SYS_ADMIN --cap-add NET_ADMIN"
	if os.Geteuid() != 0 {
		mapUser(cmd.SysProcAttr, 0)
		advice = userNamespaceAdvice
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, fmt.Errorf("making namespaces: %w\n%s", err, advice)
	}
	return cmd.ProcessState.ExitCode(), nil
}

func runInit() (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New("init is not in namespaces of its own; unset " + stageVariable)
	}
	// Private first, or the mounts that follow would show outside.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return 0, fmt.Errorf("making mounts private: %w\n%s", err, userNamespaceAdvice)
	}
	if err := errors.Join(unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""), raiseLoopback()); err != nil {
		return 0, fmt.Errorf("setting up /proc and loopback: %w", err)
	}
	tests := stage(context.Background(), "tests") // which have go test's own timeout
	if id := ordinaryID(); startedBy() == 0 {
		if err := errors.Join(bindOpenDevice(), os.Chown(inScratch("worlds"), id, id)); err != nil {
			return 0, err
		}
		tests.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	} else {
		mapUser(tests.SysProcAttr, id)
	}
	if err := tests.Start(); err != nil {
		return 0, err
	}
	return reapUntil(tests.Process.Pid)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket) //nolint:errcheck // nothing was written
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// bindOpenDevice makes /dev/fuse usable by all, as distributions ship it, in our namespace only.
func bindOpenDevice() error {
	var stat unix.Stat_t
	if err := unix.Stat("/dev/fuse", &stat); err != nil {
		return fmt.Errorf("the tests need /dev/fuse: %w", err)
	}
	// On a tmpfs of its own, since /tmp may forbid devices.
	folder, node := inScratch("dev"), inScratch("dev", "fuse")
	if err := errors.Join(os.Mkdir(folder, 0o755), unix.Mount("dev", folder, "tmpfs", 0, "mode=755")); err != nil {
		return fmt.Errorf("making a place for /dev/fuse: %w", err)
	}
	if err := errors.Join(unix.Mknod(node, unix.S_IFCHR, int(stat.Rdev)), os.Chmod(node, 0o666), unix.Mount(node, "/dev/fuse", "", unix.MS_BIND, "")); err != nil {
		return fmt.Errorf("binding /dev/fuse: %w", err)
	}
	return nil
}

// reapUntil collects the clients' orphans until pid ends, and returns its status.
func reapUntil(pid int) (int, error) {
	for {
		var status unix.WaitStatus
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case ended == pid:
			return status.ExitStatus(), nil
		}
	}
}

// checkIsolation stands between a mistake in this file and a client that can reach the network.
func checkIsolation() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("not isolated: the network interface %s is up", i.Name)
		}
	}
	if os.Geteuid() != ordinaryID() || os.Getppid() != 1 {
		return fmt.Errorf("not isolated: uid %d, child of process %d", os.Geteuid(), os.Getppid())
	}
	return nil
}
