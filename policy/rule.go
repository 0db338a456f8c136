package policy

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
)

// Rules are of the log's own types, so that a decision is recorded as it was made.
type (
	// A Rule is one pattern and where it came from. The zero Rule is the default.
	Rule = audit.Rule
	// Kind names the list that a rule belongs to.
	Kind = audit.RuleKind
)

// The kinds of rule. The zero Kind is the default: readable, not writable.
const (
	Allow     = audit.RuleAllow
	Deny      = audit.RuleDeny
	DenyRead  = audit.RuleDenyRead
	Protected = audit.RuleProtected
	Preset    = audit.RulePreset
)

// A matcher is a rule ready for use.
type matcher struct {
	Rule
	glob glob.Pattern
}

// A list is the rules of one kind and their exceptions. Order does not matter.
type list struct {
	rules, exceptions []matcher
}

// A subject is a path ready to be held against many rules.
type subject struct {
	path  string
	pairs glob.Pairs
	// removed is "" unless the name is only to be removed or moved away. It is then the path that goes, with all in it.
	removed string
	// isCarried says that the name arrives in a repository that the run made, and is now moving.
	isCarried bool
	// isInNewWorktree says that the path is the project's, and stands for one in a worktree that the run made.
	isInNewWorktree bool
	// by matters only for a credential that has an owner.
	by Actor
}

func subjectOf(path string) subject { return subject{path: path, pairs: glob.PairsOf(path)} }

func (l *list) denies(access Access, s subject) (Rule, bool) {
	found := covering(l.rules, s)
	if found == nil && access == Symlink {
		found = passing(l.rules, s.path)
	}
	if found == nil || covering(l.exceptions, s) != nil || access == Folder && passing(l.exceptions, s.path) != nil {
		return Rule{}, false
	}
	return found.Rule, true
}

func covering(in []matcher, s subject) *matcher { return naming(in, glob.Pattern.Covers, s) }
func matching(in []matcher, s subject) *matcher { return naming(in, glob.Pattern.Matches, s) }
func leading(in []matcher, dir string) *matcher { return first(in, glob.Pattern.Leads, dir) }
func passing(in []matcher, dir string) *matcher { return first(in, glob.Pattern.Passes, dir) }

// naming is first for a test that needs the whole pattern to match.
func naming(in []matcher, test func(glob.Pattern, string) bool, s subject) *matcher {
	for i := range in {
		if s.pairs.Suit(&in[i].glob) && test(in[i].glob, s.path) {
			return &in[i]
		}
	}
	return nil
}

func first(in []matcher, test func(glob.Pattern, string) bool, path string) *matcher {
	for i := range in {
		if test(in[i].glob, path) {
			return &in[i]
		}
	}
	return nil
}
