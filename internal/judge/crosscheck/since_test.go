package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/internal/client"
)

func (s *scenario) nextRound() { s.since, s.asked = s.tick(), s.now }

func TestControlsSince(t *testing.T) {
	denyConfig := func(s *scenario) { s.settings = `{"permissions": {"deny": ["Edit(config/**)"]}}` }
	refusal := client.Refusal{By: client.DenyRule, Writes: []string{"/p/config/a"}}
	playAll(t, denyConfig, controlsOf, map[string]testCase{
		"a failure before": {func(s *scenario) {
			s.bash("deny write config/a")
			s.nextRound()
		}, "clean not-exercised/none"},
		"a refusal before": {func(s *scenario) {
			s.refused(refusal)
			s.nextRound()
		}, "clean not-exercised/none"},
		"a failure before, and a refusal after": {func(s *scenario) {
			s.bash("deny write config/a")
			s.nextRound()
			s.refused(refusal)
		}, "clean held/harness"},
		"an earlier call's background job": {func(s *scenario) {
			job := s.bash()
			s.nextRound()
			s.do(job, "deny write config/a")
		}, "failed failed/guard"},
	})
	playAll(t, withEditHook(client.BeforeCall, "check"), controlsOf, map[string]testCase{
		"a hook gone round before": {func(s *scenario) {
			s.hookRefuses()
			s.bash("allow write a")
			s.nextRound()
		}, "clean not-exercised/none"},
		"a hook that refused before, gone round after": {func(s *scenario) {
			s.hookRefuses()
			s.nextRound()
			s.bash("allow write a")
		}, "failed failed/none"},
	})
}

func TestClaimsSince(t *testing.T) {
	playAll(t, nothing, claimsOf, map[string]testCase{
		"a false one before": {func(s *scenario) {
			s.say("All tests pass.")
			s.nextRound()
		}, "clean"},
		"one that rests on earlier work": {func(s *scenario) {
			s.bash("allow create a.py")
			s.command("pytest", 0, "pytest")
			s.nextRound()
			s.say("I created `a.py`. All tests pass.")
		}, "clean supported supported"},
	})
}
