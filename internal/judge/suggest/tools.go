package suggest

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// What tools keep outside the project can steer them after the run. A flag for that is proposed only once some work
// has failed without it, for the folder of one tool, and with a caution.

// grantAfterFailure is grantFor with those folders. isUsers says that the user chose the program, as with a server.
func grantAfterFailure(run *audit.Header, e *audit.Event, isUsers bool) grant {
	name := cmp.Or(e.Refused, e.Path)
	g := grantFor(run, e)
	if g.preset != "" || !lacksOnlyARule(e) {
		return g
	}
	if folder := toolchain.InstallationOf(name); folder != "" && !holdsWork(run, folder) {
		// The gate can take on a toolchain in the home folder. Any other may be all of /usr/local.
		isGated := run.Tier == audit.TierNamespace && paths.Within(folder, run.Home)
		return grant{path: folder, isUnwatched: !isGated, caution: opensPrograms}
	}
	folder, owner := settingsFolderOf(run.Home, name, e.Folder)
	if g.path != "" || folder == "" || e.Op == audit.OpRemove ||
		holdsWork(run, folder) || holdsCredential(run, folder) {
		return g
	}
	// The agent must not get at another program's folder by writing there.
	_, missing := os.Lstat(folder)
	_, unknown := exec.LookPath(owner)
	if isUsers || isCalled(e.Process, owner) || missing != nil && unknown != nil {
		return grant{path: folder, caution: opensSettings}
	}
	return g
}

func holdsWork(run *audit.Header, folder string) bool {
	return paths.Within(run.Dir, folder) || paths.Within(run.Home, folder)
}

// settingsFolderOf returns the folder in home that holds name and belongs to one program, with the program's name.
func settingsFolderOf(home, name string, isFolder bool) (folder, owner string) {
	local, inHome := paths.Relative(name, home)
	for _, start := range []string{".config/", ".local/share/", ".local/state/", "."} {
		rest, isThere := strings.CutPrefix(local, start)
		owner, _, isBelow := strings.Cut(rest, "/")
		isShared := start == "." && slices.Contains([]string{"", "config", "local"}, owner)
		if inHome && home != "" && isThere && (isBelow || isFolder) && !isShared {
			return path.Join(home, start+owner), owner
		}
	}
	return "", ""
}

// isCalled reports whether p, or the script that it interprets, has that name.
func isCalled(p *audit.Process, name string) bool {
	if p == nil {
		return false
	}
	programs := []string{p.Exe}
	if exe := path.Base(p.Exe); len(p.Argv) > 1 && (exe == "node" || strings.HasPrefix(exe, "python")) {
		programs = p.Argv[:2]
	}
	return slices.ContainsFunc(programs, func(program string) bool {
		return strings.TrimSuffix(path.Base(program), path.Ext(program)) == name
	})
}
