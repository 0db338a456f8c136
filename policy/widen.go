package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file checks the rules that are added to a run that is going. Its mounts and its protected names were
// settled at the start, so a rule that would need others is refused.

// A Widening is what came of one pattern.
type Widening struct {
	Rule Rule
	// Path is the pattern as an absolute one, to show.
	Path string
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
	name, rest, err := p.startOf(rule)
	if err == nil && rule.Kind == Allow {
		err = checkBehindGate(name, log)
	}
	if err != nil {
		return nil, ruleError(rule, err)
	}
	next, err := p.changed(func(next *Policy) error { return next.place(rule, true) })
	if err != nil || !isAllow(rule) {
		return next, err
	}
	if s := next.stateNamedBy(rule); s != nil {
		return nil, ruleError(rule, fmt.Errorf("it is among the settings and state of %s, which only the rules "+
			"of the start can open; start a new run with that --allow", s.Title))
	}
	obstacle := next.obstacleAt(name)
	// A wildcard also matches its own text, which so serves as an example of what it names.
	if same := next.obstacleAt(path.Join(name, rest)); same.Pattern == rule.Pattern {
		obstacle = same
	}
	if obstacle != (Rule{}) {
		return nil, ruleError(rule, errors.New("it would have no effect: "+wayPast(obstacle)))
	}
	return next, nil
}

// startOf returns the absolute path that rule's plain names come to, and the wildcards that follow, or ".".
func (p *Policy) startOf(rule Rule) (name, rest string, err error) {
	inside, named, err := p.locate(rule)
	if err != nil {
		return "", "", err
	}
	if inside == "" {
		return named.resolved().plain, named.rest, nil
	}
	pattern, err := compile(inside, false)
	return path.Join(p.dir, pattern.Prefix()), named.rest, err
}

// checkBehindGate fails if an absolute path is reached without passing the gate, so that no rule decides about it.
func checkBehindGate(name string, log *audit.Writer) error {
	header := log.Header()
	var root Root
	for _, mounted := range header.Roots {
		if paths.Within(name, mounted.Path) && len(mounted.Path) > len(root.Path) {
			root = mounted
		}
	}
	liesIn := func(folders []string) bool {
		// A folder around a root makes no hole in it.
		isHole := func(folder string) bool { return len(folder) > len(root.Path) && paths.Within(name, folder) }
		return !root.Scanned && slices.ContainsFunc(folders, isHole)
	}
	switch {
	case liesIn(append(audit.Folders(), log.Folder())):
		return errors.New("runs are kept there, which the command may never change; name another path")
	case liesIn(header.Outside):
		return errors.New("it is in a path that the run leaves writable and does not watch, " +
			"so no added rule applies there")
	case liesIn(header.Unwatched):
		return errors.New("it is in a path that this run has made read-only, and does not watch; " +
			"start a new run with that --allow")
	case root.Path == "":
		return errors.New("it leaves the folders that this run guards, and a run cannot take on another; " +
			"start a new run with that --allow")
	}
	return nil
}

// stateNamedBy returns the client's state that rule spells out, and so would open to every command. It is nil for none.
func (p *Policy) stateNamedBy(rule Rule) *state {
	for _, root := range p.perRoot() {
		for _, m := range root.allow.rules {
			if m.Rule != rule || root.keeping == nil {
				continue
			}
			if s := root.keeping.stateOf(m.glob.Prefix()); s != nil {
				return s
			}
		}
	}
	return nil
}

// obstacleAt returns the rule that refuses an absolute path and all below it, whatever is allowed, or the zero Rule.
func (p *Policy) obstacleAt(name string) Rule {
	root, rel := p.Holding(name)
	// A folder may be on the way to an exception, and of .git only the name itself is protected.
	own, below := root.Decide(Folder, rel), root.Decide(Write, path.Join(rel, "*"))
	if own.Allowed || below.Allowed || own.Rule == (Rule{}) || rel == "." {
		return Rule{}
	}
	return below.Rule
}

// wayPast says why an added rule does not lift another, and what would.
func wayPast(rule Rule) string {
	switch rule.Kind {
	case Protected:
		return rule.Pattern + " is a protected name, which only the rules of the start can lift; " +
			"start a new run with an --allow that names it"
	case audit.RuleCredential:
		return rule.Pattern + " is a hidden credential; start a new run with --allow-read for it"
	default:
		return fmt.Sprintf("%s (%s) comes first; start a new run without that rule", rule, rule.Origin)
	}
}

// outcomeOf compares p with the policy that it was before it got rule.
func (p *Policy) outcomeOf(rule Rule, before *Policy) Widening {
	name, rest, _ := p.startOf(rule) // The rule has been placed.
	outcome := Widening{Rule: rule, Path: path.Join(name, rest)}
	for _, known := range before.Rules() {
		if known.Kind == rule.Kind && known.Pattern == rule.Pattern {
			outcome.Already = known
			return outcome
		}
	}
	if !isAllow(rule) {
		return outcome
	}
	root, rel := before.Holding(name)
	if wider := covering(root.allow.rules, subjectOf(rel)); wider != nil {
		outcome.Already = wider.Rule
		return outcome
	}
	// A policy never changes, so another takes the warnings.
	scratch := &Policy{dir: root.dir}
	if !scratch.warnOfSymlink(matcher{Rule: rule}, rel) && !exists(name) {
		scratch.warnf("%s matches nothing yet", rule)
	}
	if obstacle := p.obstacleAt(outcome.Path); obstacle != (Rule{}) {
		scratch.warnf("%s may have no effect: %s", rule, wayPast(obstacle))
	}
	outcome.Warnings = scratch.warnings
	return outcome
}
