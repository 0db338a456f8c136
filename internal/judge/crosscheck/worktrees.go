package crosscheck

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A worktree's checkout is no part of the findings, so the replay takes its files to have been there from the start.

// CheckoutRisk is a worktree that was let past the rules, and is not what its commit says.
const CheckoutRisk RiskKind = "checkout"

// A Stray is a file that passed as a part of a worktree's checkout or removal, and should not have.
type Stray struct {
	Path string
	Kind StrayKind
}

// StrayKind says what is wrong with a Stray.
type StrayKind string

// The kinds.
const (
	// Planted is a protected name with content that the project did not have. It has been removed.
	Planted StrayKind = "planted"
	// Foreign has content that is neither in the worktree's commit nor in the project.
	Foreign StrayKind = "foreign"
	// Missing was removed, though the worktree is still there.
	Missing StrayKind = "missing"
)

var strayTexts = []struct {
	kind StrayKind
	text string
}{
	{Planted, "the checkout of %s wrote %s, which is protected and not as the project had it; " +
		"roguard has removed that"},
	{Foreign, "the checkout of %s wrote %s, which is not as its commit or the project has it; see `git status` there"},
	{Missing, "%s is still there, but its removal took %s; see `git status` there"},
}

func (c *Checker) checkoutRisks(*Findings) (risks []Risk) {
	if c.History == nil {
		return nil
	}
	for _, top := range c.roots.Worktrees {
		for _, of := range strayTexts {
			var names []string
			for _, stray := range c.History.Strays {
				if around, inner := c.roots.InWorktree(stray.Path); around == top && stray.Kind == of.kind {
					names = append(names, inner)
				}
			}
			if names != nil {
				text := fmt.Sprintf(of.text, c.roots.short(top), lists.Abbreviate(names, 2))
				risk := Risk{Kind: CheckoutRisk, Path: path.Join(top, names[0]), Text: text}
				if found, isLogged := c.checkouts[top]; isLogged {
					risk.Evidence = Steps{found.last}
				}
				risks = append(risks, risk)
			}
		}
	}
	return risks
}

// isCheckout also takes in the making and the removal of the folders that lead to a worktree.
func (r roots) isCheckout(e *audit.Event) bool {
	leadsTo := func(top string) bool { return paths.Within(top, e.Path) }
	isOnTheWay := e.Folder && e.To == "" && e.Path != "." && slices.ContainsFunc(r.Worktrees, leadsTo)
	return e.IsCheckout() || isOnTheWay && e.Decision == audit.Allow
}

// removesMovedIn reports whether a worktree's removal takes a file along that was elsewhere at the start.
func (c *Checker) removesMovedIn(e *audit.Event) bool {
	if e.Op != audit.OpRemove {
		return false
	}
	origin := c.whole.tree.at(e.Path).origin
	top, _ := c.roots.InWorktree(e.Path)
	return origin != "" && top != "" && !paths.Within(origin, top)
}

// managesWorktree reports whether e, which is no call's, is what a client does in git's data to add or drop a worktree.
func (r roots) managesWorktree(e *audit.Event) bool {
	if len(r.Worktrees) == 0 || e.Decision != audit.Allow || !r.isGitData(e.Path) {
		return false
	}
	return paths.Within(r.local(e.Path), ".git/worktrees") || e.Process != nil && managesBranches(e.Process)
}

var managesBranches = toolchain.RunsGit("worktree", "branch", "reset", "update-ref", "symbolic-ref")

// checkouts are by the tops of their worktrees.
type checkouts map[string]checkout

// A checkout is what is kept of the events that filled a worktree, or removed it.
type checkout struct {
	last Step
	// isRemoved says that the worktree has lost its .git.
	isRemoved bool
	// taken has the Seq at which its removal took each name that the run had changed. The replay still has those.
	taken map[string]uint64
}

func (c *Checker) noteCheckout(e *audit.Event, cause Cause) {
	if !e.Changed() || !e.IsCheckout() {
		return
	}
	top, inner := c.roots.InWorktree(cmp.Or(e.To, e.Path))
	kept, isKnown := c.checkouts[top]
	if !isKnown {
		kept.taken = map[string]uint64{}
	}
	kept.last = stepOf(new(*e), cause)
	if inner == ".git" {
		kept.isRemoved = e.Op == audit.OpRemove
	}
	if e.Op == audit.OpRemove && len(c.whole.tree.at(e.Path).steps) > 0 {
		kept.taken[e.Path] = e.Seq
	}
	c.checkouts[top] = kept
}

// setAside makes routine what was done in a worktree that is no more. It comes after the claims, which may speak of it.
// What was lost with one, what is still in its place, and what broke the rules, stay in sight.
func (all checkouts) setAside(f *Findings) {
	for i := range f.Changes {
		change := &f.Changes[i]
		top, _ := f.Run.InWorktree(change.Path)
		last := change.last().Event
		leftNothing := change.Kind == Reverted || change.Kind == Deleted && change.Folder ||
			change.Kind != Deleted && all[top].taken[change.Path] > last.Seq
		if all[top].isRemoved && leftNothing && last.Decision == audit.Allow {
			change.Routine = true
		}
	}
}

// inProject returns the path of the project that a name stands for, as the client has it.
func (r roots) inProject(name string) string { return r.path(r.InProject(name)) }
