package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file decides about the clients' state, in the roots without a scan. docs/clients/state.md has the table.

// keeping is what one root holds of the clients' state and the hooks' files. All versions of a policy share it.
type keeping struct {
	states []*state
	hooks  hookGrant
	owners owners
}

// A state is one client's names in a root.
type state struct {
	client.Presence
	// folder is "" if that lies in another root.
	folder string

	settings, data, private, records, memory, ownMemory, forHooks, upkeep []matcher
	// settingsFolders may be made, and stay empty.
	settingsFolders []string
}

// WithClients returns the policy for a run that finds these clients. Where the state of one that is in use lies in no
// root, it becomes a further one, which need not exist yet.
func (p *Policy) WithClients(clients []client.Presence) (*Policy, error) {
	return p.changed(func(next *Policy) error {
		next.clients = clients
		for _, c := range clients {
			if err := next.attachState(c); err != nil {
				return err
			}
		}
		for _, root := range next.perRoot() {
			if root.scanned {
				continue
			}
			root.keeping = &keeping{owners: owners{roles: map[string]audit.Role{}}}
			root.keeping.hooks = newHookGrant(root.dir, p.home, clients)
			for _, c := range clients {
				s, err := newState(c, root.dir)
				if err != nil {
					return fmt.Errorf("cannot protect the state of %s: %w", c.Title, err)
				}
				root.keeping.states = append(root.keeping.states, s)
			}
		}
		return nil
	})
}

// Clients returns what was given to WithClients.
func (p *Policy) Clients() []client.Presence { return p.clients }

func (p *Policy) attachState(c client.Presence) error {
	folder := resolved(c.Folder)
	if !c.InUse || folder == "" || folder == "/" || p.innermost(folder) != nil {
		return nil
	}
	root := p.attach(Root{Path: folder})
	if !p.Protects() {
		return nil
	}
	return p.protectRoots(root)
}

// resolved returns "" for a name that is empty, or cannot be reached.
func resolved(name string) string {
	if target, err := paths.Resolve(name); name != "" && err == nil {
		return target
	}
	return ""
}

func newState(c client.Presence, root string) (s *state, err error) {
	s = &state{Presence: c}
	// add takes a pattern that goes on from an absolute path.
	add := func(to *[]matcher, start, rest string) {
		rel, inside := paths.Relative(start, root)
		if start == "" || !inside || err != nil {
			return
		}
		var pattern glob.Pattern
		pattern, err = glob.Compile(path.Clean(glob.Escape(rel) + rest))
		*to = append(*to, matcher{Rule: stateRule(c, strings.TrimPrefix(rest, "/")), glob: pattern})
	}
	folder := resolved(c.Folder)
	addAll := func(to *[]matcher, patterns ...string) {
		for _, pattern := range patterns {
			if pattern != "" {
				add(to, folder, "/"+pattern)
			}
		}
	}
	if rel, inside := paths.Relative(folder, root); folder != "" && inside {
		s.folder = rel
	}
	for _, name := range c.Settings {
		addAll(&s.settings, glob.Escape(name))
		if strings.HasSuffix(name, "/") {
			s.settingsFolders = append(s.settingsFolders, path.Join(s.folder, name))
		}
	}
	if c.ProfileSuffix != "" {
		addAll(&s.settings, "*"+glob.Escape(c.ProfileSuffix))
	}
	addAll(&s.data, c.Data...)
	addAll(&s.records, c.Records...)
	addAll(&s.memory, c.Memory)
	addAll(&s.forHooks, c.ForHooks...)
	addAll(&s.upkeep, c.Upkeep...)
	for _, name := range c.OwnMemory {
		addAll(&s.ownMemory, glob.Escape(name))
	}
	// A file's lock, temporaries and backups begin with its name. Where it is a link, they lie beside either end.
	private := []string{c.Config}
	for _, name := range slices.Concat(c.Logins, c.Private) {
		private = append(private, filepath.Join(c.Folder, name))
	}
	for _, name := range slices.DeleteFunc(private, func(name string) bool { return !filepath.IsAbs(name) }) {
		add(&s.private, filepath.Join(resolved(filepath.Dir(name)), filepath.Base(name)), "*")
		add(&s.private, resolved(name), "*")
	}
	if folder != root {
		add(&s.private, folder, ".lock")
	}
	return s, err
}

func stateRule(c client.Presence, what string) Rule {
	return Rule{Kind: audit.RuleState, Pattern: c.Name + " " + what, Origin: builtIn}
}

// stateOf returns the state that path is a part of, or nil.
func (k *keeping) stateOf(name string) *state {
	for _, s := range k.states {
		if s.holds(name) || first(s.private, glob.Pattern.Covers, name) != nil {
			return s
		}
	}
	return nil
}

func (s *state) holds(name string) bool {
	return s.folder == "." || s.folder != "" && paths.Within(name, s.folder)
}

func covers(in []matcher, name string) bool { return first(in, glob.Pattern.Covers, name) != nil }

// decideState takes what the rules decide, which is by no deny rule.
func (p *Policy) decideState(s *state, byRules Decision, a Attempt, name string) Decision {
	if a.By.Client != s.Name && a.By.Role != audit.AsHook {
		a.By = Actor{} // One client is a command to another.
	}
	isSpelledOut := byRules.Allowed && p.spellsOut(s, name)
	if isSpelledOut && a.By.Role != audit.AsClient {
		return byRules
	}
	decision := p.keeping.decide(s, byRules, a, name)
	if isSpelledOut && !decision.Allowed {
		return byRules
	}
	return decision
}

// spellsOut reports whether an allow rule is about the state, and does not only take it in with all the home folder.
func (p *Policy) spellsOut(s *state, name string) bool {
	return slices.ContainsFunc(p.allow.rules, func(m matcher) bool {
		return m.glob.Covers(name) && (s.holds(m.glob.Prefix()) || covers(s.private, m.glob.Prefix()))
	})
}

func (k *keeping) decide(s *state, byRules Decision, a Attempt, name string) Decision {
	answer := func(isAllowed bool, what string) Decision {
		return Decision{Allowed: isAllowed, Rule: stateRule(s.Presence, what)}
	}
	owner, isNew := k.owners.of(name)
	isClient := a.By.Role == audit.AsClient
	isTheirs := isNew && (owner == a.By.Role || owner == audit.AsCommand || owner == audit.AsGuest)
	// An unguarded client would later write through a link.
	mayTouch := isTheirs || a.Effect == Makes && (a.Access != Symlink || a.By.Role == audit.AsGuest)
	isProtected := byRules.Rule.Kind == Protected
	switch {
	case s.InUse && a.Access == Folder && a.Effect == Makes && slices.Contains(s.settingsFolders, name):
		return answer(true, "folder")
	case s.InUse && covers(s.data, name) && !isClient && !mayTouch:
		if a.Effect == Removes && a.By.Role != audit.AsHook {
			return saved(Allow, s.Name+" data")
		}
		return saved(audit.RuleHook, s.Name+" data")
	case s.InUse && covers(s.data, name):
		return answer(true, "data")
	case isProtected:
		return byRules
	case covers(s.settings, name), a.Access == Symlink && passing(s.settings, name) != nil:
		return answer(false, "settings")
	case covers(s.private, name):
		return answer(s.InUse && isClient, "login")
	case covers(s.records, name):
		isKept := a.Effect == Makes || a.Effect == Adds || isNew || a.Access == Folder
		return answer(s.InUse && (isClient && isKept || mayTouch), "transcripts")
	case covers(s.memory, name) && (!s.InUse || !k.isOwnMemory(s, name)):
		return answer(s.InUse && isClient && a.Access == Folder && a.Effect == Makes, "memory of another project")
	case covers(s.memory, name) && !isClient && !mayTouch && a.Access != Symlink:
		// The agent may tidy its memory with a command. Unlike housekeeping, that can be undone.
		return saved(Allow, s.Name+" memory")
	}
	if forHook := k.decideForHook(a, name); forHook.Allowed {
		return forHook
	}
	isForHook := a.By.Role == audit.AsHook && covers(s.forHooks, name)
	return answer(s.InUse && (isClient || a.By.Role == audit.AsGuest || isForHook || mayTouch), "files")
}

// saved allows a change that is no housekeeping, so that what it destroys is kept.
func saved(kind Kind, why string) Decision {
	return Decision{Allowed: true, Rule: Rule{Kind: kind, Pattern: why, Origin: builtIn}}
}

// isOwnMemory also takes the memory of a project whose folder a client has made in this run.
func (k *keeping) isOwnMemory(s *state, name string) bool {
	top := name
	for first(s.memory, glob.Pattern.Matches, top) == nil {
		top = path.Dir(top)
	}
	owner, _ := k.owners.of(path.Dir(top))
	return owner == audit.AsClient || owner == audit.AsGuest || covers(s.ownMemory, name)
}

// IsUpkeep reports whether a refusal only kept a client from something that it does of its own accord, and can
// do without: clearing out old conversations, or refreshing what it keeps among its settings.
func (p *Policy) IsUpkeep(e *audit.Event) bool {
	if p.keeping == nil || e.Decision != audit.Deny || e.Op.Reads() {
		return false
	}
	// A client has git fetch its plugins.
	process := e.Process
	for process != nil && path.Base(process.Exe) == "git" {
		process = process.Parent
	}
	by, s := ActorOf(process), p.keeping.stateOf(e.Path)
	if s == nil || by.Client != s.Name {
		return false
	}
	isListed := first(s.upkeep, glob.Pattern.Matches, e.Path) != nil
	if process != e.Process {
		return isListed
	}
	isCleanUp := e.Op == audit.OpRemove && (e.Folder || covers(s.records, e.Path))
	// A guest finds the login as its host keeps it, and leaves it at that when it cannot get the lock.
	isGuestsOwn := by.Role == audit.AsGuest && covers(s.private, e.Path) && e.Op != audit.OpRemove
	return isCleanUp || isGuestsOwn || isListed
}
