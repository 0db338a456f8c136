package fuse

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// This file tells the filling and the removal of a worktree, which the rules do not bind, from edits in it. It goes by
// who is calling, and that can be forged. So it lets nothing be overwritten, and nothing old be removed that git
// lacks. What a checkout has left is held against the repository when the run ends.

var (
	checksOut = toolchain.RunsGit(
		"reset", "checkout", "switch", "restore", "read-tree", "checkout-index", "checkout--worker", "sparse-checkout")
	managesWorktrees = toolchain.RunsGit("worktree")
)

// describeCreation marks e, which makes a name, if it is a part of a checkout.
func (fs *filesystem) describeCreation(req *request, e *audit.Event) {
	by := req.caller
	if by == nil || e.Op == audit.OpMknod {
		return
	}
	var isCheckout bool
	if top, base := paths.Split(e.Path); base == ".git" {
		isCheckout = e.Op == audit.OpCreate && fs.gitDirFor(top) != "" && req.policy.MayBeginWorktree(top)
	} else if w, inner := req.policy.WorktreeOf(e.Path); w != nil && w.IsNew && !changes.InGit(inner) {
		isCheckout = w.IsEmpty && checksOut(by) || fs.isCopiedIn(req, e, inner)
	}
	if isCheckout {
		e.Purpose = audit.Checkout
	}
}

// gitDirFor returns the git folder that has named the empty folder top as its worktree, or "".
func (fs *filesystem) gitDirFor(top string) string {
	project := fs.server.roots[0]
	rules := project.rules.Now()
	folder, isHere := paths.Relative(rules.WorktreesFolder(), rules.Dir())
	names, err := fs.tree.Names(top)
	if !isHere || err != nil || slices.ContainsFunc(names, func(name string) bool { return name != ".git" }) {
		return ""
	}
	candidates, _ := project.tree.Names(folder) // Most repositories have none.
	for _, name := range candidates {
		gitDir := filepath.Join(rules.WorktreesFolder(), name)
		named := git.WorktreeNamedBy(gitDir, contentOf(project.tree, path.Join(folder, name, "gitdir")))
		if named == filepath.Join(fs.rules.Now().Dir(), top) {
			return gitDir
		}
	}
	return ""
}

// isCopiedIn reports whether a client is giving its new worktree one of the project's ignored files.
func (fs *filesystem) isCopiedIn(req *request, e *audit.Event, inner string) bool {
	c := clientOf(req.caller)
	if c == nil || c.WorktreeInclude == "" {
		return false
	}
	// What a rule allows is an edit like any other. That the worktree may have any ignored name is no such rule.
	decision := req.forecast(accessToMake(e), e.Path)
	if decision.Allowed && (decision.Rule.Kind != policy.Preset || decision.Rule.Pattern != toolchain.AutoPreset) {
		return false
	}
	project := fs.server.roots[0].tree
	original, err := project.Stat(inner)
	_, listErr := project.Stat(c.WorktreeInclude)
	isAlike := e.Folder && original.IsFolder() || e.Op == audit.OpCreate && original.IsRegular()
	return err == nil && listErr == nil && isAlike
}

func accessToMake(e *audit.Event) policy.Access {
	if e.Folder {
		return policy.Folder
	}
	return policy.Write
}

// clientOf returns nil unless the process is a client.
func clientOf(p *audit.Process) *client.Client {
	actor := policy.ActorOf(p)
	at := slices.IndexFunc(registry.All(), func(c *client.Client) bool { return c.Name == actor.Client })
	if at < 0 {
		return nil
	}
	return registry.All()[at]
}

// isBeingCheckedOut reports whether the caller has made req.node in a checkout, and still has it open.
func (fs *filesystem) isBeingCheckedOut(req *request) (is bool) {
	if !req.policy.HasWorktrees() {
		return false
	}
	fs.nodes.with(func() {
		is = slices.ContainsFunc(req.node.handles, func(h *handle) bool {
			return h.isCheckout && h.opener == req.caller && !h.isReleased.Load()
		})
	})
	return is
}

// backdate is for a file that a checkout writes and nobody may read. git reads a file to compare it
// if it is of the same second as the index, and failing that would take it for changed from then on.
func backdate(file realfs.File) {
	earlier := realfs.Time{Set: true, Sec: time.Now().Add(-2 * time.Second).Unix()}
	_ = file.SetTimes(realfs.Time{}, earlier) // The write itself has not failed.
}

// movesWorktree reports whether the rename e takes a worktree that the run made to where it could have been made.
func (fs *filesystem) movesWorktree(req *request, e *audit.Event) bool {
	w, inner := req.policy.WorktreeOf(e.Path)
	if inner != "." || !w.IsNew || e.Replaces {
		return false
	}
	return req.caller != nil && managesWorktrees(req.caller) && req.policy.MayBeginWorktree(e.To)
}

// needRemoval states what it takes to remove a name, which is less if a whole worktree goes.
func (fs *filesystem) needRemoval(req *request, d *decider, gone *fileInfo) {
	e, access := d.event, accessToName(gone.stat.Type())
	w, inner := req.policy.WorktreeOf(e.Path)
	if w != nil && inner != "." && !gone.role.isStaged() && removesWhole(req.caller, w, inner) {
		old := fs.oldWork(req, w)
		if old.forbidden != "" {
			d.need(policy.Write, old.forbidden) // It is refused before anything has gone.
			return
		}
		if !old.uncommitted[inner] && req.policy.DecideCheckout(access, e.Path).Allowed {
			e.Purpose = audit.Checkout
		}
	}
	fs.examinePruning(req, d)
	d.needAs(gone.role, access, e.Path)
}

// removesWhole reports whether the caller, which is removing inner, says that it is removing all of w.
func removesWhole(by *audit.Process, w *policy.Worktree, inner string) bool {
	if by == nil {
		return false
	}
	if c := clientOf(by); c != nil {
		return c.RemovesWorktrees
	}
	top := removedWith(filepath.Join(w.Top, inner)[1:], by)
	return managesWorktrees(by) || path.Base(by.Exe) == "rm" && top != "." && paths.Within(w.Top[1:], top)
}

// oldWork is what a worktree from before the run holds that is in no commit.
type oldWork struct {
	// uncommitted is relative to the worktree. forbidden is one of those that the rules do not let go, or "".
	uncommitted map[string]bool
	forbidden   string
}

// A removal is one process's of one worktree.
type removal struct {
	by  *audit.Process
	top string
}

// removals remembers the oldWork for the latest removal, which asks for each name.
type removals struct {
	mu     sync.Mutex // guards the rest
	latest removal
	found  oldWork
}

func (fs *filesystem) oldWork(req *request, w *policy.Worktree) oldWork {
	if w.IsNew {
		return oldWork{}
	}
	r := &fs.removals
	r.mu.Lock()
	defer r.mu.Unlock()
	if this := (removal{req.caller, w.Top}); r.latest != this {
		r.latest, r.found = this, fs.findOldWork(req, w)
	}
	return r.found
}

func (fs *filesystem) findOldWork(req *request, w *policy.Worktree) oldWork {
	var committed map[string]git.Stamp
	if holder, name := fs.server.holding(filepath.Join(w.GitDir, "index")); holder != nil {
		index, _ := changes.ReadFile(holder.tree, name) // Then no file is known to be committed.
		committed = git.CommittedFiles(index)
	}
	found := oldWork{uncommitted: map[string]bool{}}
	top, _ := paths.Relative(w.Top, req.policy.Dir())
	for entry, err := range fs.tree.Walk(top) {
		_, inner := req.policy.WorktreeOf(entry.Path)
		seconds, nanoseconds := entry.Stat.Mtim.Unix()
		now := git.Stamp{Seconds: uint32(seconds), Nanoseconds: uint32(nanoseconds), Size: uint32(entry.Stat.Size)}
		if err == nil && (entry.Stat.IsFolder() || inner == ".git" || committed[inner] == now) {
			continue
		}
		found.uncommitted[inner] = true
		attempt := policy.Attempt{By: policy.ActorOf(req.caller), Access: policy.Write, Effect: policy.Removes}
		if !req.policy.Amend(req.policy.Decide(policy.Write, entry.Path), attempt, entry.Path).Allowed {
			found.forbidden = entry.Path
			break
		}
	}
	return found
}

// examinePruning is for a request that removes or moves e.Path. The git folder of a worktree from
// before the run may go once the worktree has. git goes on to it even if it has failed to remove that.
func (fs *filesystem) examinePruning(req *request, d *decider) {
	name := d.event.Path
	w := req.policy.OldWorktreeOf(name)
	switch {
	case w == nil, path.Base(name) == "locked":
	case fs.server.isPrunable(w):
		d.pruned = w
	case req.caller != nil && managesWorktrees(req.caller) && d.event.Op == audit.OpRemove && !w.IsPruned:
		d.refuse(name, "its worktree is still there")
	}
}

func (s *Server) isPrunable(w *policy.Worktree) bool {
	isGone := w.Top == "" || !s.mayExist(filepath.Join(w.Top, ".git"))
	return isGone && !s.mayExist(filepath.Join(w.GitDir, "locked"))
}

// holding returns the filesystem of the innermost root that holds an absolute path, or nil, and the path in that.
func (s *Server) holding(file string) (holder *filesystem, name string) {
	for _, fs := range s.roots {
		rel, inside := paths.Relative(file, fs.rules.Now().Dir())
		if inside && (holder == nil || len(rel) < len(name)) {
			holder, name = fs, rel
		}
	}
	return holder, name
}

// mayExist takes an absolute path, and never looks through one of our own mounts.
func (s *Server) mayExist(file string) bool {
	var err error
	if holder, name := s.holding(file); holder != nil {
		_, err = holder.tree.Stat(name)
	} else {
		_, err = os.Lstat(file)
	}
	return !realfs.IsGone(err)
}

// decideForWorktree answers for a name that is a part of a checkout, or of a git folder that is being pruned.
func (d *decider) decideForWorktree(access policy.Access, name string) (decision policy.Decision, isAnswered bool) {
	switch e := d.event; {
	case e.Purpose == audit.Checkout && name == e.Path:
		return d.policy.DecideCheckout(access, name), true
	case d.pruned != nil && paths.Within(name, e.Path):
		return d.policy.DecidePruning(d.pruned, access, name), true
	}
	return decision, false
}

// followCheckout tells the policy of a change that has landed, if it begins a worktree or ends its checkout.
func (fs *filesystem) followCheckout(rules *policy.Policy, e *audit.Event) {
	if top, base := paths.Split(e.Path); e.Purpose == audit.Checkout && e.Op == audit.OpCreate && base == ".git" {
		rules.NoteWorktree(top, fs.gitDirFor(top))
	} else if e.Op == audit.OpRename && base == "index.lock" {
		rules.NoteIndex(e.To)
	}
}
