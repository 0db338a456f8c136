package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Credentials belong to the machine and not to a root, and symbolic links carry them from one root to another. So the
// roots share one set of them. Its patterns and paths are absolute, and spelled as fromTop does.

// The kinds of rule for credentials.
const (
	Credential = audit.RuleCredential
	AllowRead  = audit.RuleAllowRead
)

// credentials is safe for concurrent use.
type credentials struct {
	// current changes only by gaining a link, under mu.
	current atomic.Pointer[hiding]
	mu      sync.Mutex

	// roots and found are immutable.
	roots []Root
	found []Hidden
	files fileIndex
}

// A hiding is immutable.
type hiding struct {
	secrets []secret
	lifts   list
	links   []link
	// reached are the roots in which it may hide something.
	reached []string
	// folded is the same for paths as casefold.Path spells them.
	folded func() *hiding
}

// A secret is a credential.Secret ready for use.
type secret struct {
	matcher
	store               string
	public, publicNames []matcher
	owners              []string
}

// A link is a symbolic one through which a secret's pattern leads. What lies at its target has both names.
type link struct {
	name, target string
	// isFile says that following it is as good as reading a file.
	isFile bool
}

// PassEnv returns the variables that the user's own file lets the command have.
func (p *Policy) PassEnv() []string { return slices.Clone(p.passEnv) }

// useLifts takes what the user's own file and the flags say of credentials. It is in force once Hide is called.
func (p *Policy) useLifts(given *config.Config, allowRead []string) error {
	p.passEnv = given.PassEnv
	rules := given.AllowRead
	for _, pattern := range allowRead {
		rules = append(rules, Rule{Kind: AllowRead, Pattern: pattern, Origin: config.CommandLine})
	}
	for _, rule := range rules {
		if err := p.addLift(rule); err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) addLift(rule Rule) error {
	text, isException := strings.CutPrefix(rule.Pattern, "!")
	named, err := p.parse(text)
	if err != nil {
		return ruleError(rule, err)
	}
	into := &p.allowRead.rules
	if isException {
		into = &p.allowRead.exceptions
	}
	spellings := append(named.spellings(), named)
	if isException && glob.IsBare(text) && !strings.HasPrefix(text, "~") {
		spellings = []absolute{{plain: "/", rest: "**/" + text}}
	}
	for _, spelling := range spellings {
		pattern, err := spelling.compile()
		if err != nil {
			return ruleError(rule, err)
		}
		*into = append(slices.Clip(*into), matcher{rule, pattern})
	}
	return nil
}

// Hide returns the policy with secrets hidden in all the roots that it has, but for what its allow-read rules lift.
// opened are absolute paths that the user has left writable. One that names a secret, or its program's folder,
// lifts it too.
func (p *Policy) Hide(secrets []credential.Secret, opened []string) (*Policy, error) {
	h := &hiding{lifts: p.allowRead}
	for _, given := range secrets {
		s, err := p.compileSecret(given)
		if err != nil {
			return nil, fmt.Errorf("cannot hide %s: %w; move it, or unset the variable that names it",
				given.Pattern, err)
		}
		// A variable may name any folder.
		if p.home == "" || !s.glob.Covers(fromTop(p.home)) {
			h.secrets = append(h.secrets, s)
		}
	}
	h.lifts.rules = slices.Concat(h.lifts.rules, liftsOf(secrets, opened))
	c := &credentials{roots: p.Roots()}
	c.locate(h, p)
	return p.changed(func(next *Policy) error {
		for _, one := range next.perRoot() {
			one.credentials = c
			one.warnOfTracked(Credential)
		}
		return nil
	})
}

func (p *Policy) compileSecret(given credential.Secret) (s secret, err error) {
	compileAll := func(texts ...string) (all []matcher) {
		for _, text := range texts {
			pattern, compileErr := glob.Compile(fromTop(path.Join("/", text)))
			if compileErr != nil {
				err = compileErr
			}
			all = append(all, matcher{glob: pattern})
		}
		return all
	}
	s = secret{
		matcher: compileAll(given.Pattern)[0], store: given.Store, owners: given.Owners,
		public: compileAll(given.Public...), publicNames: compileAll(given.PublicNames...),
	}
	s.Rule = Rule{Kind: Credential, Pattern: given.Pattern, Origin: builtIn}
	if rest, inHome := paths.Relative(given.Pattern, glob.Escape(p.home)); inHome && p.home != "" {
		s.Pattern = "~/" + rest
	}
	return s, err
}

func liftsOf(secrets []credential.Secret, opened []string) (lifts []matcher) {
	for _, name := range opened {
		for _, spelling := range (absolute{plain: name, rest: "."}).spellings() {
			isNamed := func(s credential.Secret) bool {
				pattern, _ := glob.Compile(fromTop(s.Pattern)) // Hide has compiled it.
				return s.Folder == glob.Escape(spelling.plain) || pattern.Covers(fromTop(spelling.plain))
			}
			if pattern, err := spelling.compile(); err == nil && slices.ContainsFunc(secrets, isNamed) {
				lifts = append(lifts, matcher{glob: pattern})
			}
		}
	}
	return lifts
}

// adopt completes h, and puts it in force.
func (c *credentials) adopt(h *hiding) {
	h.folded = sync.OnceValue(h.foldedCopy)
	h.reached = nil
	for _, root := range c.roots {
		top := fromTop(root.Path)
		isTarget := func(l link) bool { return l.target != "" && paths.Within(l.target, top) }
		if slices.ContainsFunc(h.links, isTarget) || h.leads(top) || h.covers(top) {
			h.reached = append(h.reached, root.Path)
		}
	}
	c.current.Store(h)
}

// hidingHere returns nil if no credential can lie in this root, as is usual for a project.
func (p *Policy) hidingHere() *hiding {
	if p.credentials == nil {
		return nil
	}
	if h := p.credentials.current.Load(); slices.Contains(h.reached, p.dir) {
		return h
	}
	return nil
}

// HoldsCredentials reports whether one may lie in this root.
func (p *Policy) HoldsCredentials() bool { return p.hidingHere() != nil }

func (p *Policy) top(name string) string { return path.Join(fromTop(p.dir), name) }

// HiddenBy returns the rule of the credential that an access would reach. That refuses even under Observe.
func (p *Policy) HiddenBy(by Actor, access Access, name string) (Rule, bool) {
	h := p.hidingHere()
	if h == nil {
		return Rule{}, false
	}
	found := h.find(access, p.top(name), by)
	if found == nil && p.foldsAnywhere() {
		found = h.folded().find(access, casefold.Path(p.top(name)), by)
		if found != nil && !p.foldsAlong(name) {
			found = nil
		}
	}
	if found == nil {
		return Rule{}, false
	}
	return found.Rule, true
}

// withCredentials refuses a credential whatever the other rules have decided. Only a deny-read rule goes
// first, since allow-read would not lift that.
func (p *Policy) withCredentials(decision Decision, access Access, s subject) Decision {
	if decision.Rule.Kind == DenyRead {
		return decision
	}
	if rule, isHidden := p.HiddenBy(s.by, access, s.path); isHidden {
		return Decision{Rule: rule}
	}
	return decision
}

// forOwner decides again about a credential, for a caller whose own it may be.
func (p *Policy) forOwner(decision Decision, a Attempt, name string) Decision {
	if decision.Rule.Kind != Credential || a.By.Role == audit.AsCommand {
		return decision
	}
	return p.decideBothSpellings(a.Access, subject{path: name, by: a.By})
}

// liftRules returns the allow-read rules, each once.
func (p *Policy) liftRules() (rules []Rule) {
	for _, m := range slices.Concat(p.allowRead.rules, p.allowRead.exceptions) {
		rules = append(rules, m.Rule)
	}
	return slices.Compact(rules)
}

// find returns the secret that hides name, or nil.
func (h *hiding) find(access Access, name string, by Actor) *secret {
	var room [4]subject
	names := h.namesOf(name, room[:0])
	var found *secret
	for i := range h.secrets {
		switch s := &h.secrets[i]; {
		case !s.hides(access, names):
		case s.isOwnedBy(by):
			return nil
		case found == nil:
			found = s
		}
	}
	if found == nil || h.isLifted(names) {
		return nil
	}
	return found
}

// namesOf appends name, and those that lead to it through the links.
func (h *hiding) namesOf(name string, names []subject) []subject {
	const maxNames = 64 // Links may form a loop.
	names = append(names, subjectOf(name))
	for i := 0; i < len(names) && len(names) < maxNames; i++ {
		for _, l := range h.links {
			if rest, inside := paths.Relative(names[i].path, l.target); inside && l.target != "" {
				names = append(names, subjectOf(path.Join(l.name, rest)))
			}
		}
	}
	return names
}

func (s *secret) hides(access Access, names []subject) (isHidden bool) {
	for i := range names {
		name := &names[i]
		isCovered := name.pairs.Suit(&s.glob) && s.glob.Covers(name.path)
		switch {
		case access == Symlink:
			// A link would change what a name means, even a public one.
			isHidden = isHidden || isCovered || s.glob.Passes(name.path)
		case isCovered && s.isPublic(*name):
			return false
		case isCovered:
			isHidden = true
		}
	}
	return isHidden
}

// isOwnedBy also takes the user's hooks, such as a status line that asks how much of the plan is used.
func (s *secret) isOwnedBy(by Actor) bool {
	if by.Role == audit.AsHook {
		return s.owners != nil
	}
	return by.Role == audit.AsClient && slices.Contains(s.owners, by.Client)
}

func (s *secret) isPublic(name subject) bool {
	return covering(s.public, name) != nil || first(s.publicNames, glob.Pattern.Matches, path.Base(name.path)) != nil
}

func (h *hiding) isLifted(names []subject) bool {
	anyIn := func(rules []matcher) bool {
		return slices.ContainsFunc(names, func(name subject) bool { return covering(rules, name) != nil })
	}
	return anyIn(h.lifts.rules) && !anyIn(h.lifts.exceptions)
}

// leads reports whether a secret could lie below folder, and covers whether folder lies in one.
func (h *hiding) leads(folder string) bool  { return h.anySecret(glob.Pattern.Leads, folder) }
func (h *hiding) covers(folder string) bool { return h.anySecret(glob.Pattern.Covers, folder) }

func (h *hiding) anySecret(test func(glob.Pattern, string) bool, name string) bool {
	return slices.ContainsFunc(h.namesOf(name, nil), func(name subject) bool {
		return slices.ContainsFunc(h.secrets, func(s secret) bool { return test(s.glob, name.path) })
	})
}

func (h *hiding) foldedCopy() *hiding {
	folded := &hiding{lifts: h.lifts.folded()}
	for _, s := range h.secrets {
		s.glob = s.glob.Respell(casefold.Path)
		s.public = foldAll(s.public)
		s.publicNames = foldAll(s.publicNames)
		folded.secrets = append(folded.secrets, s)
	}
	for _, l := range h.links {
		folded.links = append(folded.links, link{name: casefold.Path(l.name), target: casefold.Path(l.target)})
	}
	return folded
}

// linkAt returns the link with that name and, as the disk has it, that target.
func (p *Policy) linkAt(name, target string) link {
	return link{name: p.top(name), target: fromTop(paths.Absolute(path.Dir(path.Join(p.dir, name)), target))}
}

// NoteLink tells the policy of a symbolic link that is about to be followed. One on the way to a credential may have
// been made from outside since the start. What it leads to is then hidden too, or where no gate can, the link is.
func (p *Policy) NoteLink(name, target string) {
	if !p.HoldsCredentials() {
		return
	}
	c := p.credentials
	c.mu.Lock()
	defer c.mu.Unlock()
	next := *c.current.Load()
	l := p.linkAt(name, target)
	isKnown := func(known link) bool { return known.name == l.name && known.target == l.target }
	if slices.ContainsFunc(next.links, isKnown) || !next.leads(l.name) {
		return
	}
	if slices.ContainsFunc(c.roots, func(root Root) bool { return paths.Within(l.target, fromTop(root.Path)) }) {
		next.links = append(slices.Clip(next.links), l)
	} else if !next.covers(l.name) {
		// A name that the policy was asked about is not too deep for a pattern.
		s, _ := p.compileSecret(credential.Secret{Pattern: glob.Escape("/" + l.name)})
		next.secrets = append(slices.Clip(next.secrets), s)
	}
	c.adopt(&next)
}

// MayFollow reports whether a symbolic link that has a credential's name may be read all the same. That is so
// if it leads to something harmless, such as an agent's socket, or to a folder, whose files are hidden in turn.
func (p *Policy) MayFollow(name, target string) bool {
	h := p.hidingHere()
	wanted := p.linkAt(name, target)
	return h != nil && slices.ContainsFunc(h.links, func(l link) bool {
		if l.name != wanted.name {
			return false
		}
		return l.target == "" || l.target == wanted.target && (!l.isFile || h.find(Read, l.target, Actor{}) == nil)
	})
}
