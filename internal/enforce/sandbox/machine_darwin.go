package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

const ownDescriptors = "/dev/fd"

var socketsAtHome = []string{".docker/run", ".docker/desktop", ".orbstack/run", ".colima", ".rd"}

func inInitialUserNamespace() bool { return true }

// systemCaches returns ~/.cache, which tools from Linux use here too, and the
// folder beside TMPDIR in which clang and xcrun keep theirs.
func systemCaches() (caches []State) {
	if home, err := os.UserHomeDir(); err == nil {
		caches = append(caches, State{Path: cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))})
	}
	temp, err := paths.Resolve(os.TempDir())
	if err == nil && paths.Within(temp, "/private/var/folders") && filepath.Base(temp) == "T" {
		caches = append(caches, State{Path: filepath.Join(temp, "../C")})
	}
	return caches
}

func isWalkable(folder string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(folder, &stat) == nil && stat.Flags&unix.MNT_LOCAL != 0
}

// closeSent closes a socket that has been sent through a channel. It waits for the
// receiver, because XNU may shut down a socket that only a message refers to.
func closeSent(socket *os.File) { time.AfterFunc(time.Second, func() { _ = socket.Close() }) }
