// Package policy holds the rules of a run and decides, without touching the
// disk, what may be done to a path. docs/rules.md describes the rule language.
package policy

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Access is what a caller wants to do with a path.
type Access uint8

// The kinds of access.
const (
	// Read opens a file to read or run it.
	Read Access = iota + 1
	// Write changes a name, or the content or metadata behind it.
	Write
	// Folder makes, removes or moves a folder itself. That is also allowed on
	// the way to an allowed name.
	Folder
	// Symlink makes, removes or moves a symbolic link. That is also refused on
	// the way to a denied name, whose meaning the link would change.
	Symlink
)

// A Decision is an answer and the rule that gave it.
type Decision struct {
	Allowed bool
	Rule    Rule
	// isForMaker says that the name may be made, and after that be changed only if the run made it. Amend sees to that.
	isForMaker bool
}

// A Policy is a fixed set of rules. All that it learns later is which repositories and ignored names the run
// makes and removes. It is safe for concurrent use. During a run, ask its Authority for the current one.
type Policy struct {
	dir            string
	scanned, isGit bool
	// home is the user's home folder, with symbolic links resolved, or "".
	home string
	// further has the policies of the other roots, if this is the first one's.
	further []*Policy
	// project is the first root's policy, if this is a further one's.
	project   *Policy
	worktrees *worktrees
	// spreads and outsideRules are also the first root's alone, and so is reached: the
	// absolute paths that the protected names lead to or run, in whichever root they lie.
	spreads      []spread
	outsideRules []outsideRule
	reached      []string
	// runFolder is where this run is kept, if that is not in the store.
	runFolder string
	// allowOutside is from the user's own file.
	allowOutside          []string
	fences                []fence
	observe               bool
	allow, deny, denyRead list
	protected             []protection
	presets               []grants
	caches                []string
	// survey is nil until it is needed. checkouts is nil without a preset for a build tool, and ignored without auto.
	survey    *survey
	checkouts checkouts
	ignored   *ignored
	packages  []projectPackage
	// topCheckout reads the checkout of dir itself, once. Only the first root's policy has it.
	topCheckout func() *checkout
	// repository is the git folder outside dir that the git preset covers, or "".
	repository string
	goal       Goal
	// nested is nil if no names are protected. common is the git folder of the repository that holds dir, or "".
	nested *nested
	common string
	file   string
	// configured are the subfolders that have a tool's settings of their own.
	configured []string
	// folders holds the allow rules' plain names that were folders at the start.
	folders  map[string]bool
	warnings []string
	// allowRead and passEnv are the first root's alone. credentials is nil until Hide, and the roots share it.
	allowRead   list
	passEnv     []string
	credentials *credentials
	// clients is the first root's alone. keeping is nil in a root that holds no state and no hook's files.
	clients []client.Presence
	keeping *keeping
	// folded is nil unless the disk may take several spellings for one name.
	folded *Policy
	// disk says where folded applies, or is nil if that is everywhere.
	disk Disk
}

func newPolicy(root Root, observe bool) *Policy {
	return &Policy{dir: root.Path, scanned: root.Scanned, observe: observe, folders: map[string]bool{}}
}

// File returns the absolute path of the rules file, or "" if there is none.
func (p *Policy) File() string { return p.file }

// Dir returns the guarded folder, absolute and with symbolic links resolved.
func (p *Policy) Dir() string { return p.dir }

// Observe reports whether refusals are only to be recorded, not enforced.
func (p *Policy) Observe() bool { return p.observe }

// Protects reports whether the built-in protected names are in force.
func (p *Policy) Protects() bool { return len(p.protected) > 0 }

// DeniesReads reports whether any read can be refused.
func (p *Policy) DeniesReads() bool { return len(p.denyRead.rules) > 0 || p.HoldsCredentials() }

// Goal returns the goal that the file and the options come to.
func (p *Policy) Goal() Goal {
	goal := p.goal
	goal.Require = slices.Clone(goal.Require)
	goal.AfterEdit = slices.Clone(goal.AfterEdit)
	return goal
}

// Warnings returns what is legal but probably not what the user meant.
func (p *Policy) Warnings() []string {
	var warnings []string
	for _, one := range p.perRoot() {
		warnings = append(warnings, one.warnings...)
	}
	return warnings
}

// Rules returns the user's rules: allow, deny, deny-read, one for each preset, then those outside Dir.
func (p *Policy) Rules() []Rule {
	var rules []Rule
	for _, l := range []list{p.allow, p.deny, p.denyRead} {
		for _, m := range slices.Concat(l.rules, l.exceptions) {
			if !p.startsOutside(m.Rule) {
				rules = append(rules, m.Rule)
			}
		}
	}
	for _, preset := range p.presets {
		if !slices.Contains(rules, preset.Rule) { // A preset's trees have grants of their own.
			rules = append(rules, preset.Rule)
		}
	}
	if p.ignored != nil {
		rules = append(rules, p.ignored.Rule)
	}
	for _, rule := range p.outsideRules {
		rules = append(rules, rule.Rule)
	}
	return append(rules, p.liftRules()...)
}

// Decide judges one access to path, which is clean, relative to Dir, and "."
// for Dir itself. It ignores Observe.
func (p *Policy) Decide(access Access, path string) Decision {
	return p.decideWherever(access, subject{path: path})
}

// DecideRemoval is Decide for removing path, or moving it away, as a part of top. That is allowed wherever
// Decide allows, and also for the protected names of a nested repository that top holds whole.
func (p *Policy) DecideRemoval(access Access, path, top string) Decision {
	return p.decideWherever(access, subject{path: path, removed: top})
}

// DecideArrival is Decide for a path that comes to be when from is renamed to to.
// A repository that the run made may take its names along.
func (p *Policy) DecideArrival(access Access, path, from, to string) Decision {
	isCarried := p.nested != nil && p.nested.repositories.carries(path, from, to)
	return p.decideWherever(access, subject{path: path, isCarried: isCarried})
}

func (p *Policy) decideWherever(access Access, s subject) Decision {
	if w, inner := p.WorktreeOf(s.path); w != nil && inner != "." && !paths.Within(inner, dotGit) {
		return p.decideInWorktree(w, inner, access, s)
	}
	return p.decideBothSpellings(access, s)
}

func (p *Policy) decideBothSpellings(access Access, s subject) Decision {
	decision := p.withCredentials(p.decide(access, s), access, s)
	if decision.Allowed && p.foldsAnywhere() {
		path := s.path
		s.path = casefold.Path(path)
		if s.removed != "." {
			s.removed = casefold.Path(s.removed)
		}
		folded := p.folded.decide(access, s)
		if !folded.Allowed && p.foldsAlong(path) {
			return folded
		}
	}
	return decision
}

func (p *Policy) decide(access Access, s subject) Decision {
	if rule, denied := p.fenced(access, s.path); denied {
		return Decision{Rule: rule}
	}
	if access == Read && len(p.denyRead.rules) == 0 {
		return Decision{Allowed: true}
	}
	s.pairs = glob.PairsOf(s.path)
	database, isSidecar := paths.SQLiteDatabase(s.path)
	if rule, denied := p.denial(access, s); denied {
		return Decision{Rule: rule}
	}
	if isSidecar {
		if rule, denied := p.denial(access, subjectOf(database)); denied {
			return Decision{Rule: rule}
		}
	}
	if access == Read {
		return Decision{Allowed: true}
	}
	decision := p.grant(access, s)
	if isSidecar && access == Write && decision == (Decision{}) && !p.folders[database] {
		decision = p.grant(Write, subjectOf(database))
	}
	for i := 0; i < len(p.presets) && !decision.Allowed; i++ {
		if preset := &p.presets[i]; preset.allows(access, s) {
			decision = Decision{Allowed: true, Rule: preset.Rule}
		}
	}
	if decision == (Decision{}) {
		decision = p.grantForWorktrees(access, s.path)
	}
	if decision == (Decision{}) {
		return p.ignored.about(s).decide(access, s.path)
	}
	return decision
}

func (p *Policy) denial(access Access, s subject) (Rule, bool) {
	if rule, denied := p.denyRead.denies(access, s); denied || access == Read {
		return rule, denied
	}
	if rule, denied := p.deny.denies(access, s); denied {
		return rule, true
	}
	return p.protection(access, s)
}

// IsProtected reports whether a path is a protected name, whatever else may deny it too.
func (p *Policy) IsProtected(access Access, path string) bool {
	_, isProtected := p.protection(access, subjectOf(path))
	return isProtected
}

func (p *Policy) protection(access Access, s subject) (Rule, bool) {
	for i := range p.protected {
		name := &p.protected[i]
		if name.denies(access, s) && (!name.ofNested || !p.nested.excusesRemoval(s)) &&
			(!name.ofModules || !p.nested.isOfNewModule(s.path)) && !p.isFreedByPruning(s.path) {
			return name.Rule, true
		}
	}
	if p.nested == nil {
		return Rule{}, false
	}
	return p.nested.denial(access, s)
}

func (p *Policy) grant(access Access, s subject) Decision {
	granted := covering(p.allow.rules, s)
	if granted == nil && access == Folder {
		granted = leading(p.allow.rules, s.path)
	}
	if granted == nil {
		return Decision{}
	}
	if exception := covering(p.allow.exceptions, s); exception != nil {
		return Decision{Rule: exception.Rule}
	}
	return Decision{Allowed: true, Rule: granted.Rule}
}
