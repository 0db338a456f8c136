package evidence

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
)

// writes is what a log shows of who wrote the files.
type writes struct {
	// authored has the files that were last written by another program than git, which only copies from its store.
	authored map[string]bool
	// movedTo has the latest new name of each folder that was moved.
	movedTo map[string]string
	// unstashed says that git applied a stash.
	unstashed bool
}

func newWrites() writes { return writes{authored: map[string]bool{}, movedTo: map[string]string{}} }

// add takes each change that landed.
func (w *writes) add(e *audit.Event) {
	var words []string
	if e.Process != nil {
		words = git.Subcommand(e.Process.Argv)
	}
	if len(words) > 1 && words[0] == "stash" && slices.Contains([]string{"pop", "apply", "branch"}, words[1]) {
		w.unstashed = true
	}
	isCopy := len(words) > 0 && words[0] != "apply"
	switch {
	case e.Op == audit.OpRename && e.Folder:
		w.movedTo[e.Path] = e.To
	case e.Op == audit.OpRename && (e.Staged || w.authored[e.Path]):
		delete(w.authored, e.Path)
		w.authored[e.To] = true
	case e.Op != audit.OpCreate && e.Op != audit.OpWrite && e.Op != audit.OpRemove:
	case e.Op == audit.OpRemove, isCopy:
		delete(w.authored, e.Path)
	default:
		w.authored[e.Path] = true
	}
}

// afterMove returns the name that a file has if a folder above it was moved, and else "".
func (w *writes) afterMove(name string) string {
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if to, isMoved := w.movedTo[dir]; isMoved {
			return to + name[len(dir):]
		}
	}
	return ""
}
