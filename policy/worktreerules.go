package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A path in a worktree is judged as the same path of the project. docs/worktrees.md has the whole of it.

// worktreePlaces are the folders of a project in which the git preset lets worktrees be made. Anywhere else, a
// checkout would be a way to put files where a build finds them.
var worktreePlaces = append(
	registry.Collect(func(c *client.Client) []string { return c.Worktrees }), ".worktrees")

// projectPolicy returns the first root's policy, of the same version as p.
func (p *Policy) projectPolicy() *Policy {
	if p.project == nil {
		return p
	}
	return p.project
}

// gitPreset returns the rule of the git preset, if the project has that.
func (p *Policy) gitPreset() (Rule, bool) {
	presets := p.projectPolicy().presets
	for i := range presets {
		if presets[i].Pattern == toolchain.GitPreset {
			return presets[i].Rule, true
		}
	}
	return Rule{}, false
}

// isOpen is false of a worktree that somebody keeps outside the folders that the run works in.
func (p *Policy) isOpen(w *Worktree) bool { return w.IsNew || p.scanned }

// isInWorktreeOf reports whether name is in a worktree that a client keeps among its state, of which that is no part.
func (p *Policy) isInWorktreeOf(s *state, name string) bool {
	w, inner := p.WorktreeOf(name)
	return w != nil && inner != "." && len(name) > len(inner) && s.holds(name[:len(name)-len(inner)-1])
}

// decideInWorktree judges s, which is inner within w.
func (p *Policy) decideInWorktree(w *Worktree, inner string, access Access, s subject) Decision {
	if rule, denied := p.deniesByPlace(access, s, inner); denied {
		return Decision{Rule: rule}
	}
	if own := p.withCredentials(Decision{Allowed: true}, access, s); !own.Allowed {
		return own
	}
	project, same := p.projectPolicy(), s
	same.path, same.isInNewWorktree = inner, w.IsNew && p == project
	if s.removed != "" {
		same.removed = removedWithin(s, inner)
	}
	decision := project.decideBothSpellings(access, same)
	switch {
	case access != Read && !decision.Allowed && yields(decision.Rule) && p.isInNewSubmodule(w, inner):
		return p.decideBothSpellings(access, s) // It is a repository of its own, which the run makes.
	case access == Read, decision != Decision{} && !decision.Allowed:
		return decision
	case decision.Allowed && (w.IsNew || p == project):
		return decision
	}
	return p.grantByPlace(w, inner, access, s)
}

// removedWithin returns s.removed as the worktree knows it.
func removedWithin(s subject, inner string) string {
	top := len(s.path) - len(inner)
	if s.removed == "." || len(s.removed) < top {
		return "."
	}
	return s.removed[top:]
}

// deniesByPlace applies what is about a path's own name, and not about the same path of the project.
func (p *Policy) deniesByPlace(access Access, s subject, inner string) (Rule, bool) {
	if rule, denied := p.fenced(access, s.path); denied {
		return rule, true
	}
	lists := []list{p.denyRead, p.deny, {rules: p.allow.exceptions}}
	if access == Read {
		lists = lists[:1]
	}
	s.pairs = glob.PairsOf(s.path)
	for _, l := range lists {
		for _, m := range l.rules {
			isAboutPlace := m.glob.Covers(s.path) && !p.projectPolicy().holdsFor(m.Rule, inner)
			if isAboutPlace && covering(l.exceptions, s) == nil {
				return m.Rule, true
			}
		}
	}
	for i := 0; i < len(p.protected) && access != Read; i++ {
		if name := &p.protected[i]; name.denies(access, s) && (!name.ofNested || s.removed == "") {
			return name.Rule, true
		}
	}
	return Rule{}, false
}

// holdsFor reports whether a rule that restricts covers a path of this root.
func (p *Policy) holdsFor(rule Rule, name string) bool {
	covers := func(m matcher) bool { return m.Rule == rule && m.glob.Covers(name) }
	return slices.ContainsFunc(p.denyRead.rules, covers) || slices.ContainsFunc(p.deny.rules, covers) ||
		slices.ContainsFunc(p.allow.exceptions, covers)
}

// grantByPlace applies the allow rules to a path's own name. A rule that covers the place of a new worktree only
// lets that be made, or making one in an allowed folder would open the whole project.
func (p *Policy) grantByPlace(w *Worktree, inner string, access Access, s subject) Decision {
	s.pairs = glob.PairsOf(s.path)
	if !w.IsNew {
		return p.grant(access, s)
	}
	for _, m := range p.allow.rules {
		isWithin := len(m.glob.Prefix()) > len(s.path)-len(inner) && m.glob.Prefix() != "."
		if isWithin && (m.glob.Covers(s.path) || access == Folder && m.glob.Leads(s.path)) {
			return Decision{Allowed: true, Rule: m.Rule}
		}
	}
	return Decision{}
}

// DecideCheckout judges a path in a worktree that is being filled or removed as a whole. The rules of the project
// do not bind that. The caller answers for what it may destroy, and the end of the run for what it has written.
func (p *Policy) DecideCheckout(access Access, name string) Decision {
	w, inner := p.WorktreeOf(name)
	if w == nil {
		return Decision{Allowed: true}
	}
	if rule, denied := p.deniesByPlace(access, subject{path: name, removed: "."}, inner); denied {
		return Decision{Rule: rule}
	}
	if _, hasGit := p.gitPreset(); w.IsNew || hasGit && p.project == nil {
		return Decision{Allowed: true}
	}
	return Decision{Allowed: p.grant(access, subjectOf(name)).Allowed}
}

// MayBeginWorktree reports whether the folder top may become a worktree.
func (p *Policy) MayBeginWorktree(top string) bool {
	if passesGit(casefold.Path(top)) || splitsProtectedName(top) {
		return false
	}
	decision := p.Decide(Write, path.Join(top, dotGit))
	if _, hasGit := p.gitPreset(); !hasGit || decision != (Decision{}) {
		return decision.Allowed
	}
	if _, inner := p.WorktreeOf(top); inner != "" {
		return isInWorktreePlace(inner)
	}
	if p.project == nil {
		return isInWorktreePlace(top)
	}
	return slices.ContainsFunc(p.project.clients, func(c client.Presence) bool {
		return c.InUse && c.StateWorktrees != "" &&
			paths.Within(filepath.Dir(filepath.Join(p.dir, top)), placeOf(c, resolved(c.Folder), c.StateWorktrees))
	})
}

func isInWorktreePlace(name string) bool { return paths.WithinAny(path.Dir(name), worktreePlaces) }

// grantForWorktrees is the part of the git preset that lets worktrees be added: their places and their git folders.
func (p *Policy) grantForWorktrees(access Access, name string) Decision {
	if p.project != nil || p.worktrees == nil || p.worktrees.folder == "" {
		return Decision{}
	}
	w, inner := p.WorktreeOf(name)
	rule, hasGit := p.gitPreset()
	inGitDir, isGits := strings.CutPrefix(name, dotGit+"/worktrees/")
	isOnTheWay := func(place string) bool { return paths.Within(place, name) || paths.Within(name, place) }
	switch {
	case !hasGit:
	case w != nil && p.isInNewSubmodule(w, inner):
		return Decision{Allowed: true, Rule: rule}
	case access == Symlink:
	case inner == ".", inner == dotGit && w.IsNew && access == Write, isGits && p.mayWriteInGitDir(inGitDir):
		return Decision{Allowed: true, Rule: rule}
	case access == Folder && !passesGit(name) && slices.ContainsFunc(worktreePlaces, isOnTheWay):
		return Decision{Allowed: true, Rule: rule}
	}
	return Decision{}
}

// isInNewSubmodule reports whether inner lies in the place of a submodule, which a new worktree has empty.
func (p *Policy) isInNewSubmodule(w *Worktree, inner string) bool {
	_, hasGit := p.gitPreset()
	return hasGit && w.IsNew && p.project == nil && p.nested != nil &&
		paths.WithinAny(path.Dir(inner), p.worktrees.submodules)
}

// mayWriteInGitDir takes a path in the folder that holds the worktrees' git folders.
func (p *Policy) mayWriteInGitDir(name string) bool {
	own, below, _ := strings.Cut(name, "/")
	isReserved := func(part string) bool {
		return part == "modules" || part != "commondir" && slices.Contains(gitSettings, part)
	}
	// A new submodule needs a config. The protected names see to it that this is vetted, and that it gets no hooks.
	isOfSubmodule := p.nested != nil && len(p.worktrees.submodules) > 0 && paths.Within(below, "modules")
	if !isOfSubmodule && slices.ContainsFunc(strings.Split(casefold.Path(below), "/"), isReserved) {
		return false
	}
	for _, w := range p.worktrees.list() {
		if !w.IsNew && !w.IsPruned && casefold.Path(filepath.Base(w.GitDir)) == casefold.Path(own) {
			// A lock keeps git from pruning a worktree that is out of reach.
			return below == "locked" && paths.Within(w.Top, p.dir)
		}
	}
	return true
}

// isWorktreeOfConfig reports whether the config at name is that of the worktree whose top is the absolute folder.
func (p *Policy) isWorktreeOfConfig(folder, name string) bool {
	return slices.ContainsFunc(p.worktrees.list(), func(w Worktree) bool {
		return w.Top == folder && w.GitDir == filepath.Join(p.dir, path.Dir(name))
	})
}

// isFreedByPruning reports whether name was protected for the sake of a worktree that is no more.
func (p *Policy) isFreedByPruning(name string) bool {
	base := path.Base(name)
	if base != "gitdir" && base != "commondir" {
		return false
	}
	w := p.OldWorktreeOf(name)
	return w != nil && w.IsPruned
}

// DecidePruning judges the removal of the git folder of a worktree that has gone.
func (p *Policy) DecidePruning(w *Worktree, access Access, name string) Decision {
	if decision := p.Decide(access, name); decision.Rule.Kind != Protected && decision != (Decision{}) {
		return decision
	}
	folder, _ := paths.Relative(w.GitDir, p.dir)
	if paths.Within(name, folder+"/modules") {
		return p.Decide(access, name) // A submodule's commits may be nowhere else.
	}
	return p.Decide(Write, folder+"/HEAD")
}

// Generated returns a test for git's own data and for build output. It looks at the disk, but the test does not.
func (p *Policy) Generated() func(path string) bool { return p.asInProject((*Policy).generated) }

// Disposable returns a test for the build output that may be destroyed without being saved.
func (p *Policy) Disposable() func(path string) bool { return p.asInProject((*Policy).disposable) }

// asInProject makes a test of the project's paths hold in the worktrees too.
func (p *Policy) asInProject(testOf func(*Policy) func(string) bool) func(string) bool {
	own := testOf(p)
	project := own
	if p.project != nil {
		project = testOf(p.project)
	}
	return func(name string) bool {
		if w, inner := p.WorktreeOf(name); w != nil && p.isOpen(w) {
			return inner != "." && project(inner)
		}
		return own(name)
	}
}
