package undo

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
)

// A Repository is a git folder's part in a plan. Its files make sense only together, and git
// moves their content from one to another, so they are judged by what they mean.
type Repository struct {
	// Folder is the git folder, with those of its linked worktrees in it.
	Folder string
	// IsNew says that the run made it, so that it goes as a whole.
	IsNew bool
	// Moves are the refs that get their original value back.
	Moves []Move
	// Kept are the refs that undo makes, so that the run's own commits stay reachable.
	Kept []Ref

	*Plan
	steps []*Step
	// objects is nil until it is first needed, and if opening it failed with objectsErr.
	objects    *git.Database
	objectsErr error
}

// includeRepositories chooses all of a git folder if any of it was.
func (p *Plan) includeRepositories() {
	nearest := map[string]*Repository{}
	var repositoryAt func(name string) *Repository
	repositoryAt = func(name string) *Repository {
		r, known := nearest[name]
		switch {
		case known:
		case p.isGitFolder(name):
			r = &Repository{Folder: name, IsNew: !p.existedBefore(path.Join(name, "HEAD")), Plan: p}
		case name != ".":
			r = repositoryAt(path.Dir(name))
		}
		nearest[name] = r
		return r
	}
	repositoryOf := func(e *changes.Entry) *Repository {
		if e.Before.Type == audit.Folder || e.After.Type == audit.Folder {
			return repositoryAt(e.Path)
		}
		return repositoryAt(path.Dir(e.Path))
	}
	isChosen := map[*Repository]bool{}
	for _, s := range p.Steps {
		if r := repositoryOf(s.Entry); r != nil && !isChosen[r] {
			isChosen[r] = true
			p.Repositories = append(p.Repositories, r)
		}
	}
	if len(p.Repositories) == 0 {
		return
	}
	for _, e := range p.run.Entries {
		if r := repositoryOf(e); isChosen[r] {
			p.include(e)
			p.byPath[e.Path].Repository = r
			r.steps = append(r.steps, p.byPath[e.Path])
		}
	}
}

// isGitFolder goes by what git itself looks for, before the run or now.
func (p *Plan) isGitFolder(name string) bool {
	return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(base string) bool {
		inside := path.Join(name, base)
		e := p.run.At(inside)
		found := changes.Look(p.tree, inside).Type
		return (e == nil || e.Before.Type == audit.Absent) && (found == audit.Absent || found == audit.Unreadable)
	})
}

func (p *Plan) existedBefore(name string) bool {
	e := p.run.At(name)
	return e == nil || e.Before.Type != audit.Absent
}

// nameOf returns a step's path in the git folder.
func (r *Repository) nameOf(s *Step) string {
	if r.Folder == "." {
		return s.Path
	}
	name, _ := paths.Relative(s.Path, r.Folder)
	return name
}

func (r *Repository) stepAt(name string) *Step { return r.byPath[path.Join(r.Folder, name)] }

// splitWorktree returns the start of a name that leads to a linked worktree's folder, with its slash, and the rest.
func splitWorktree(name string) (worktree, rest string) {
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "worktrees" {
		return name[:len(name)-len(parts[2])], parts[2]
	}
	return "", name
}

func (r *Repository) plan() error {
	defer func() {
		if r.objects != nil {
			r.objects.Close()
		}
	}()
	if !r.IsNew {
		r.planObjects()
		r.planShallow()
	}
	for _, s := range r.steps {
		_, name := splitWorktree(r.nameOf(s))
		switch {
		case name == "index":
			r.planIndex(s)
		case r.IsNew:
		case strings.HasPrefix(name, "sharedindex.") && s.Before.Type == audit.Absent:
			s.skip() // An index that stays may need it.
		case isScratch(name) && s.Action == Refuse:
			s.skip()
		}
	}
	if r.IsNew {
		if !r.force {
			r.addGroup(append(r.newWorkingTree(r.Folder), r.steps...))
		}
		return nil
	}
	r.planReftable()
	return r.planRefs(r.groupNewWorktrees())
}

// isScratch is true of the files in which each git command leaves a note for the next, such as ORIG_HEAD.
func isScratch(name string) bool {
	isCapitals := strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	return isCapitals && name != "HEAD" || name == "info/refs" || strings.HasPrefix(name, "gc.")
}

func (r *Repository) stepsWhere(wanted func(name string) bool) []*Step {
	return slices.DeleteFunc(slices.Clone(r.steps), func(s *Step) bool { return !wanted(r.nameOf(s)) })
}

// groupNewWorktrees keeps a worktree that the run added from being half removed, and returns the steps of each.
func (r *Repository) groupNewWorktrees() (groups [][]*Step) {
	for _, s := range r.steps {
		worktree, name := splitWorktree(r.nameOf(s))
		if r.force || worktree == "" || name != "gitdir" || s.Before.Type != audit.Absent {
			continue
		}
		group := r.stepsWhere(func(name string) bool { return strings.HasPrefix(name+"/", worktree) })
		target, _ := r.read(s, now) // If this fails, the worktree's own files are not found.
		dotGit, isInside := paths.Relative(strings.TrimSpace(string(target)), r.run.Dir)
		if isInside && r.byPath[dotGit] != nil {
			group = slices.Concat(group, r.newWorkingTree(dotGit), []*Step{r.byPath[dotGit]})
		}
		r.addGroup(group)
		groups = append(groups, group)
	}
	return groups
}

// newWorkingTree returns the steps in the folder that holds a .git, if the run made that folder.
func (p *Plan) newWorkingTree(dotGit string) (steps []*Step) {
	top := path.Dir(dotGit)
	if path.Base(dotGit) != ".git" || p.existedBefore(top) {
		return nil
	}
	for _, s := range p.Steps {
		if paths.Within(s.Path, top) {
			steps = append(steps, s)
		}
	}
	return steps
}

// conclude drops what needs no mention, once all the steps are settled.
func (r *Repository) conclude() {
	for _, s := range r.steps {
		if s.Action == Leave && !r.IsNew {
			s.skip()
		}
	}
	r.Moves = slices.DeleteFunc(r.Moves, func(m Move) bool { return m.step.Action == Refuse })
}

// A moment is one of the three times at which a file is compared: before the run, at its end, and now.
type moment int

const (
	before moment = iota
	after
	now
	moments
)

func (s *Step) stateAt(when moment) audit.State {
	return [moments]audit.State{before: s.Before, after: s.After, now: s.now}[when]
}

// read returns what a path held, which is nothing if it was not a file.
func (r *Repository) read(s *Step, when moment) ([]byte, error) {
	state := s.stateAt(when)
	switch {
	case state.Type != audit.Regular:
		return nil, nil
	case when == now:
		return changes.ReadFile(r.tree, s.Path)
	case when == after && !s.Changed() && changes.HasCopy(s.Before):
		return r.run.Content(s.Entry, s.Before)
	}
	return r.run.Content(s.Entry, state)
}
