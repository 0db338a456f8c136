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

// decide asks for less where the request only takes the name away, moves it with its repository, or is one of those
// by which git and its helpers keep a repository's settings.
func (d *decider) decide(access policy.Access, name string) policy.Decision {
	e := d.event
	decision := d.policy.Decide(access, name)
	isMove := e.Op == audit.OpRename && !e.Exchange
	switch {
	case decision.Allowed:
	case access == policy.Symlink && policy.IsSymlinkProbe(name, e.LinkTarget),
		access == policy.Symlink && e.Op == audit.OpRemove && policy.IsSymlinkProbe(name, "testing"):
		return d.policy.Decide(policy.Write, name)
	case toolchain.IsLFS(e.Process) && (e.Op == audit.OpCreate || e.Op == audit.OpWrite && e.Open != 0):
		return d.policy.DecideLFSHook(name)
	case e.Op == audit.OpRemove:
		return d.policy.DecideRemoval(access, name, removedWith(name, e.Process))
	case isMove && paths.Within(name, e.Path):
		return d.policy.DecideRemoval(access, name, e.Path)
	case isMove && name == e.To && access == policy.Write && d.policy.IsConfigLock(e.Path):
		return d.policy.DecideSave(e.Path, e.To)
	case isMove && paths.Within(name, e.To):
		return d.policy.DecideArrival(access, name, e.Path, e.To)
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
	isSeparator := func(r rune) bool { return strings.ContainsRune(` '"(),;`, r) }
	words := strings.FieldsFunc(strings.Join(by.Argv, " "), isSeparator)
	top := "."
	for name := range paths.Upward(name) {
		if slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == path.Base(name) }) {
			top = name
		}
	}
	return top
}

// followRepositories tells the policy of a change that has landed, if it may begin or end a nested repository.
func (fs *filesystem) followRepositories(rules *policy.Policy, e *audit.Event) {
	root, name := paths.Split(e.Path)
	switch {
	case name != ".git" && !e.Folder:
	case e.Op == audit.OpRemove:
		rules.NoteRemoval(e.Path)
	case e.Op == audit.OpRename && !e.Exchange:
		rules.NoteMove(e.Path, e.To)
	case name == ".git" && (e.Op == audit.OpMkdir || e.Op == audit.OpCreate):
		if names, err := fs.tree.Names(root); err == nil && len(names) == 1 {
			rules.NoteRepository(root)
		}
	}
}
