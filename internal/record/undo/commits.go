package undo

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
)

// A reflog is the list of a ref's past values. For the stash it is the list of stashes.
type reflog struct {
	step    *Step
	content [moments]string
	// hasLostNothing says that it still starts with all that it had before the run.
	hasLostNothing bool
}

func logOf(ref string) string {
	worktree, name := splitWorktree(ref)
	return worktree + "logs/" + name
}

// idsOnlyAt returns the ids in the lines that the log has at one moment and not at another.
func (l *reflog) idsOnlyAt(when, other moment) (ids []string) {
	isInOther := setOf(slices.Collect(strings.Lines(l.content[other])))
	for line := range strings.Lines(l.content[when]) {
		// A line starts with the ref's old value and its new one.
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 && !isInOther[line] {
			ids = append(ids, slices.DeleteFunc(fields[:2], func(id string) bool { return !git.IsID(id) })...)
		}
	}
	return ids
}

// planReflogs leaves a log that has grown since the run, as long as it has lost none of its original lines.
func (r *Repository) planReflogs(refs *refTable) (logs []*reflog) {
	for _, s := range r.steps {
		worktree, name := splitWorktree(r.nameOf(s))
		ref, isLog := strings.CutPrefix(name, "logs/")
		if !isLog || s.Action == done || s.Before.Type != audit.Regular && s.now.Type != audit.Regular {
			continue
		}
		log := &reflog{step: s}
		original, err := r.read(s, before)
		present, _ := r.read(s, now) // A log that cannot be read leads git nowhere.
		log.content[before], log.content[now] = string(original), string(present)
		log.hasLostNothing = err == nil && strings.HasPrefix(log.content[now], log.content[before])
		isRefRefused := refs.byName[worktree+ref] != nil && refs.byName[worktree+ref].step.isRefused()
		if ref != stash && log.hasLostNothing && (s.Action == Refuse || isRefRefused) {
			s.skip()
		}
		logs = append(logs, log)
	}
	return logs
}

// keepCommits adds refs for the commits that would be unreachable once the refs and reflogs are taken back.
// A branch that is taken back gets one even if another reaches its commit, since that is where people will look.
func (r *Repository) keepCommits(refs *refTable, logs []*reflog) error {
	var tips []string
	nameOf := map[string]string{}
	for _, f := range refs.all() {
		if id := f.value(now); f.isUndone() && git.IsID(id) {
			tips = append(tips, id)
			nameAfter(nameOf, id, f.name)
		}
	}
	for _, log := range logs {
		if log.step.Acts() {
			tips = append(tips, log.idsOnlyAt(now, before)...)
		}
	}
	commits, err := r.commitsOf(tips, r.wantedValues(refs, logs))
	isTaken := func(name string) bool {
		return changes.Look(r.tree, path.Join(r.Folder, name)).Type != audit.Absent || refs.packed[now][name] != ""
	}
	for _, ref := range r.keepers(commits, nameOf, isTaken) {
		r.write(ref.Name, []byte(ref.Value+"\n"))
		r.Kept = append(r.Kept, ref)
	}
	return err
}

// nameAfter notes that a ref leads to id. Where several do, a branch names it best.
func nameAfter(nameOf map[string]string, id, ref string) {
	if !strings.HasPrefix(nameOf[id], "heads/") {
		nameOf[id] = strings.TrimPrefix(ref, "refs/")
	}
}

// keepers returns the refs for the commits, which commitsOf has found.
func (r *Repository) keepers(
	commits map[string]bool, nameOf map[string]string, isTaken func(string) bool,
) (kept []Ref) {
	for id, isHead := range commits {
		if !isHead && !strings.HasPrefix(nameOf[id], "heads/") {
			continue
		}
		name := path.Join("refs/roguard", path.Base(r.run.ID), nameOf[id])
		// An earlier undo may have kept another value of the same ref.
		if nameOf[id] == "" || isTaken(name) {
			name = path.Join("refs/roguard", path.Base(r.run.ID), "commits", id)
		}
		kept = append(kept, Ref{Name: name, Value: id})
	}
	slices.SortFunc(kept, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return kept
}

// wantedValues returns what the refs and the reflogs that come back will lead to.
func (r *Repository) wantedValues(refs *refTable, logs []*reflog) (ids []string) {
	values := maps.Clone(refs.packed[now])
	for found, err := range r.tree.Walk(path.Join(r.Folder, "refs")) {
		if err == nil && found.Stat.IsRegular() {
			content, _ := changes.ReadFile(r.tree, found.Path) // If this fails, a commit may get a needless ref.
			values[strings.TrimPrefix(found.Path, r.Folder+"/")] = valueOf(content)
		}
	}
	for name, f := range refs.byName {
		values[name] = f.wanted()
	}
	for _, log := range logs {
		ids = append(ids, log.idsOnlyAt(before, after)...)
	}
	return slices.DeleteFunc(slices.AppendSeq(ids, maps.Values(values)), func(id string) bool { return !git.IsID(id) })
}

// commitsOf is Database.Commits, but leaves out the tips whose objects the run
// has destroyed: a ref to one would break the repository.
func (r *Repository) commitsOf(tips, known []string) (isHead map[string]bool, err error) {
	isKnown := setOf(known)
	tips = slices.Compact(slices.Sorted(slices.Values(tips)))
	tips = slices.DeleteFunc(tips, func(id string) bool { return isKnown[id] })
	if len(tips) == 0 {
		return nil, nil
	}
	objects, err := r.database()
	if err != nil {
		return nil, err
	}
	missing, err := objects.Missing(slices.Concat(tips, known))
	if err != nil {
		return nil, err
	}
	isMissing := func(id string) bool { return missing[id] }
	tips, known = slices.DeleteFunc(tips, isMissing), slices.DeleteFunc(known, isMissing)
	if !objects.IsWhole(tips, known) {
		tips = slices.DeleteFunc(tips, func(id string) bool { return !objects.IsWhole([]string{id}, known) })
	}
	if len(tips) == 0 {
		return nil, nil
	}
	return objects.Commits(tips, known)
}
