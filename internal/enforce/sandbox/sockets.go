package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// socketDepth is how far below its folder a service keeps sockets.
const socketDepth = 3

// wellKnownSockets are sockets, and folders of them.
var wellKnownSockets = []string{
	"/run/docker.sock", "/var/run/docker.sock", "/run/docker", "/run/podman", "/run/containerd", "/run/crio",
	"/run/buildkit", "/run/k3s/containerd", "/var/lib/lxd/unix.socket", "/var/snap/lxd/common/lxd/unix.socket",
	"/var/lib/incus/unix.socket", "/run/libvirt", "/run/systemd/private", "/run/dbus/system_bus_socket",
	"/run/snapd.socket", "/run/screen", "/tmp/.X11-unix",
}

var socketVariables = []string{
	"DOCKER_HOST", "CONTAINER_HOST", "BUILDKIT_HOST", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "TMUX",
}

// socketPath finds the path in unix:///p, unix:path=/p,guid=1 and /p,12,0.
var socketPath = regexp.MustCompile(`^(?:unix://|unix:path=)?(/[^,;]*)`)

// helperSockets returns those of container engines, of the service manager, and of the user's session.
func helperSockets(uid uint32) (sockets []string) {
	places := append(slices.Clone(wellKnownSockets),
		fmt.Sprintf("/run/user/%d", uid), fmt.Sprintf("/tmp/tmux-%d", uid), os.Getenv("XDG_RUNTIME_DIR"))
	if home, err := os.UserHomeDir(); err == nil {
		for _, place := range socketsAtHome {
			places = append(places, filepath.Join(home, place))
		}
	}
	for _, variable := range socketVariables {
		if match := socketPath.FindStringSubmatch(os.Getenv(variable)); match != nil {
			// The path may have a comma of its own.
			places = append(places, match[1], strings.TrimPrefix(os.Getenv(variable), "unix://"))
		}
	}
	for _, place := range places {
		if resolved, err := filepath.EvalSymlinks(place); err == nil && filepath.IsAbs(place) {
			sockets = append(sockets, socketsIn(resolved, socketDepth)...)
		}
	}
	return sockets
}

// socketsIn leaves the rest of such a folder in sight: version managers keep programs there.
func socketsIn(path string, depth int) (sockets []string) {
	if isSocket(path) {
		return []string{path}
	}
	// A desktop's FUSE mounts, and containers' roots, are slow or endless.
	if depth == 0 || !isWalkable(path) {
		return nil
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSocket {
			sockets = append(sockets, socketsIn(filepath.Join(path, entry.Name()), depth-1)...)
		}
	}
	return sockets
}

// isolateServices keeps the command from the services that the given folders lead to. It makes those
// that are missing, since a service may start outside while the run is going.
func (v *view) isolateServices(folders, allowed []string, as *User) {
	for _, name := range folders {
		outside := v.resolved(name)
		if len(outside) == 0 || slices.Contains(allowed, outside[0]) {
			continue
		}
		folder := outside[0]
		State{Path: name}.create(as)
		if !v.isAllWritable() {
			v.Sockets = append(v.Sockets, socketsIn(folder, socketDepth)...)
		}
		// An earlier run may have left a link here, to have something else covered.
		info, err := os.Lstat(name)
		if err == nil && info.IsDir() && !v.holdsRoot(folder) {
			v.Private = append(v.Private, folder)
		}
	}
}
