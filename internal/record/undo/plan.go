// Package undo takes back a run's changes. It works out a Plan from the tree as it is, so
// a second undo does what the first left. docs/undo.md says what it promises.
package undo

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// A Plan is what would give the chosen paths of one root their original state back. Making one changes nothing.
type Plan struct {
	// Steps has each folder ahead of what is in it.
	Steps []*Step
	// Repositories are those that some step is in.
	Repositories []*Repository
	// Resumes says that an earlier undo of this root did not finish.
	Resumes bool

	run   *changes.Run
	tree  *realfs.Tree
	force bool
	// byPath also has the steps that turned out to have nothing to do.
	byPath map[string]*Step
	// groups are the sets of steps that are taken together or not at all.
	groups [][]*Step
}

// New plans the undoing of some of a run's entries, in the root that the run was loaded for.
// The run must not be live. With force the plan overrides later changes.
func New(run *changes.Run, entries []*changes.Entry, force bool) (*Plan, error) {
	tree, err := changes.OpenTree(run.Dir)
	if err != nil {
		return nil, err
	}
	_, err = os.Lstat(filepath.Join(run.Folder, undoneFolder(run), unfinishedMark))
	p := &Plan{Resumes: err == nil, run: run, tree: tree, force: force, byPath: map[string]*Step{}}
	if err := p.fill(entries); err != nil {
		p.Close()
		return nil, fmt.Errorf("%w; nothing was changed", err)
	}
	return p, nil
}

// Run returns the root that the plan is about.
func (p *Plan) Run() *changes.Run { return p.run }

// Close releases the root.
func (p *Plan) Close() { p.tree.Close() }

func (p *Plan) fill(entries []*changes.Entry) error {
	for _, e := range entries {
		p.include(e)
	}
	p.includeDatabases()
	p.includeRepositories()
	p.sort()
	iter.ForEach(p.Steps, func(s **Step) { p.decide(*s) })
	p.findSources()
	p.planDatabases()
	for _, r := range p.Repositories {
		if err := r.plan(); err != nil {
			return err
		}
	}
	p.sort()
	p.reconcile()
	for _, r := range p.Repositories {
		r.conclude()
	}
	p.Steps = slices.DeleteFunc(p.Steps, func(s *Step) bool { return s.Action == done })
	p.planRoom()
	return p.checkCopies()
}

func (p *Plan) sort() {
	slices.SortFunc(p.Steps, func(a, b *Step) int { return changes.ComparePaths(a.Path, b.Path) })
}

// include brings along the folders above e that have to be made again.
func (p *Plan) include(e *changes.Entry) {
	if p.byPath[e.Path] != nil {
		return
	}
	p.add(&Step{Entry: e})
	above := p.run.At(path.Dir(e.Path))
	isAboveGone := above != nil && above.Before.Type == audit.Folder && above.After.Type != audit.Folder
	if isAboveGone && e.Before.Type != audit.Absent {
		p.include(above)
	}
}

func (p *Plan) add(s *Step) {
	p.byPath[s.Path] = s
	p.Steps = append(p.Steps, s)
}

func setOf(items []string) map[string]bool {
	set := map[string]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}

// checkCopies finds damage before anything is changed.
func (p *Plan) checkCopies() error {
	for _, s := range p.Steps {
		if s.Action != Restore && s.Action != Reset {
			continue
		}
		if damage, isDamaged := errors.AsType[*changes.DamageError](p.run.Check(s.Before)); isDamaged {
			return damage
		}
	}
	return nil
}

// in calls do with the folder that holds a path. It follows no symbolic link to get there.
func (p *Plan) in(name string, do func(folder realfs.Folder, base string) error) error {
	folder, err := p.tree.Folder(path.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	return do(folder, path.Base(name))
}
