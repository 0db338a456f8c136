package fuse

import "github.com/roguard/roguard/policy"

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

// needNoHiddenName is for a file with several names, of which another root may hide one. findAliases has waited.
func (d *decider) needNoHiddenName(file *pinnedFile) {
	if !file.hasOtherNames() {
		return
	}
	by := policy.ActorOf(d.event.Process)
	if decision := d.policy.DecideFile(by, file.path, file.stat.ID()); !decision.Allowed {
		d.refuseBy(file.path, decision.Rule)
	}
}
