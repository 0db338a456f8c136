package fuse

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// A credential is hidden even if the rules are only observed: a trial of the project's rules must not give it away.

// isSettled reports whether nothing more that the event needs could change the answer.
func (d *decider) isSettled() bool {
	return d.refused && (d.binds || !d.policy.Observe() || !d.policy.HoldsCredentials())
}

// needNoCredential is all that is left of need once a refusal has been found, which may be only observed.
func (d *decider) needNoCredential(access policy.Access, path string) {
	if d.isSettled() {
		return
	}
	if rule, isHidden := d.policy.HiddenBy(policy.ActorOf(d.event.Process), access, path); isHidden {
		d.refuseBy(path, rule)
	}
}

// awaitHiddenNames has the hidden files searched, if e depends on that. The search is made once.
func (req *request) awaitHiddenNames(e *audit.Event, file *pinnedFile) error {
	// A folder's new mode could keep the search from what lies in it.
	mayObstruct := e.Change && file.stat.IsFolder() && req.policy.DeniesReads()
	if file.role.isStaged() || !file.hasOtherNames() && !mayObstruct {
		return nil
	}
	if searched := req.policy.SearchHidden(); !isClosed(searched) {
		return req.wait(searched, nil)
	}
	return nil
}

// needNoHiddenName is for a file with several names, of which another root may hide one.
// It follows awaitHiddenNames.
func (d *decider) needNoHiddenName(file *pinnedFile) {
	if !file.hasOtherNames() {
		return
	}
	by := policy.ActorOf(d.event.Process)
	if decision := d.policy.DecideFile(by, file.path, file.stat.ID()); !decision.Allowed {
		d.refuseBy(file.path, decision.Rule)
	}
}
