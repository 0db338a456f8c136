package control

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// newKey has no secret to keep. What keeps a command out is Seatbelt, which lets none connect to a socket in the
// store. Any other folder may be open to the command of another run.
func newKey(folder string) (key, error) {
	if store, err := audit.Store(); err != nil || !paths.Within(folder, store) {
		return key{}, errors.New("on macOS that needs a run without --run-dir")
	}
	return key{}, nil
}

func readKey(_, _ int) string { return "" }

func peerOfSocket(fd int) (peer, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return peer{}, err
	}
	pid, _ := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) // It is only shown.
	return peer{pid, int(credentials.Uid)}, nil
}
