package proc

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Inside lists the other processes whose working directory is within dir. An
// ordinary user sees only their own processes.
func Inside(dir string) (holders []Holder, err error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, info := range all {
		var folders [foldersBytes]byte
		pid := int(info.Proc.P_pid)
		pidInfo(pid, infoFolders, folders[:])
		if pid != os.Getpid() && paths.Within(unix.ByteSliceToString(folders[workingFolderAt:]), dir) {
			holders = append(holders, Holder{pid, unix.ByteSliceToString(info.Proc.P_comm[:])})
		}
	}
	return holders, err
}
