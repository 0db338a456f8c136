package policy

import "github.com/roguard/roguard/internal/glob"

// Kind names the list that a rule belongs to.
type Kind string

// The kinds of rule. The zero Kind is the default: readable, not writable.
const (
	Allow     Kind = "allow"
	Deny      Kind = "deny"
	DenyRead  Kind = "deny-read"
	Protected Kind = "protected"
	// Preset is a whole preset, whose name is the rule's Pattern.
	Preset Kind = "preset"
)

// A Rule is one pattern and where it came from. The zero Rule is the default.
type Rule struct {
	Kind Kind
	// Pattern is the text as it was written, with any leading "!".
	Pattern string
	// Origin is "command line", "built in", a file and line, or "auto: " and
	// the file for which a preset was picked.
	Origin string
}

// String returns the rule as the log spells it, such as "allow src/auth".
func (r Rule) String() string {
	if r.Kind == "" {
		return "default"
	}
	return string(r.Kind) + " " + r.Pattern
}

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
