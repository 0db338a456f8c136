package suggest

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// An Adviser knows which flags would have let a run's refused requests through.
type Adviser struct {
	// Each has one part of the run's rules, since a request may have to get past all of them.
	denyRead, deny, exceptions, grants *policy.Policy
	git, protections                   *policy.Policy
	// auto has that preset, if the run lacked it and the project can be looked at. home allows all that it can there.
	auto, home func() *policy.Policy
	run        audit.Header
	folder     string
}

// NewAdviser uses the run's folder as a stand-in for the root. A look into the root itself could go into the log.
func NewAdviser(run audit.Run) (*Adviser, error) {
	folder, header := run.Folder, run.Header
	var errs []error
	part := func(rules policy.Options) *policy.Policy {
		p, err := load(folder, rules)
		errs = append(errs, err)
		return p
	}
	rules, _ := rulesOf(header)
	rules.Presets = portablePresets(header.Rules)
	a := &Adviser{
		run:        header,
		folder:     folder,
		denyRead:   part(opened(policy.Options{DenyRead: rules.DenyRead, NoProtect: true})),
		deny:       part(opened(policy.Options{Deny: rules.Deny, NoProtect: true})),
		exceptions: part(opened(policy.Options{Allow: rules.Allow, Presets: rules.Presets, NoProtect: true})),
		grants:     part(policy.Options{Allow: rules.Allow, Presets: rules.Presets, NoProtect: rules.NoProtect}),
		git:        part(policy.Options{Presets: []string{toolchain.GitPreset}}),
	}
	a.protections = part(opened(policy.Options{}))
	// Where these cannot be loaded, rules stand in that say nothing of any path in question.
	orNothing := func(dir string, rules policy.Options) *policy.Policy {
		p, _ := load(dir, rules)
		return cmp.Or(p, a.git)
	}
	a.home = sync.OnceValue(func() *policy.Policy { return orNothing(folder, policy.Options{Allow: []string{"~"}}) })
	a.auto = sync.OnceValue(func() *policy.Policy {
		if run.Live || slices.ContainsFunc(header.Rules, isAuto) {
			return a.git
		}
		return orNothing(header.Dir, policy.Options{Presets: []string{toolchain.AutoPreset}})
	})
	return a, errors.Join(errs...)
}

func isAuto(rule audit.Rule) bool {
	return rule.Kind == audit.RulePreset &&
		(rule.Pattern == toolchain.AutoPreset || strings.HasPrefix(rule.Origin, toolchain.AutoPreset+": "))
}

// Flags returns what to add to the command line for e to be allowed, quoted for a
// shell. It is "" if e was allowed, or if no flag would do, or should be proposed.
func (a *Adviser) Flags(e *audit.Event) string {
	e = inProject(&a.run, e)
	if e.Decision == audit.Allow || e.Reason != "" {
		return ""
	}
	if e.Rule.Kind == policy.Credential {
		return AllowRead(&a.run, e)
	}
	if path.IsAbs(e.Path) {
		return grantFor(&a.run, e).flag(&a.run)
	}
	own, _ := needsOf(e)
	var flags []string
	for _, n := range a.unmetNeedsOf(e) {
		// The stand-in has neither submodules nor hook scripts, so only the log knows that they are protected.
		isProtected := e.Rule.Kind == policy.Protected && (n.path == e.Refused || e.Refused == "" && n == own)
		more, ok := a.flagsFor(e, n, isProtected)
		if !ok {
			return ""
		}
		for _, flag := range more {
			if !slices.Contains(flags, flag) {
				flags = append(flags, flag)
			}
		}
	}
	return strings.Join(flags, " ")
}

// unmetNeedsOf leaves out a source that has passed the gate, as by a preset that the stand-in cannot have.
// If it is a folder that is only on the way to an allowed name, what it holds has not.
func (a *Adviser) unmetNeedsOf(e *audit.Event) []need {
	isOnTheWay := e.Folder && need{policy.Folder, e.Path}.metBy(a.grants)
	return slices.DeleteFunc(lastingNeedsOf(e), func(n need) bool {
		return n.path == e.Path && hasSourcePassed(e) && !isOnTheWay
	})
}

// lastingNeedsOf returns what e asks of the rules, with a temporary's target in its place.
func lastingNeedsOf(e *audit.Event) []need {
	own, needs := needsOf(e)
	switch {
	case IsRefusedSave(e) && e.To == "":
		needs = append(needs, need{policy.Write, e.Target})
	case e.Purpose != audit.Temporary || e.Refused == "":
		needs = slices.Insert(needs, 0, own)
	}
	return needs
}

func (a *Adviser) flagsFor(e *audit.Event, n need, isProtected bool) (flags []string, ok bool) {
	pattern, ok := spellNew(e, n.path)
	if !ok {
		return nil, false
	}
	flags = slices.Concat(lift("--deny-read", a.denyRead, n), lift("--deny", a.deny, n))
	switch granted := a.grants.Decide(n.access, n.path); {
	case granted.Allowed && !isProtected:
		return flags, true
	case !isProtected && n.metBy(a.git):
		return append(flags, "--preset "+toolchain.GitPreset), true
	case !isProtected && n.metBy(a.auto()):
		return append(flags, "--preset "+toolchain.AutoPreset), true
	case !n.metBy(a.exceptions):
		lifts, ok := a.liftExceptions(n)
		if flags = append(flags, lifts...); !ok || !isProtected {
			return flags, ok
		}
	case granted.Rule.Kind == policy.Protected && a.grants.Decide(policy.Write, n.path).Rule.Kind != policy.Protected:
		// This is a link on the way to a protected name, which an allow rule for the link does not spell out.
		flags = append(flags, "--no-protect")
	}
	return append(flags, "--allow "+shell.Quote(pattern)), true
}

// liftExceptions returns the flags that take out each exception which covers n, and allow it in their place.
func (a *Adviser) liftExceptions(n need) (flags []string, ok bool) {
	for _, rule := range a.run.Rules {
		if rule.Kind != policy.Allow || !strings.HasPrefix(rule.Pattern, "!") {
			continue
		}
		header := a.run
		header.Rules = []audit.Rule{rule}
		rules, _ := rulesOf(header)
		rules.NoProtect = true
		alone, err := load(a.folder, opened(rules))
		switch lifting := config.Lifting(rule); {
		case err == nil && n.metBy(alone):
		case err != nil, lifting == "":
			return nil, false
		default:
			flags = append(flags, "--allow "+shell.Quote(lifting))
		}
	}
	return flags, flags != nil
}

// lift returns the exceptions that get n past the deny rules of denies, as values of flag.
func lift(flag string, denies *policy.Policy, n need) (flags []string) {
	names := []string{n.path}
	if database, isSidecar := paths.SQLiteDatabase(n.path); isSidecar {
		names = append(names, database)
	}
	for _, name := range names {
		if pattern, _ := spell(name); !denies.Decide(n.access, name).Allowed {
			flags = append(flags, flag+" "+shell.Quote("!"+pattern))
		}
	}
	return flags
}
