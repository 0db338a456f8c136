package mount

import (
	"os"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// serviceDepth is how far below its folder a service keeps sockets.
const serviceDepth = 3

// separate keeps the command from the services that the given folders lead to. It makes those
// that are missing, since a service may start outside while the run is going.
func (v *view) separate(folders, allowed []string, uid uint32, as *User) {
	v.Owner = uid
	for _, name := range folders {
		outside := v.resolved([]string{name})
		if len(outside) == 0 || slices.Contains(allowed, outside[0]) {
			continue
		}
		folder := outside[0]
		State{Path: name}.provide(uid, as)
		if !v.isOpen() {
			v.Sockets = append(v.Sockets, socketsIn(folder, serviceDepth)...)
		}
		// An earlier run may have left a link here, to have something else covered.
		info, err := os.Lstat(name)
		if err == nil && info.IsDir() && !paths.Within(v.Dir, folder) {
			v.Private = append(v.Private, folder)
		}
	}
}
