package evidence

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// The gate lets a checkout pass the rules on its caller's word. This file holds what that left against the repository.

// maxStrays bounds the strays that are stored. All are dealt with.
const maxStrays = 100

type storedStray struct {
	Path escape.String        `json:"path"`
	Kind crosscheck.StrayKind `json:"kind"`
}

// WorktreeNames returns the log's names for the worktrees that a run works in, or may.
func WorktreeNames(run audit.Header, rules *policy.Policy) []string {
	names := slices.Clone(run.Worktrees)
	for _, w := range rules.Worktrees() {
		switch root, top := rules.Holding(w.Top); {
		case root == nil, !w.IsNew && (w.IsGone || !root.Root().Scanned):
		case root.Dir() == run.Dir:
			names = append(names, top)
		case slices.Contains(run.Roots, root.Root()):
			names = append(names, w.Top)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// findStrays also removes each protected name that is not the project's own, before anything unguarded can obey it.
func (s *Start) findStrays(rules *policy.Policy, roots changes.Roots) (strays []storedStray, err error) {
	project, err := changes.OpenTree(rules.Dir())
	if err != nil {
		return nil, err
	}
	defer project.Close()
	for _, w := range rules.Worktrees() {
		holder, top := rules.Holding(w.Top)
		at := slices.IndexFunc(roots, func(r *changes.Run) bool { return holder != nil && r.Dir == holder.Dir() })
		if at < 0 || w.IsGone {
			continue
		}
		c := checkoutCheck{rules: rules, project: project, worktree: w, holder: holder, changes: roots[at]}
		found, checkErr := c.run(s.history)
		err = errors.Join(err, checkErr)
		for _, inner := range slices.Sorted(maps.Keys(found)) {
			strays = append(strays, storedStray{escape.String(roots[at].Name(path.Join(top, inner))), found[inner]})
		}
	}
	return strays[:min(len(strays), maxStrays)], err
}

// A checkoutCheck is about one worktree.
type checkoutCheck struct {
	worktree policy.Worktree
	// rules are the project's. holder and changes are of the root that the worktree lies in.
	rules, holder *policy.Policy
	changes       *changes.Run
	project, tree *realfs.Tree
	// commits is nil if they cannot be read, and then only the project's own files vouch for anything.
	commits *git.Checkout
}

// within returns a path of the holder as the worktree knows it.
func (c *checkoutCheck) within(name string) (inner string, isInIt bool) {
	around, inner := c.holder.WorktreeOf(name)
	return inner, around != nil && around.Top == c.worktree.Top
}

func (c *checkoutCheck) run(history *git.Baseline) (strays map[string]crosscheck.StrayKind, err error) {
	var names []string
	for name := range c.changes.Checkouts {
		if inner, isInIt := c.within(name); isInIt {
			names = append(names, inner)
		}
	}
	w := c.worktree
	if len(names) == 0 && !w.IsNew {
		return nil, nil
	}
	if c.tree, err = changes.OpenTree(w.Top); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return map[string]crosscheck.StrayKind{".": crosscheck.Foreign}, err
	}
	defer c.tree.Close()
	if c.commits, err = history.OpenCheckout(w.GitDir); err == nil {
		defer c.commits.Close()
	}
	strays = map[string]crosscheck.StrayKind{}
	// The diff starts from what was checked out, so that must be sound too.
	for _, e := range c.changes.Entries {
		inner, isInIt := c.within(e.Path)
		if !isInIt || inner == ".git" {
			continue
		}
		if first, isKept := c.changes.CheckedOut(e); isKept && !c.vouchesFor(inner, first) {
			strays[inner] = crosscheck.Foreign
		}
	}
	for _, inner := range names {
		kind := c.judge(inner)
		if kind == crosscheck.Planted && (c.rules.Observe() || c.remove(inner) != nil) {
			kind = crosscheck.Foreign
		}
		if kind != "" {
			strays[inner] = kind
		}
	}
	return strays, err
}

// judge returns "" for a path that is as it should be.
func (c *checkoutCheck) judge(name string) crosscheck.StrayKind {
	now := changes.Look(c.tree, name)
	if now.Type == audit.Absent && c.commits != nil && c.commits.Tracks(name) {
		return crosscheck.Missing
	}
	if name == ".git" || now.Type == audit.Absent || now.Type == audit.Folder {
		return ""
	}
	var isCommitted, isOld bool
	if content, err := changes.OpenAt(c.tree, name); err == nil {
		defer content.Close() //nolint:errcheck // only read
		if c.commits != nil {
			isCommitted, isOld = c.commits.Has(name, content, now.Size)
		}
	}
	switch {
	case isOld, c.isProjectsOwn(now):
		return ""
	case c.isObeyed(now):
		return crosscheck.Planted
	case isCommitted:
		return ""
	}
	return crosscheck.Foreign
}

func (c *checkoutCheck) vouchesFor(name string, content []byte) bool {
	if c.commits != nil {
		if isCommitted, _ := c.commits.Has(name, bytes.NewReader(content), int64(len(content))); isCommitted {
			return true
		}
	}
	return changes.Hash(c.project, name) == fmt.Sprintf("%x", sha256.Sum256(content))
}

func (c *checkoutCheck) isProjectsOwn(file audit.State) bool {
	own := changes.Look(c.project, file.Path)
	if own.Type != file.Type || own.Size != file.Size {
		return false
	}
	hash := changes.Hash(c.project, file.Path)
	return hash != "" && hash == changes.Hash(c.tree, file.Path)
}

// isObeyed is true of the protected names, but for those that act only once they have been committed.
func (c *checkoutCheck) isObeyed(file audit.State) bool {
	access := policy.Write
	if file.Type == audit.Symlink {
		access = policy.Symlink
	}
	return c.rules.IsProtected(access, file.Path) && !paths.Within(file.Path, ".github/workflows")
}

func (c *checkoutCheck) remove(name string) error {
	folder, err := c.tree.Folder(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Remove(filepath.Base(name), false)
}
