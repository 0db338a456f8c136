package crosscheck

import (
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// roots is the one place that translates between a client's paths, which are absolute, and the log's names. A name
// is relative in the first root, and absolute in a further one.
type roots struct {
	*audit.Header
	// first is where the client sees the first root.
	first string
}

func rootsOf(header *audit.Header) roots { return roots{header, header.Mountpoint} }

// name returns the log's name for an absolute path. It returns a path that is in no root as it is.
func (r roots) name(file string) (name string, isGuarded bool) {
	for _, dir := range []string{r.Mountpoint, r.Dir} {
		if rel, inside := paths.Relative(file, dir); inside {
			return rel, true
		}
	}
	return file, path.IsAbs(file) && r.rootOf(file) != ""
}

func (r roots) nameOf(file string) string {
	name, _ := r.name(file)
	return name
}

// NameOf returns a client's path as the log would name it, or as it is if it lies in no root.
func (f *Findings) NameOf(file string) string { return rootsOf(&f.Run.Header).nameOf(file) }

func (r roots) guards(file string) bool {
	_, isGuarded := r.name(file)
	return isGuarded
}

// path is the inverse of name.
func (r roots) path(name string) string { return paths.Absolute(r.first, name) }

// folders returns the path of each root.
func (r roots) folders() []string {
	folders := []string{r.first}
	for i := 1; i < len(r.Roots); i++ {
		folders = append(folders, r.Roots[i].Path)
	}
	return folders
}

func (r roots) rootOf(name string) string {
	root, _ := r.Locate(name)
	return root
}

func (r roots) local(name string) string { return r.Local(name) }

func (r roots) isGitData(name string) bool { return toolchain.IsGitData(r.local(name)) }

func (r roots) inBuildFolder(name string) bool { return toolchain.InBuildFolder(r.local(name)) }

// isNoise reports whether e is a tool's routine work. The log marks only some of that, and no allowed read.
func (r roots) isNoise(e *audit.Event) bool {
	local := *e
	local.Path, local.To, local.Refused = r.local(e.Path), r.local(e.To), r.local(e.Refused)
	local.Aliases = nil
	for _, alias := range e.Aliases {
		local.Aliases = append(local.Aliases, r.local(alias))
	}
	if r.isAside(e.Path) && r.rootOf(e.Path) == r.Home {
		return toolchain.IsRoutineInHome(&local)
	}
	return toolchain.IsRoutine(&local)
}
