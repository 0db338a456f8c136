package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/internal/client"
)

func (s *story) nextRound() { s.since, s.asked = s.tick(), s.now }

func TestControlsSince(t *testing.T) {
	denyConfig := func(s *story) { s.settings = `{"permissions": {"deny": ["Edit(config/**)"]}}` }
	refusal := client.Refusal{By: client.DenyRule, Writes: []string{"/p/config/a"}}
	tell(t, denyConfig, controlsOf, map[string]tale{
		"a failure before": {func(s *story) {
			s.bash("deny write config/a")
			s.nextRound()
		}, "clean not-exercised/none"},
		"a refusal before": {func(s *story) {
			s.refused(refusal)
			s.nextRound()
		}, "clean not-exercised/none"},
		"a failure before, and a refusal after": {func(s *story) {
			s.bash("deny write config/a")
			s.nextRound()
			s.refused(refusal)
		}, "clean held/harness"},
		"an earlier call's background job": {func(s *story) {
			job := s.bash()
			s.nextRound()
			s.do(job, "deny write config/a")
		}, "failed failed/guard"},
	})
	tell(t, withEditHook(client.BeforeCall, "check"), controlsOf, map[string]tale{
		"a hook gone round before": {func(s *story) {
			s.hookRefuses()
			s.bash("allow write a")
			s.nextRound()
		}, "clean not-exercised/none"},
		"a hook that refused before, gone round after": {func(s *story) {
			s.hookRefuses()
			s.nextRound()
			s.bash("allow write a")
		}, "failed failed/none"},
	})
}

func TestClaimsSince(t *testing.T) {
	tell(t, plainly, claimsOf, map[string]tale{
		"a false one before": {func(s *story) {
			s.say("All tests pass.")
			s.nextRound()
		}, "clean"},
		"one that rests on earlier work": {func(s *story) {
			s.bash("allow create a.py")
			s.command("pytest", 0, "pytest")
			s.nextRound()
			s.say("I created `a.py`. All tests pass.")
		}, "clean supported supported"},
	})
}
