package run

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// declareOutputs returns those of our writable standard streams, and of others,
// that are files in a scanned root, and has header's limits name them.
func declareOutputs(header *audit.Header, others []*os.File) (inside []*os.File) {
	outputs := append([]*os.File{os.Stdout, os.Stderr}, others...)
	if flags, err := unix.FcntlInt(0, unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
		outputs = append(outputs, os.Stdin)
	}
	for _, output := range outputs {
		// Asked first, because Fd would make a pipe block.
		if info, err := output.Stat(); err != nil || !info.Mode().IsRegular() {
			continue
		}
		path, err := realfs.File(output.Fd()).Path()
		holdsIt := func(root audit.Root) bool { return root.Scanned && paths.Within(path, root.Path) }
		if err != nil || !slices.ContainsFunc(header.Roots, holdsIt) {
			continue
		}
		inside = append(inside, output)
		// The sandbox has declared it already if the command gets it too.
		namesIt := func(limit string) bool { return strings.HasPrefix(limit, path+" is ") }
		if !slices.ContainsFunc(header.Limits, namesIt) {
			header.Limits = append(header.Limits, path+" is roguard's own output, and changes unrecorded")
		}
	}
	return inside
}
