package evidence

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
)

// writes is what a log shows of who wrote the files.
type writes struct {
	// authored has the files that were last written by another program than git, which only copies from its store.
	authored map[string]bool
	// movedTo has the latest new name of each folder that was moved.
	movedTo map[string]string
	// reset has the refs that were changed, or locked, by anything that can take a commit away from them.
	reset map[string]bool
	// unstashed says that git applied a stash.
	unstashed bool
}

func newWrites() writes {
	return writes{authored: map[string]bool{}, movedTo: map[string]string{}, reset: map[string]bool{}}
}

// add takes each change that landed.
func (w *writes) add(e *audit.Event) {
	var words []string
	if e.Process != nil {
		words = git.Subcommand(e.Process.Argv)
	}
	if len(words) > 1 && words[0] == "stash" && slices.Contains([]string{"pop", "apply", "branch"}, words[1]) {
		w.unstashed = true
	}
	for _, name := range []string{e.Path, e.To} {
		holdsRefs := strings.Contains(name, "refs/") || strings.Contains(name, "HEAD") ||
			strings.Contains(name, git.TableList)
		if holdsRefs && !onlyAdds(words) {
			w.reset[strings.TrimSuffix(name, ".lock")] = true
		}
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

// onlyAdds reports whether a subcommand of git leaves each ref with all the commits that it had.
func onlyAdds(words []string) bool {
	adding := []string{"commit", "merge", "pull", "cherry-pick", "revert", "am", "stash", "pack-refs", "reflog"}
	takesAway := func(word string) bool {
		return slices.Contains([]string{"--amend", "drop", "pop", "clear", "branch", "delete"}, word)
	}
	return len(words) > 0 && slices.Contains(adding, words[0]) && !slices.ContainsFunc(words, takesAway)
}

// afterMove returns the name that a file has if a folder above it was moved, and else "".
func (w *writes) afterMove(name string) string {
	for dir := range paths.Upward(paths.Dir(name)) {
		if to, isMoved := w.movedTo[dir]; isMoved {
			return to + name[len(dir):]
		}
	}
	return ""
}
