package fuse

import (
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// needNoHookInstall stops an installer of git's hooks at the one step where it takes no for an answer, if it would be
// refused further on.
func (d *decider) needNoHookInstall() {
	e := d.event
	if toolchain.PrecedesHookInstall(e) && !d.policy.Decide(policy.Write, e.Path).Allowed {
		d.refuse(e.Path, "husky may not install hooks")
	}
}

// contentForHookInstall returns what the caller is to read in place of an installer that takes no for an answer at
// no step, or nil.
func (fs *filesystem) contentForHookInstall(req *request, name string) []byte {
	standIn := toolchain.HookInstallStandIn(req.caller, name)
	if standIn == nil || req.policy.Observe() || req.mayWrite(".git/hooks/pre-commit") {
		return nil
	}
	return standIn
}
