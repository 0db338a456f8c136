package policy

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
)

// This file decides who may change what in a client's state. docs/clients/state.md has the table.

// decideState takes what the rules decide, which is by no deny rule.
func (p *Policy) decideState(s *state, byRules Decision, a Attempt, name string) Decision {
	if a.By.Client != s.Name && a.By.Role != audit.AsHook {
		a.By = Actor{} // One client is a command to another.
	}
	if a.Access == Symlink && s.isAnchor(name) {
		return Decision{Rule: stateRule(s.Presence, "links")}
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

// A stateCase is one attempt on one name in a client's state.
type stateCase struct {
	Attempt
	state *state
	name  string
	// isNew says that the run has made the name, or that the client has written to it since the start.
	isNew    bool
	isClient bool
	// isHarmless says that it makes a name, or is about one that no client has a claim to.
	isHarmless bool
}

func (k *keeping) caseOf(s *state, a Attempt, name string) stateCase {
	owner, isNew := k.owners.of(name)
	isTheirs := isNew && (owner == a.By.Role || owner == audit.AsCommand || owner == audit.AsGuest)
	// An unguarded client would later write through a link.
	mayMake := a.Access != Symlink || a.By.Role == audit.AsGuest
	return stateCase{
		Attempt: a, state: s, name: name, isNew: isNew,
		isClient: a.By.Role == audit.AsClient, isHarmless: isTheirs || a.Effect == Makes && mayMake,
	}
}

// housekeeping allows nothing in the state of a client that is not in use.
func (c stateCase) housekeeping(what string, isAllowed bool) Decision {
	return Decision{Allowed: isAllowed && c.state.InUse, Rule: stateRule(c.state.Presence, what)}
}

func (c stateCase) makesFolder() bool { return c.Access == Folder && c.Effect == Makes }

func (k *keeping) decide(s *state, byRules Decision, a Attempt, name string) Decision {
	c := k.caseOf(s, a, name)
	switch {
	case s.InUse && c.makesFolder() && slices.Contains(s.settingsFolders, name):
		return c.housekeeping("folder", true)
	case s.InUse && covers(s.data, name):
		return c.inData()
	case byRules.Rule.Kind == Protected:
		return byRules
	case covers(s.settings, name), a.Access == Symlink && passing(s.settings, name) != nil:
		return c.housekeeping("settings", false)
	case covers(s.private, name):
		return c.housekeeping("login", c.isClient)
	case covers(s.records, name):
		return c.inRecords()
	case covers(s.memory, name):
		return c.inMemory(s.InUse && k.isOwnMemory(s, name))
	}
	if forHook := k.decideForHook(a, name); forHook.Allowed {
		return forHook
	}
	isForHook := a.By.Role == audit.AsHook && covers(s.forHooks, name)
	return c.housekeeping("files", c.isClient || a.By.Role == audit.AsGuest || isForHook || c.isHarmless)
}

func (c stateCase) inData() Decision {
	switch {
	case c.isClient || c.isHarmless:
		return c.housekeeping("data", true)
	case c.Effect == Removes && c.By.Role != audit.AsHook:
		return saved(Allow, c.state.Name+" data")
	}
	return saved(audit.RuleHook, c.state.Name+" data")
}

func (c stateCase) inRecords() Decision {
	losesNothingOld := c.Effect == Makes || c.Effect == Adds || c.isNew || c.Access == Folder
	return c.housekeeping("transcripts", c.isClient && losesNothingOld || c.isHarmless)
}

func (c stateCase) inMemory(isOwn bool) Decision {
	switch {
	case !isOwn:
		return c.housekeeping("memory of another project", c.isClient && c.makesFolder())
	case c.isClient || c.isHarmless || c.Access == Symlink:
		return c.housekeeping("memory", c.isClient || c.isHarmless)
	}
	// The agent may tidy its memory with a command. Unlike housekeeping, that can be undone.
	return saved(Allow, c.state.Name+" memory")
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
