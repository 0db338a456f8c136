package mountpoint

import (
	"net/url"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// A Table is the kernel's list of mounts, in which a mount comes after those that it covers.
type Table []*mountinfo.Info

// A mount's source names its run's folder, so the kernel's mount table is the
// only registry, and cannot go stale.
const sourcePrefix = "roguard#"

func sourceOf(runFolder string) string {
	escaped := (&url.URL{Path: runFolder}).EscapedPath()
	return sourcePrefix + strings.ReplaceAll(escaped, ",", "%2C")
}

// runAt returns the run whose guard is the topmost mount on target.
func runAt(target string) (runFolder string, mounted bool) {
	mounts, _ := ReadTable()
	for _, m := range slices.Backward(mounts) {
		if m.Mountpoint == target {
			escaped, hasPrefix := strings.CutPrefix(m.Source, sourcePrefix)
			runFolder, err := url.PathUnescape(escaped)
			return runFolder, m.FSType == fsType && hasPrefix && err == nil
		}
	}
	return "", false
}

// pathOf returns "" if source is not mounted.
func pathOf(source string) (string, error) {
	mounts, err := ReadTable()
	for _, m := range mounts {
		if m.FSType == fsType && m.Source == source {
			return m.Mountpoint, nil
		}
	}
	return "", err
}
