package mountpoint

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// A Table is the kernel's list of mounts, in which a mount comes after those that it covers.
type Table []*mountinfo.Info

// A mount's source names its run's folder, and then the number of a further root. So the kernel's
// mount table is the only registry, and cannot go stale.
const sourcePrefix = "roguard#"

func sourceOf(runFolder string, root int) string {
	escaped := (&url.URL{Path: runFolder}).EscapedPath()
	source := sourcePrefix + strings.ReplaceAll(escaped, ",", "%2C")
	if root > 0 {
		source += "#" + strconv.Itoa(root)
	}
	return source
}

// runOf returns the run that a mount guards for, if it is a guard.
func runOf(m *mountinfo.Info) (runFolder string, isGuard bool) {
	escaped, hasPrefix := strings.CutPrefix(m.Source, sourcePrefix)
	escaped, _, _ = strings.Cut(escaped, "#")
	runFolder, err := url.PathUnescape(escaped)
	return runFolder, m.FSType == fsType && hasPrefix && err == nil
}

// runAt returns the run whose guard is the topmost mount on target.
func runAt(target string) (runFolder string, mounted bool) {
	mounts, _ := ReadTable()
	for _, m := range slices.Backward(mounts) {
		if m.Mountpoint == target {
			return runOf(m)
		}
	}
	return "", false
}

// pathOf returns "" if source is not mounted.
func (mounts Table) pathOf(source string) string {
	for _, m := range mounts {
		if m.FSType == fsType && m.Source == source {
			return m.Mountpoint
		}
	}
	return ""
}
