package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file checks the rules that are added to a run that is going. Its mounts and its protected names were
// settled at the start, so a rule that would need others is refused.

// A Widening is what came of one pattern.
type Widening struct {
	Rule Rule
	// Root is the folder that the pattern is about.
	Root string
	// Already is the rule that made this one needless, if any did. Nothing was added then.
	Already Rule
	// Warnings say what is legal but probably not what the user meant.
	Warnings []string
}

// Widen adds an allow rule for each pattern, or for none if there is something wrong with one.
func (a *Authority) Widen(origin string, patterns []string) (outcomes []Widening, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := a.nowLocked()
	var rules []Rule
	for _, pattern := range patterns {
		rule := Rule{Kind: Allow, Pattern: pattern, Origin: origin}
		wider, err := next.with(rule, a.log)
		if err != nil {
			return nil, err
		}
		outcome := wider.outcomeOf(rule, next)
		outcomes = append(outcomes, outcome)
		if outcome.Already == (Rule{}) {
			next = wider
			rules = append(rules, rule)
		}
	}
	if rules == nil {
		return outcomes, nil
	}
	return outcomes, a.adoptLocked(next, rules...)
}

// with returns the policy with one more rule, unless that could have no effect in the run that log is of.
func (p *Policy) with(rule Rule, log *audit.Writer) (*Policy, error) {
	next, err := p.changed(func(next *Policy) error { return next.place(rule, true) })
	if err != nil {
		return nil, err
	}
	if len(next.further) > len(p.further) {
		return nil, errUnguarded(rule)
	}
	root, m := next.allowing(rule)
	if m == nil {
		return next, nil
	}
	one := next.In(root)
	if err := one.checkBehindGate(m, log); err != nil {
		return nil, err
	}
	if obstacle, isBlocked := one.obstacleAt(m.glob.Prefix()); isBlocked {
		return nil, fmt.Errorf("%s would have no effect: %s", rule, wayPast(obstacle))
	}
	return next, nil
}

// allowing returns the matcher of the newest allow rule that is the same as rule, and the index of its root.
// The matcher is nil for a rule that restricts.
func (p *Policy) allowing(rule Rule) (root int, m *matcher) {
	for root, one := range p.perRoot() {
		if rules := one.allow.rules; len(rules) > 0 && rules[len(rules)-1].Rule == rule {
			return root, &rules[len(rules)-1]
		}
	}
	return 0, nil
}

func errUnguarded(rule Rule) error {
	return fmt.Errorf("%s is outside the folders that this run guards, and a run cannot take on another; "+
		"start a new one with that --allow", rule.Pattern)
}

// checkBehindGate fails if what m names is reached without passing the gate, which no rule can then decide.
func (p *Policy) checkBehindGate(m *matcher, log *audit.Writer) error {
	header := log.Header()
	name := path.Join(p.dir, m.glob.Prefix())
	_, isMounted := log.In(p.dir)
	liesIn := func(folders ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool {
			// A folder around a root makes no hole in it.
			isHole := !isMounted || !p.scanned && len(folder) > len(p.dir)
			return isHole && paths.Within(name, folder)
		})
	}
	switch {
	case liesIn(append(audit.Folders(), log.Folder())...):
		return fmt.Errorf("%s is where runs are kept, which the command may never change", m.Pattern)
	case liesIn(header.Outside...):
		return fmt.Errorf("%s does not pass the guard, so no rule applies to it; "+
			"it is in a path that this run may write already", m.Pattern)
	case liesIn(header.Unwatched...):
		return fmt.Errorf("%s does not pass the guard, and is read-only for all of this run; "+
			"start a new one with that --allow", m.Pattern)
	case !isMounted:
		return errUnguarded(m.Rule)
	}
	return nil
}

// obstacleAt returns the rule that refuses name and all below it, if one does. No allow rule gets past that.
func (p *Policy) obstacleAt(name string) (obstacle Rule, isBlocked bool) {
	// A folder may be on the way to an exception, and of .git only the name itself is protected.
	for _, decision := range []Decision{p.Decide(Folder, name), p.Decide(Write, path.Join(name, "*"))} {
		if decision.Allowed || decision.Rule == (Rule{}) {
			return Rule{}, false
		}
		obstacle = decision.Rule
	}
	return obstacle, name != "."
}

// wayPast says why an added rule does not lift another, and what would.
func wayPast(obstacle Rule) string {
	switch obstacle.Kind {
	case Protected, audit.RuleState:
		return obstacle.Pattern + " is a protected name, which only the rules of the start can lift; " +
			"start a new run with an --allow that names it"
	case audit.RuleCredential:
		return obstacle.Pattern + " is a hidden credential; start a new run with --allow-read too"
	}
	return fmt.Sprintf("%s (%s) comes first; start a new run without that rule", obstacle, obstacle.Origin)
}

// outcomeOf compares p with the policy that it was before it got rule.
func (p *Policy) outcomeOf(rule Rule, before *Policy) Widening {
	outcome := Widening{Rule: rule, Root: p.dir}
	for _, known := range before.Rules() {
		if known.Kind == rule.Kind && known.Pattern == rule.Pattern {
			outcome.Already = known
			return outcome
		}
	}
	root, m := p.allowing(rule)
	if m == nil {
		return outcome
	}
	prefix := m.glob.Prefix()
	if wider := covering(before.In(root).allow.rules, subjectOf(prefix)); wider != nil {
		outcome.Already = wider.Rule
		return outcome
	}
	// A scratch copy takes the warnings, since a policy never changes.
	one := *p.In(root)
	one.warnings = nil
	if !one.warnOfSymlink(*m, prefix) && m.glob.Matches(prefix) && !one.exists(m.glob, prefix) {
		one.warnf("%s matches nothing yet", rule)
	}
	// A wildcard also matches its own text, which so serves as an example of what it names.
	example := path.Join(prefix, path.Base(rule.Pattern))
	if obstacle, isBlocked := one.obstacleAt(example); isBlocked && strings.ContainsAny(path.Base(example), "*?") {
		one.warnf("%s may have no effect: %s", rule, wayPast(obstacle))
	}
	outcome.Root = one.dir
	outcome.Warnings = one.warnings
	return outcome
}

// WouldAllow reports whether a path may be written now, if it is named as the log names it.
func (a *Authority) WouldAllow(name string) bool {
	header := a.log.Header()
	root, relative := header.Locate(name)
	return slices.ContainsFunc(a.Now().perRoot(), func(one *Policy) bool {
		return one.dir == root && one.Decide(Write, relative).Allowed
	})
}
