package fuse

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// decide asks for less where the request only takes the name away, or moves it with its repository.
func (r *ruling) decide(access policy.Access, name string) policy.Decision {
	e := r.event
	decision, isMove := r.policy.Decide(access, name), e.Op == audit.OpRename && !e.Exchange
	switch {
	case decision.Allowed:
	case e.Op == audit.OpRemove:
		return r.policy.DecideRemoval(access, name, removedWith(name, e.Process))
	case isMove && paths.Within(name, e.Path):
		return r.policy.DecideRemoval(access, name, e.Path)
	case isMove && paths.Within(name, e.To):
		return r.policy.DecideArrival(access, name, e.Path, e.To)
	}
	return decision
}

// removedWith guesses how much the caller is removing: the kernel asks for one name at a time, also for `rm -r`.
// It is the outermost folder that a word of the command line ends in, or else everything.
func removedWith(name string, by *audit.Process) string {
	switch {
	case by == nil, toolchain.RunsGit("clean", "worktree")(by):
		return "."
	case path.Base(by.Exe) == "git":
		return name // It is about to write another version, which would be refused.
	}
	words := strings.FieldsFunc(strings.Join(by.Argv, " "), func(r rune) bool { return strings.ContainsRune(` '"(),;`, r) })
	top := "."
	for ; name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == path.Base(name) }) {
			top = name
		}
	}
	return top
}

// followRepositories tells the policy of a change that has landed, if it may begin or end a nested repository.
func (fs *filesystem) followRepositories(e *audit.Event) {
	root, name := paths.Split(e.Path)
	switch {
	case name != ".git" && !e.Folder:
	case e.Op == audit.OpRemove:
		fs.rules.Now().NoteRemoval(e.Path)
	case e.Op == audit.OpRename && !e.Exchange:
		fs.rules.Now().NoteMove(e.Path, e.To)
	case name == ".git" && (e.Op == audit.OpMkdir || e.Op == audit.OpCreate):
		if names, err := fs.tree.Names(root); err == nil && len(names) == 1 {
			fs.rules.Now().NoteRepository(root)
		}
	}
}
