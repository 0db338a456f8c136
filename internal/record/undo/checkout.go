package undo

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// A checkout is one worktree's HEAD, its branch, its index, and the state of a merge or rebase
// that is under way. Each makes sense only beside the others, so they are undone together or not at all.
type checkout struct {
	*Repository
	refs *refTable
	// worktree starts the names of its files. It is "" for the main one.
	worktree string
	head     *ref
}

func (r *Repository) vetCheckouts(refs *refTable, logs []*reflog) {
	prefixes := []string{""}
	worktrees, _ := r.tree.Names(path.Join(r.Folder, "worktrees")) // Most repositories have none.
	for _, name := range worktrees {
		prefixes = append(prefixes, "worktrees/"+name+"/")
	}
	for _, worktree := range prefixes {
		c := checkout{Repository: r, refs: refs, worktree: worktree, head: r.refOf(refs, worktree+"HEAD")}
		c.vet(logs)
	}
}

func (c *checkout) vet(logs []*reflog) {
	present, wanted := c.target(c.head.value(now)), c.target(c.head.wanted())
	// A branch that had no commit yet may lose its first.
	if wanted.isUndone() && wanted.wanted() == "" && c.head.wanted() != c.head.value(before) {
		wanted.step.refuse("it has been checked out since the run")
	}
	parts := c.files(isCheckoutState)
	all := append([]*Step{c.head.step, present.step, wanted.step}, parts...)
	var cause *Step
	switch i := slices.IndexFunc(all, (*Step).isRefused); {
	case i >= 0:
		cause = all[i]
		for _, f := range []*ref{c.head, present} {
			if f.isUndone() {
				refuseWith(f.step, cause)
			}
		}
		for _, s := range acting(parts) {
			refuseWith(s, cause)
		}
	case !c.force && c.beganElsewhere(wanted.wanted()):
		for _, s := range acting(parts) {
			s.refuseUnlessForced("another commit has been checked out since the run")
		}
	default:
		return
	}
	for _, s := range parts {
		// The refusal of a folder is shown in place of those for what is in it.
		s.Follows = s.Action == Refuse && s != cause && slices.Contains(parts, c.byPath[path.Dir(s.Path)])
	}
	c.skipScratchAndLog(logs)
}

// isCheckoutState is true of the index, and of what tells git that an operation is under way.
func isCheckoutState(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{
		"index", "rebase-merge", "rebase-apply", "sequencer",
		"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_START",
	}, top)
}

// skipScratchAndLog is for a checkout that stays. The files that describe it, such as ORIG_HEAD, stay too.
func (c *checkout) skipScratchAndLog(logs []*reflog) {
	for _, s := range acting(c.files(isScratch)) {
		s.skip()
	}
	for _, log := range logs {
		if log.step == c.stepAt(logOf(c.head.name)) && log.hasLostNothing && !c.head.isUndone() {
			log.step.skip()
		}
	}
}

func (c *checkout) files(wanted func(name string) bool) []*Step {
	return c.stepsWhere(func(name string) bool {
		worktree, name := splitWorktree(name)
		return worktree == c.worktree && wanted(name)
	})
}

// target returns the branch that a value of HEAD names, or else HEAD itself.
func (c *checkout) target(value string) *ref {
	branch, isSymbolic := strings.CutPrefix(value, symbolicPrefix)
	if isSymbolic && isRefName(branch) && path.Clean(branch) == branch {
		return c.refOf(c.refs, branch)
	}
	return c.head
}

func (c *checkout) beganElsewhere(commit string) bool {
	original := c.originalCommit()
	return original != "" && original != commit
}

// originalCommit returns what was checked out when the run began, or "" if that is unknown.
func (c *checkout) originalCommit() string {
	if id := c.target(c.head.value(before)).value(before); git.IsID(id) {
		return id
	}
	var log []byte // A repository need not have one.
	if s := c.stepAt(logOf(c.head.name)); s != nil {
		log, _ = c.readAt(s, before)
	} else {
		log, _ = changes.ReadFile(c.tree, path.Join(c.Folder, logOf(c.head.name)))
	}
	return valueAt(string(log), c.run.Written.Unix())
}

// valueAt returns the value that a reflog gives its ref at a time, or "".
func valueAt(log string, seconds int64) (id string) {
	for line := range strings.Lines(log) {
		// A line has the old value, the new one, who made the change, a time and a zone, and then a tab.
		entry, _, _ := strings.Cut(line, "\t")
		fields := strings.Fields(entry)
		if len(fields) < 4 || !git.IsID(fields[1]) {
			continue
		}
		if made, err := strconv.ParseInt(fields[len(fields)-2], 10, 64); err == nil && made <= seconds {
			id = fields[1]
		}
	}
	return id
}

// refOf also returns a ref that the run left alone. If that has been written since, its old value is unknown.
func (r *Repository) refOf(refs *refTable, name string) *ref {
	if f := refs.byName[name]; f != nil {
		return f
	}
	file := changes.Look(r.tree, path.Join(r.Folder, name))
	content, _ := changes.ReadFile(r.tree, file.Path) // If this fails, it is packed, or there is no such ref.
	f := &ref{name: name, step: &Step{}}
	f.loose[now] = cmp.Or(valueOf(content), refs.packed[now][name])
	isAsItWas := file.Modified < r.run.Started.UnixNano()
	if file.Type == audit.Absent {
		isAsItWas = refs.packed[before][name] == refs.packed[now][name]
	}
	if isAsItWas {
		f.loose[before], f.loose[after] = f.loose[now], f.loose[now]
	}
	return f
}

// refuseWith refuses a step if another is refused.
func refuseWith(s, other *Step) {
	if other.Action == Refuse && s.Action != Refuse {
		s.refuse("it goes together with " + other.Path)
		s.Forcible = other.Forcible
	}
}
