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

func (l *list) denies(access Access, path string) (Rule, bool) {
	found := covering(l.rules, path)
	if found == nil && access == Symlink {
		found = passing(l.rules, path)
	}
	if found == nil || covering(l.exceptions, path) != nil || access == Folder && passing(l.exceptions, path) != nil {
		return Rule{}, false
	}
	return found.Rule, true
}

func covering(in []matcher, path string) *matcher { return first(in, glob.Pattern.Covers, path) }
func matching(in []matcher, path string) *matcher { return first(in, glob.Pattern.Matches, path) }
func leading(in []matcher, dir string) *matcher   { return first(in, glob.Pattern.Leads, dir) }
func passing(in []matcher, dir string) *matcher   { return first(in, glob.Pattern.Passes, dir) }

func first(in []matcher, test func(glob.Pattern, string) bool, path string) *matcher {
	for i := range in {
		if test(in[i].glob, path) {
			return &in[i]
		}
	}
	return nil
}
