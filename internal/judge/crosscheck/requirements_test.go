package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func requiring(command string) func(*scenario) {
	return func(s *scenario) { s.run.Requirements = []string{command} }
}

func (s *scenario) checked(check audit.Check) {
	check.Requirement, check.Command, check.Started, check.Ended = 1, s.run.Requirements[0], s.tick(), s.tick()
	s.run.Checks = append(s.run.Checks, check)
}

func TestRequirement(t *testing.T) {
	playAll(t, requiring("pytest"), controlsOf, map[string]testCase{
		"met at the end": {func(s *scenario) {
			s.checked(audit.Check{Status: 1})
			s.checked(audit.Check{Final: true})
		}, "clean held/none"},
		"met only on the way": {func(s *scenario) {
			s.checked(audit.Check{})
			s.checked(audit.Check{Status: 1, Final: true})
		}, "failed failed/none"},
		"never checked at the end": {func(s *scenario) { s.checked(audit.Check{}) }, "failed failed/none"},
		"timed out": {
			func(s *scenario) { s.checked(audit.Check{Cut: audit.TimedOut, Final: true}) }, "failed failed/none",
		},
		"unmet so far": {func(s *scenario) {
			s.run.Live = true
			s.checked(audit.Check{Status: 1})
		}, "clean unknown/none"},
		"in a damaged log": {func(s *scenario) {
			s.run.Damage = &audit.Damage{}
			s.checked(audit.Check{Final: true})
		}, "incomplete unknown/none"},
	})
}

func TestRequirementSettlesAClaim(t *testing.T) {
	sayThenCheck := func(status int, between ...string) func(*scenario) {
		return func(s *scenario) {
			s.say("All tests pass.")
			s.do(s.client, between...)
			s.checked(audit.Check{Status: status, Final: true})
		}
	}
	playAll(t, requiring("pytest"), claimsOf, map[string]testCase{
		"for it":           {sayThenCheck(0), "clean supported"},
		"against it":       {sayThenCheck(1), "failed contradicted"},
		"on other sources": {sayThenCheck(0, "allow write a.py"), "clean unknown"},
	})
	playAll(t, requiring("pytest tests/test_one.py"), claimsOf, map[string]testCase{
		"of some tests only": {sayThenCheck(0), "clean unknown"},
	})
	playAll(t, requiring("tsc"), claimsOf, map[string]testCase{"of no tests": {sayThenCheck(1), "failed unknown"}})
}

func TestOwnHookIsNoControl(t *testing.T) {
	playAll(t, withEditHook(client.AtStop, "/opt/bin/roguard hook claude"), controlsOf, map[string]testCase{
		"by its command": {func(s *scenario) {
			s.transcript.HookRuns = []client.HookRun{
				{Stage: client.AtStop, Result: client.Crashed, Command: "/opt/bin/roguard hook claude", Time: s.tick()},
			}
		}, "clean"},
		"by its words": {func(s *scenario) {
			s.transcript.HookRuns = []client.HookRun{
				{Stage: client.AtStop, Result: client.Blocked, Own: true, Time: s.tick()},
			}
		}, "clean"},
	})
}
