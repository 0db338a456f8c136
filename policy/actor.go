package policy

import (
	"maps"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// An Actor is who is calling: a client, a hook or a command. The zero Actor is a command.
type Actor = audit.Actor

// An Effect is what a request would do to one name.
type Effect uint8

// The effects.
const (
	// Alters may destroy what is there: it overwrites, truncates, replaces or moves it.
	Alters Effect = iota
	// Removes takes the name away.
	Removes
	// Makes brings the name into being.
	Makes
	// Adds keeps the content that is there: it opens to write, appends, or sets a mode or times.
	Adds
)

// An Attempt is what a decision may go by, besides the path.
type Attempt struct {
	By     Actor
	Access Access
	Effect Effect
}

// ActorOf returns the part that a process plays. One that is unknown is a command.
func ActorOf(process *audit.Process) Actor {
	if process == nil {
		return Actor{}
	}
	return process.Actor
}

// Amend takes what the rules decide about path, and returns the decision for one caller. The two differ only in a
// client's state and credentials, for a hook, and for a new ignored name. A rule of the user's that denies stands.
func (p *Policy) Amend(decision Decision, a Attempt, path string) Decision {
	decision = p.forOwner(p.forMaker(decision, a, path), a, path)
	if a.Access == Read || p.keeping == nil || !decision.Allowed && !yields(decision.Rule) {
		return decision
	}
	if s := p.keeping.stateOf(path); s != nil && !p.isInWorktreeOf(s, path) {
		return p.decideState(s, decision, a, path)
	}
	if decision == (Decision{}) && p.keeping.servers.allow(a, path) {
		return saved(audit.RuleHook, "MCP logs")
	}
	if decision == (Decision{}) {
		return p.keeping.decideForHook(a, path)
	}
	return decision
}

// yields reports whether a refusal is by no rule of the user's.
func yields(rule Rule) bool { return rule.Kind == "" || rule.Kind == Protected }

// NoteChange is due for each change that has landed, while its names are still locked.
func (p *Policy) NoteChange(e *audit.Event) {
	p.noteMaking(e)
	if p.keeping == nil {
		return
	}
	isOurs := e.Rule.Kind == audit.RuleState || e.Rule.Kind == audit.RuleHook
	if isOurs || p.keeping.stateOf(e.Path) != nil || e.To != "" && p.keeping.stateOf(e.To) != nil {
		p.keeping.owners.note(e)
	}
}

// owners knows whose each name is that the run has made. So nothing need be scanned to tell what was there before,
// or has been made by a client outside. It is safe for concurrent use.
type owners struct {
	mu    sync.Mutex
	roles map[string]audit.Role
}

func (o *owners) of(path string) (role audit.Role, isOwned bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	role, isOwned = o.roles[path]
	return role, isOwned
}

func (o *owners) note(e *audit.Event) {
	role := ActorOf(e.Process).Role
	o.mu.Lock()
	defer o.mu.Unlock()
	switch e.Op {
	case audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod:
		o.roles[e.Path] = role
	case audit.OpLink:
		if e.IsHousekeeping() {
			o.roles[e.To] = role
		}
	case audit.OpRemove:
		delete(o.roles, e.Path)
	case audit.OpRename:
		o.moveLocked(e, role)
	case audit.OpWrite:
		// What the client writes to is the client's, such as a conversation that it resumes.
		if role == audit.AsClient {
			o.roles[e.Path] = role
		}
	default:
	}
}

// moveLocked gives nobody what was there before the run and has been saved as moved, or housekeeping could destroy it.
func (o *owners) moveLocked(e *audit.Event, role audit.Role) {
	moved := map[string]audit.Role{}
	if _, isOwned := o.roles[e.Path]; isOwned || e.IsHousekeeping() {
		moved[e.To] = role
	}
	delete(o.roles, e.Path)
	delete(o.roles, e.To)
	if e.Folder || e.Exchange {
		maps.DeleteFunc(o.roles, func(name string, owner audit.Role) bool {
			isMoved := paths.Within(name, e.Path)
			if isMoved {
				moved[e.To+name[len(e.Path):]] = owner
			}
			return isMoved || paths.Within(name, e.To)
		})
	}
	if !e.Exchange {
		maps.Copy(o.roles, moved)
	}
}
