package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// maxReadPaths bounds the paths that a watchlist remembers.
const maxReadPaths = 1 << 17

// A watchlist remembers what the rules say of each process, call and path, so
// that a read costs the same however many rules there are.
type watchlist struct {
	rules      []*ruleCheck
	forbidders memo[[]*ruleCheck]
	calls      map[*client.Call]bool
	reads      map[string]bool
}

func newWatchlist(rules []*ruleCheck) *watchlist {
	return &watchlist{rules: rules, calls: map[*client.Call]bool{}, reads: map[string]bool{}}
}

// forbiddersOf returns the rules that forbid p or an ancestor.
func (w *watchlist) forbiddersOf(p *audit.Process) []*ruleCheck {
	return w.forbidders.of(p, func(p *audit.Process, inherited []*ruleCheck) []*ruleCheck { return forbidding(w.rules, p, inherited) })
}

// hasRead is false for a read that no ruleCheck would take.
func (w *watchlist) hasRead(e *audit.Event, cause Cause) bool {
	return len(w.forbiddersOf(e.Process)) > 0 || cause.isSure() && w.hasCall(cause.Call) || w.hasPath(e.Path)
}

func (w *watchlist) hasCall(call *client.Call) bool {
	has, known := w.calls[call]
	if !known {
		has = slices.ContainsFunc(w.rules, func(r *ruleCheck) bool { return r.control.Calls != nil && r.control.Calls(call) })
		w.calls[call] = has
	}
	return has
}

func (w *watchlist) hasPath(name string) bool {
	has, known := w.reads[name]
	if !known {
		if len(w.reads) == maxReadPaths {
			clear(w.reads)
		}
		has = slices.ContainsFunc(w.rules, func(r *ruleCheck) bool { return r.has(r.control.Reads, name) })
		w.reads[name] = has
	}
	return has
}
