package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/glob"
)

// An outsideRule is one of the user's rules whose pattern starts outside Dir.
type outsideRule struct {
	Rule
	// target has its symbolic links resolved. glob is the same, from the top of the filesystem.
	target absolute
	glob   glob.Pattern
}

// place gives rule to the roots that its pattern reaches. It makes no root, so a grant must start in one.
// Unless mayGrantOutside is set, that is the first.
func (p *Policy) place(rule Rule, mayGrantOutside bool) error {
	_, grants := splitPattern(rule)
	inside, named, err := p.locate(rule)
	switch {
	case err != nil:
	case inside != "":
		err = p.placeInside(rule, inside)
	case grants && !mayGrantOutside:
		err = fmt.Errorf("it leaves %s, and a project's file never grants there; "+
			"give it on the command line, or in your own config.toml", p.dir)
	default:
		err = p.placeOutside(rule, named)
	}
	return ruleError(rule, err)
}

func ruleError(rule Rule, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s pattern %q: %w", rule.Origin, rule.Kind, rule.Pattern, err)
}

// splitPattern returns a rule's pattern without its "!", and whether the rule widens what may be done.
func splitPattern(rule Rule) (text string, grants bool) {
	text, isException := strings.CutPrefix(rule.Pattern, "!")
	return text, (rule.Kind == Allow) != isException
}

// locate returns rule's pattern relative to Dir if it starts there, and else "" and the pattern as an absolute one.
func (p *Policy) locate(rule Rule) (inside string, named absolute, err error) {
	text, _ := splitPattern(rule)
	if named, err = p.parse(text); err != nil {
		return "", named, err
	}
	first, _, _ := strings.Cut(text, "/")
	clean := path.Clean(text)
	if rel, isInside := relativeTo(p.dir, clean); isInside && first != "~" {
		if path.IsAbs(text) {
			text = "./" + rel
		}
		return text, named, nil
	}
	if rel, isInside := relativeTo(p.dir, named.plain); isInside {
		return "./" + path.Join(glob.Escape(rel), named.rest), named, nil
	}
	return "", named, nil
}

// placeInside lets a bare name err on the safe side. It grants at the top of Dir only, and restricts
// at any depth of each scanned root. An exception does the opposite of its list.
func (p *Policy) placeInside(rule Rule, text string) error {
	_, grants := splitPattern(rule)
	atAnyDepth := !grants && glob.IsBare(text) && path.Clean(text) != "."
	pattern, err := compile(text, atAnyDepth)
	if err != nil {
		return err
	}
	for _, root := range p.perRoot() {
		if root == p || atAnyDepth && root.scanned {
			root.add(rule, pattern)
		}
	}
	return nil
}

func (p *Policy) placeOutside(rule Rule, named absolute) error {
	spellings := named.spellings()
	target := spellings[len(spellings)-1]
	if _, grants := splitPattern(rule); grants {
		spellings = []absolute{target}
	}
	if isAllow(rule) && p.innermost(target.plain) == nil {
		return fmt.Errorf("it leaves the guarded folders; start a new run with --allow %s", rule.Pattern)
	}
	pattern, err := target.compile()
	if err != nil {
		return err
	}
	p.outsideRules = append(slices.Clip(p.outsideRules), outsideRule{rule, target, pattern})
	for _, a := range spellings {
		if err := p.spread(a, func(root *Policy, pattern glob.Pattern) { root.add(rule, pattern) }); err != nil {
			return err
		}
	}
	return nil
}

// isAllow is false for an exception.
func isAllow(rule Rule) bool { return rule.Kind == Allow && !strings.HasPrefix(rule.Pattern, "!") }

func (p *Policy) startsOutside(rule Rule) bool {
	return slices.ContainsFunc(p.outsideRules, func(other outsideRule) bool { return other.Rule == rule })
}
