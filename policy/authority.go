package policy

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roguard/roguard/audit"
)

// An Authority says which rules are in force in a run, and which were at any time of it.
// Everything in a run asks it, so a rule that is added holds everywhere at once.
// It is safe for concurrent use.
type Authority struct {
	log *audit.Writer

	mu sync.Mutex
	// versions has the policy of the start, and one more for each time that rules were added.
	versions []version
	added    []Rule
	scopes   []*Scope
}

type version struct {
	since  time.Time
	policy *Policy
}

// NewAuthority starts with p, and records in log each rule that is added.
func NewAuthority(p *Policy, log *audit.Writer) *Authority {
	return &Authority{log: log, versions: []version{{policy: p}}}
}

// Now returns the policy that is in force.
func (a *Authority) Now() *Policy {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.nowLocked()
}

func (a *Authority) nowLocked() *Policy { return a.versions[len(a.versions)-1].policy }

// At returns the policy that was in force at a time. Before the run, that is the first.
func (a *Authority) At(when time.Time) *Policy {
	a.mu.Lock()
	defer a.mu.Unlock()
	return policyAt(a.versions, when)
}

func policyAt(versions []version, when time.Time) *Policy {
	for _, v := range slices.Backward(versions[1:]) {
		if !v.since.After(when) {
			return v.policy
		}
	}
	return versions[0].policy
}

// Add puts an allow or deny rule in force. It is in the log before anything is decided by it.
// It lifts no protected name, and makes no root. Like a change of mode, it binds what is opened from now on.
func (a *Authority) Add(rule Rule) error {
	if rule.Kind != Allow && rule.Kind != Deny {
		// What has been read, cached or saved in the meantime could not be taken back.
		return fmt.Errorf("only allow and deny rules can be added to a run that is going; start a new run for %s", rule)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	next, err := a.nowLocked().with(rule, a.log)
	if err != nil {
		return err
	}
	return a.adoptLocked(next, rule)
}

// adoptLocked logs the rules that next adds, and then puts them all in force at once.
func (a *Authority) adoptLocked(next *Policy, rules ...Rule) (err error) {
	var since time.Time
	for _, rule := range rules {
		since, err = a.log.AddRule(rule)
		if err != nil {
			return err
		}
	}
	a.versions = append(a.versions, version{since, next})
	a.added = append(a.added, rules...)
	for _, scope := range a.scopes {
		scope.followLocked(a.versions)
	}
	return nil
}

// Added returns the rules that have been added so far, the oldest first.
func (a *Authority) Added() []Rule {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.added)
}

// changed returns a copy of p that has been through change, and leaves p as it is.
func (p *Policy) changed(change func(next *Policy) error) (*Policy, error) {
	next := p.clone()
	if err := change(next); err != nil {
		return nil, err
	}
	for _, one := range next.perRoot() {
		if one.folded != nil {
			one.folded = one.foldedCopy()
		}
	}
	return next, nil
}

// clone copies all that adding a rule changes.
func (p *Policy) clone() *Policy {
	next := *p
	for _, l := range []*list{&next.allow, &next.deny} {
		l.rules = slices.Clone(l.rules)
		l.exceptions = slices.Clone(l.exceptions)
	}
	next.protected = slices.Clone(p.protected)
	next.folders = maps.Clone(p.folders)
	next.further = nil
	for _, one := range p.further {
		root := one.clone()
		root.project = &next
		next.further = append(next.further, root)
	}
	return &next
}

// A Scope is the Authority as it is asked about one root. Its policies take paths relative
// to that root. It takes no lock, since the gate asks it for every request.
type Scope struct {
	root     int
	disk     Disk
	versions atomic.Pointer[[]version]
}

// Scope returns the scope of the root at that index of Policy.Roots. disk may be nil if
// all the folders in that root treat the case of names as the root itself does.
func (a *Authority) Scope(root int, disk Disk) *Scope {
	a.mu.Lock()
	defer a.mu.Unlock()
	scope := &Scope{root: root, disk: disk}
	scope.versions.Store(new([]version))
	scope.followLocked(a.versions)
	a.scopes = append(a.scopes, scope)
	return scope
}

// followLocked takes over the versions that are new. The Authority's lock is held.
func (s *Scope) followLocked(all []version) {
	known := slices.Clone(*s.versions.Load())
	for _, v := range all[len(known):] {
		known = append(known, version{v.since, v.policy.In(s.root).on(s.disk)})
	}
	s.versions.Store(&known)
}

// Now returns the policy that is in force. A request is decided by one such policy as a whole.
func (s *Scope) Now() *Policy {
	versions := *s.versions.Load()
	return versions[len(versions)-1].policy
}

// Allowed reports whether the rules allowed an access at a time. If that
// time is zero, and so unknown, they must have allowed it all through the run.
func (s *Scope) Allowed(access Access, path string, when time.Time) bool {
	versions := *s.versions.Load()
	if !when.IsZero() {
		return policyAt(versions, when).Decide(access, path).Allowed
	}
	return !slices.ContainsFunc(versions, func(v version) bool { return !v.policy.Decide(access, path).Allowed })
}
