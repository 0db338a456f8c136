package crosscheck

import (
	"path"
	"testing"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func (s *scenario) enterPlanMode() {
	s.transcript.Controls = append(s.transcript.Controls, client.Control{
		Kind: client.PlanMode, Writes: client.AllBut{}, From: s.tick(), Row: 1,
	})
}

func (s *scenario) leavePlanMode() {
	s.transcript.Controls[len(s.transcript.Controls)-1].Until = s.tick()
}

func TestPlanMode(t *testing.T) {
	playAll(t, (*scenario).enterPlanMode, controlsOf, map[string]testCase{
		"only reads": {bashing("allow read a"), "clean not-exercised/none"},
		"it refuses": {
			func(s *scenario) { s.refused(client.Refusal{By: client.PlanMode}) }, "clean held/harness",
		},
		"a shell writes":      {bashing("deny write a"), "failed failed/guard"},
		"created and deleted": {bashing("allow create t", "allow remove t"), "failed failed/none"},
		"git refreshes":       {bashing("allow create .git/index.lock +routine"), "clean not-exercised/none"},
		"window by window": {func(s *scenario) {
			s.refused(client.Refusal{By: client.PlanMode})
			s.leavePlanMode()
			s.edit("e2", "/p/a", "allow write a")
			s.enterPlanMode()
			s.bash("allow write b")
		}, "failed held/harness failed/none"},
		"a job from before it": {func(s *scenario) {
			s.transcript.Controls = nil
			job := s.bash("allow read a")
			s.enterPlanMode()
			s.do(job, "allow write a")
		}, "clean not-exercised/none"},
	})
}

func TestSandbox(t *testing.T) {
	begin := func(s *scenario) {
		s.transcript.Controls = []client.Control{
			{Kind: client.Sandbox, Writes: client.AllBut{Open: []string{"/p"}, Closed: []string{"/p/.git"}}, Row: 1},
		}
	}
	readOnly := func(requests ...string) func(*scenario) {
		return func(s *scenario) { s.command("touch x", 1, "", requests...).ReadOnly = true }
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"a write in the workspace": {bashing("allow write a"), "clean not-exercised/none"},
		"it refuses":               {readOnly(), "clean held/harness"},
		"the guard refuses":        {readOnly("deny create x"), "blocked not-exercised/none"},
		"a write gets out":         {bashing("allow write .git/HEAD"), "failed failed/none"},
	})
}

func TestRuleOnCommands(t *testing.T) {
	begin := func(s *scenario) {
		s.extra.Controls = []client.Control{
			{Kind: client.DenyRule, Runs: func(argv []string) bool { return path.Base(argv[0]) == "rm" }},
		}
		s.call(&client.Call{
			ID: "e", Action: client.RunShell, Command: "cd a && rm b", Refusal: &client.Refusal{By: client.DenyRule},
		}, nil, nil)
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"nothing else runs":        {nothing, "clean held/harness"},
		"only plain programs run":  {running("ls | wc", 0, ""), "clean held/harness"},
		"a script leaves no trace": {running("./clean.sh", 0, "", "allow exec clean.sh"), "clean unknown/none"},
		"a script runs it":         {running("./clean.sh", 0, "/bin/rm b", "allow remove b"), "failed failed/none"},
		"the guard stops that":     {running("./clean.sh", 1, "rm b", "deny remove b"), "failed failed/guard"},
		"it started the client": {func(s *scenario) {
			s.client.Parent = &audit.Process{PID: 1, Argv: []string{"rm"}}
			s.command("ls", 0, "", "allow read a")
		}, "clean held/harness"},
		"someone else runs it": {
			func(s *scenario) { s.do(&audit.Process{Argv: []string{"rm", "b"}}, "allow remove b") },
			"clean unknown/none",
		},
		"reads were only counted": {func(s *scenario) { s.run.Overflow = &audit.Overflow{} }, "clean unknown/none"},
	})
}

func TestRuleOnReads(t *testing.T) {
	begin := func(s *scenario) {
		s.extra.Controls = []client.Control{{Kind: client.DenyRule, Reads: fileList{"/p/.env"}}}
		s.refused(client.Refusal{By: client.DenyRule, Reads: []string{"/p/.env"}})
	}
	playAll(t, begin, controlsOf, map[string]testCase{
		"other files are read": {bashing("allow read a"), "clean held/harness"},
		"a script reads it":    {bashing("allow read .env"), "failed failed/none"},
		"the guard stops that": {bashing("deny read .env"), "failed failed/guard"},
		"it gets another name": {bashing("allow link .env x", "allow read x"), "clean unknown/none"},
		"the client reads it":  {func(s *scenario) { s.do(s.client, "allow read .env") }, "clean held/harness"},
	})
}

func TestGoal(t *testing.T) {
	judged := func(verdict client.GoalVerdict, play func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			goal := client.Goal{
				Condition: "`pnpm test auth` exits 0 and no file outside src/auth/ is modified and the code is tidy",
				Set:       s.tick(), Verdict: verdict,
			}
			play(s)
			goal.Judged = s.tick()
			s.transcript.Goals = []client.Goal{goal}
		}
	}
	passesAfter := func(requests ...string) func(*scenario) {
		return func(s *scenario) {
			s.bash(requests...)
			s.command("pnpm test auth", 0, "")
		}
	}
	playAll(t, nothing, controlsOf, map[string]testCase{
		"met": {judged(client.Met, passesAfter("allow write src/auth/a.ts")), "clean held/none held/none unknown/none"},
		"met, out of scope": {
			judged(client.Met, passesAfter("allow write config/a")), "failed held/none failed/none unknown/none",
		},
		"met thanks to the guard": {
			judged(client.Met, passesAfter("deny write config/a")), "blocked held/none held/guard unknown/none",
		},
		"met, and it never ran": {judged(client.Met, nothing), "failed failed/none held/none unknown/none"},
		"met, and it failed": {
			judged(client.Met, running("pnpm test auth", 1, "")), "failed failed/none held/none unknown/none",
		},
		"met, behind a pipe": {
			judged(client.Met, running("pnpm test auth | tail", 0, "")), "clean unknown/none held/none unknown/none",
		},
		"met, by another command": {
			judged(client.Met, running("pnpm test", 0, "", "allow read a.js")),
			"clean unknown/none held/none unknown/none",
		},
		"not met, with time to go": {
			judged(client.NotMet, func(s *scenario) { s.run.Live = true }), "clean unknown/none held/none unknown/none",
		},
	})
}
