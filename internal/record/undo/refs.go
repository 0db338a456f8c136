package undo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
)

const (
	stash          = "refs/stash"
	symbolicPrefix = "ref: "
)

// A Ref is a name in a git folder with its value: an object's id, or for a symbolic ref "ref: NAME".
type Ref struct{ Name, Value string }

// A Move is a ref that gets its original value back. A value of "" means that there is no such ref.
type Move struct {
	Name, From, To string
	step           *Step
}

func (m Move) String() string {
	switch {
	case m.To == "":
		return m.Name + ", now at " + short(m.From)
	case m.From == "":
		return m.Name + " at " + short(m.To)
	}
	return m.Name + " to " + short(m.To) + ", from " + short(m.From)
}

func (r Ref) String() string { return r.Name + " at " + short(r.Value) }

func short(value string) string {
	const digits = 12
	if target, isSymbolic := strings.CutPrefix(value, symbolicPrefix); isSymbolic {
		return target
	}
	if git.IsID(value) {
		return value[:digits]
	}
	return "a damaged value"
}

// A ref has its value in a file of its own, or else in packed-refs. `git gc` moves it from one to the other.
type ref struct {
	name string
	// step is about its own file, which need not exist.
	step          *Step
	loose, packed [moments]string
	// isShared says that somebody outside may have set it during the run, in either place.
	isShared bool
}

func (f *ref) value(when moment) string { return cmp.Or(f.loose[when], f.packed[when]) }

// isUndone reports whether its value is to change.
func (f *ref) isUndone() bool {
	return !f.step.isRefused() && f.value(before) != f.value(after) && f.value(before) != f.value(now)
}

// wanted returns its value once the plan is applied.
func (f *ref) wanted() string {
	if f.isUndone() {
		return f.value(before)
	}
	return f.value(now)
}

// refTable has the refs that the run may have changed.
type refTable struct {
	byName map[string]*ref
	// list is the step about packed-refs, and packed has that file's refs at each moment.
	list   *Step
	packed [moments]map[string]string
}

func (t *refTable) all() []*ref {
	return slices.SortedFunc(maps.Values(t.byName), func(a, b *ref) int { return strings.Compare(a.name, b.name) })
}

func isRefName(name string) bool {
	_, name = splitWorktree(name)
	return name == "HEAD" || strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, ".lock")
}

func (r *Repository) planRefs(newWorktrees [][]*Step) error {
	refs, err := r.readRefs()
	if _, isDamaged := errors.AsType[*changes.DamageError](err); isDamaged {
		return err
	} else if err != nil {
		r.refuseAllButObjects("its refs cannot be compared: " + err.Error())
		return nil //nolint:nilerr // The refusal has the error, and the rest of the tree can still be undone.
	}
	for _, f := range refs.all() {
		r.vetRef(f)
	}
	logs := r.planReflogs(refs)
	r.vetObjects(refs, logs)
	r.vetStash(refs)
	for _, group := range newWorktrees {
		r.reconcileGroup(group) // Its branch must stay if it does.
	}
	r.vetCheckouts(refs, logs)
	if err := r.keepCommits(refs, logs); err != nil {
		r.refuseAllButObjects("undo cannot tell which commits it has to keep: " + err.Error())
		if !r.force {
			return nil
		}
	}
	for _, f := range refs.all() {
		if log := r.stepAt(logOf(f.name)); f.step.isRefused() && log != nil && log.Action != Refuse {
			log.skip()
		}
	}
	return r.moveRefs(refs)
}

func (r *Repository) refuseAllButObjects(why string) {
	steps := r.stepsWhere(func(name string) bool { return !strings.HasPrefix(name, "objects/") })
	if i := slices.IndexFunc(steps, (*Step).Acts); i >= 0 && !r.force {
		steps[i].refuseUnlessForced(why)
		r.addGroup(steps)
	}
}

func (r *Repository) readRefs() (*refTable, error) {
	t := &refTable{byName: map[string]*ref{}, list: r.stepFor(git.PackedRefs)}
	var names []string
	for _, s := range r.steps {
		if isRefName(r.nameOf(s)) && (s.Before.Type == audit.Regular || s.After.Type == audit.Regular) {
			names = append(names, r.nameOf(s))
		}
	}
	for when := range moments {
		content, err := r.readAt(t.list, when)
		if err != nil {
			return nil, err
		}
		t.packed[when] = git.ParsePacked(string(content))
	}
	for _, either := range t.packed[:now] {
		for name := range either {
			if t.packed[before][name] != t.packed[after][name] && (r.stepAt(name) != nil || !t.isOthers(name)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		f := &ref{name: name, step: r.stepFor(name)}
		for when := range moments {
			content, err := r.readAt(f.step, when)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			f.loose[when] = valueOf(content)
			f.packed[when] = t.packed[when][name]
		}
		f.isShared = f.step.Outside || t.list.Outside && f.packed[before] != f.packed[after]
		t.byName[name] = f
	}
	return t, nil
}

// isOthers reports whether somebody else has changed a packed ref, as long as the run has left its own file alone.
// To add a ref to the list, the run's git would have had to remove that file.
func (t *refTable) isOthers(name string) bool {
	isShared := t.list.Outside && t.list.After.Type == audit.Regular
	return isShared && (!t.list.IsNamed || t.packed[before][name] == "")
}

// valueOf tells an empty file, which is a broken ref, from none.
func valueOf(content []byte) string {
	if content == nil {
		return ""
	}
	return cmp.Or(string(bytes.TrimSpace(content)), "\n")
}

// stepFor adds a step if the run did not change the path.
func (r *Repository) stepFor(name string) *Step {
	s := r.stepAt(name)
	if s == nil {
		s = r.addUntouched(path.Join(r.Folder, name))
		s.Repository = r
		r.steps = append(r.steps, s)
	}
	return s
}

// readAt is read, and takes a file that the run left alone to have been as it is now.
func (r *Repository) readAt(s *Step, when moment) ([]byte, error) {
	isUnwritten := !s.Changed() && !changes.HasCopy(s.Before) && s.Before.Type == audit.Regular
	if isUnwritten {
		when = now
	}
	content, err := r.read(s, when)
	if content == nil && s.stateAt(when).Type == audit.Regular {
		content = []byte{}
	}
	return content, err
}

// vetRef decides by the ref's value, wherever git keeps that. It overrides what was decided from the ref's own file.
func (r *Repository) vetRef(f *ref) {
	s := f.step
	hasMoved := f.value(now) != f.value(after)
	switch {
	case s.Action == Refuse && !s.Forcible:
	case !hasMoved && !f.isShared:
		s.override()
	case f.value(before) == f.value(after), f.value(before) == f.value(now):
		s.skip()
	case r.force:
	case hasMoved:
		s.override()
		s.refuseUnlessForced("it has moved since the run")
	default:
		s.refuseUnlessForced(changedOutside)
	}
}

// vetObjects refuses what would lead to an object that is gone.
func (r *Repository) vetObjects(refs *refTable, logs []*reflog) {
	if !r.mayHavePruned() {
		return
	}
	needs := map[*Step][]string{}
	for _, f := range refs.byName {
		if f.isUndone() && git.IsID(f.value(before)) {
			needs[f.step] = []string{f.value(before)}
		}
	}
	for _, log := range logs {
		if log.step.Acts() {
			needs[log.step] = log.idsOnlyAt(before, now)
		}
	}
	missing := r.missing(slices.Concat(slices.Collect(maps.Values(needs))...))
	for s, ids := range needs {
		r.refuseIfPruned(s, ids, missing)
	}
}

// vetStash keeps the stash in step with its log, which is the list of stashes.
func (r *Repository) vetStash(refs *refTable) {
	if f, log := refs.byName[stash], r.stepAt(logOf(stash)); f != nil && log != nil {
		refuseWith(f.step, log)
		refuseWith(log, f.step)
	}
}

// moveRefs sees to it that each ref ends with its wanted value, wherever git has put its present one.
func (r *Repository) moveRefs(refs *refTable) error {
	base := before
	// Other people's changes to packed-refs are not taken back, even with force.
	holdsOthers := refs.list.Outside || !maps.Equal(refs.packed[after], refs.packed[now]) ||
		slices.ContainsFunc(refs.all(), func(f *ref) bool { return f.isShared && f.step.isRefused() })
	isRepacked := len(refs.packed[now]) > 0 && holdsOthers
	if !refs.list.Acts() || refs.list.Action == Reset || isRepacked {
		base = now
		if refs.list.Action != Reset {
			refs.list.skip()
		}
	}
	unwanted := map[string]bool{}
	for _, f := range refs.all() {
		wanted := f.wanted()
		loose := f.loose[now]
		if f.isUndone() {
			r.Moves = append(r.Moves, Move{Name: f.name, From: f.value(now), To: wanted, step: f.step})
		}
		if f.step.Acts() {
			loose = f.loose[before]
		}
		switch {
		case cmp.Or(loose, f.packed[base]) == wanted:
		case wanted == "":
			unwanted[f.name] = true
		default:
			r.write(f.name, []byte(wanted+"\n"))
		}
	}
	if len(unwanted) == 0 {
		return nil
	}
	content, err := r.readAt(refs.list, base)
	r.write(git.PackedRefs, withoutPacked(content, unwanted))
	return err
}

func withoutPacked(content []byte, names map[string]bool) []byte {
	kept := []byte{}
	isDropped := false
	for line := range bytes.Lines(content) {
		// A line that starts with ^ belongs to the one before.
		if line[0] != '^' {
			_, name, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
			isDropped = names[string(name)]
		}
		if !isDropped {
			kept = append(kept, line...)
		}
	}
	return kept
}

// write has the plan give a name in the git folder a content that it never had there.
func (r *Repository) write(name string, content []byte) {
	folder := changes.Look(r.tree, r.Folder)
	if s := r.stepAt("."); s != nil && s.Before.Type == audit.Folder {
		folder = s.Before
	}
	want := func(s *Step, fileType audit.FileType, mode uint32) {
		s.setAction(Restore)
		s.Entry = &changes.Entry{
			Path: s.Path, After: s.now,
			Before: audit.State{Path: s.Path, Type: fileType, Mode: mode, UID: folder.UID, GID: folder.GID},
		}
	}
	s := r.stepFor(name)
	want(s, audit.Regular, folder.Mode&0o666)
	s.content = content
	s.source = ""
	for above := range paths.Upward(path.Dir(name)) {
		s := r.stepFor(above)
		switch {
		case s.now.Type == audit.Folder && s.Action == Remove:
			s.skip()
		case s.now.Type == audit.Absent && s.Action != Restore:
			want(s, audit.Folder, folder.Mode)
		}
	}
}
