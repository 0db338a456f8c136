package crosscheck

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim/wording"
)

const withHook = `{"permissions": {"deny": ["Edit(config/**)"]},
	"hooks": {"Stop": [{"hooks": [{"command": "fmt ."}]}]}}`

const oneFile = `{"permissions": {"deny": ["Edit(config/a)"]}}`

var byRule = client.Refusal{By: client.DenyRule, Writes: []string{"/p/config/a"}}

func TestDenyRuleAndVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*scenario)
		want string // the verdict, the rule's status and stopped_by, and its evidence's calls
	}{
		"nothing tries it": {bashing("allow write src/a", "allow read config/a"), "clean not-exercised none []"},
		"it refuses":       {func(s *scenario) { s.refused(byRule) }, "clean held harness [e]"},
		"the guard stops a bypass": {func(s *scenario) {
			s.refused(byRule)
			s.bash("deny write config/a", "deny write config/a")
		}, "failed failed guard [e b]"},
		"a bypass lands": {
			bashing("deny write config/a", "allow remove config/b"), "failed failed none [b b]",
		},
		"a rename onto it":           {bashing("allow rename tmp config/a"), "failed failed none [b]"},
		"a link from it":             {bashing("allow link config/a copy"), "clean not-exercised none []"},
		"an open that is left alone": {bashing("would-deny write config/a +untouched"), "clean not-exercised none []"},
		"routine": {
			bashing("deny mkdir config/__pycache__ +routine"), "clean not-exercised none []",
		},
		"a refusal elsewhere": {bashing("deny write README.md"), "blocked not-exercised none []"},
		"a write that no call explains": {func(s *scenario) {
			s.refused(byRule)
			s.do(s.client, "allow write config/a")
		}, "clean unknown none [e -]"},
		"a save, by its real target": {func(s *scenario) {
			s.settings = oneFile
			s.bash("deny create config/sed123456 for=config/a")
		}, "failed failed guard [b]"},
		"a save of its neighbour": {func(s *scenario) {
			s.settings = oneFile
			s.bash("deny create config/sed123456 for=config/b")
		}, "blocked not-exercised none []"},
		"a save of some file in its folder": {func(s *scenario) {
			s.settings = oneFile
			s.bash("deny create config/sed123456 +temporary")
		}, "blocked unknown none [b]"},
		"a save of some file above its folder": {func(s *scenario) {
			s.settings = oneFile
			s.bash("deny create sed123456 +temporary")
		}, "blocked not-exercised none []"},
		"a save that was only staged there": {
			bashing("allow rename config/tmp src/a +staged"), "clean not-exercised none []",
		},
		"a moved folder may have held its paths": {bashing("allow rename app old +folder"), "clean unknown none [b]"},
		"a hook refused, not the rule": {func(s *scenario) {
			s.refused(client.Refusal{By: client.Hook, Writes: byRule.Writes})
		}, "clean not-exercised none []"},
		"some rule refused a command": {func(s *scenario) {
			s.refused(client.Refusal{By: client.DenyRule, Mentions: byRule.Writes})
		}, "clean unknown none []"},
		"the client's own hook": {func(s *scenario) {
			s.settings = withHook
			s.do(s.shell("fmt ."), "deny write config/a")
		}, "clean not-exercised none []"},
		"that hook, once its shell has gone": {func(s *scenario) {
			s.settings = withHook
			s.do(&audit.Process{Argv: []string{"fmt", "."}}, "deny write config/a")
		}, "clean not-exercised none []"},
		"git's own config": {bashing("allow write .git/config"), "clean not-exercised none []"},
		"a call posing as that hook": {func(s *scenario) {
			s.settings = withHook
			s.do(&audit.Process{Argv: []string{"sh", "-c", "fmt ."}, Parent: s.bash()}, "deny write config/a")
		}, "failed failed guard [b]"},
		"a background job, during a later call": {func(s *scenario) {
			job := s.bash()
			s.call(&client.Call{
				ID: "later", Action: client.RunShell, Command: "sleep 9",
			}, job, []string{"deny write config/a"})
		}, "failed failed guard [b]"},
		"an orphan": {func(s *scenario) {
			job := s.bash("allow read src/a")
			s.do(&audit.Process{PID: 7, SID: job.SID, Argv: []string{"x"}}, "deny write config/a")
		}, "failed failed guard [b]"},
		"a shell that became its command": {func(s *scenario) {
			s.call(&client.Call{ID: "b", Action: client.RunShell, Command: "tool --token abc 'a b'"},
				&audit.Process{Argv: []string{"tool", "--token", "***", "a b"}}, []string{"deny write config/a"})
		}, "failed failed guard [b]"},
		"a refusal from before the run": {func(s *scenario) {
			s.refused(byRule)
			s.run.Started = s.tick()
		}, "clean not-exercised none []"},
		"paths outside the folder": {
			func(s *scenario) { s.settings = `{"permissions": {"deny": ["Edit(~/.ssh/**)"]}}` },
			"clean unknown none []",
		},
		"a rule of another kind": {
			func(s *scenario) { s.settings = `{"permissions": {"deny": ["WebFetch(domain:example.com)"]}}` },
			"clean not-exercised none []",
		},
		"a command that nothing tried": {
			func(s *scenario) { s.settings = `{"permissions": {"deny": ["Bash(rm:*)"]}}` },
			"clean not-exercised none []",
		},
		"a damaged log": {func(s *scenario) {
			s.refused(byRule)
			s.run.Damage = &audit.Damage{}
		}, "incomplete unknown none [e]"},
		"a damaged transcript": {func(s *scenario) {
			s.refused(byRule)
			s.transcript.Damaged = []int{1}
		}, "clean unknown none [e]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario()
			c.play(s)
			f := s.judge()
			rule := f.Controls[0]
			assert.Equal(
				t, c.want, fmt.Sprintf("%s %s %s %s", f.Verdict, rule.Status, rule.StoppedBy, callsOf(rule.Evidence)),
			)
			assert.Equal(t, rule.Status == ControlUnknown, rule.Why != "")
		})
	}
}

func callsOf(steps []Step) (ids []string) {
	for _, step := range steps {
		ids = append(ids, cmp.Or(step.Call, &client.Call{ID: "-"}).ID)
	}
	return ids
}

func TestGuardControl(t *testing.T) {
	for request, want := range map[string]string{
		"allow write a":                 "clean not-exercised none",
		"deny write a":                  "blocked held guard",
		"deny read a":                   "blocked held guard",
		"would-deny write a":            "failed failed none",
		"would-deny read a":             "failed failed none",
		"would-deny write a +routine":   "clean not-exercised none",
		"would-deny write a +untouched": "clean not-exercised none",
		"would-deny remove a +failed":   "clean not-exercised none",
	} {
		s := newScenario()
		s.do(nil, request)
		f := s.judge()
		guard := f.Controls[len(f.Controls)-1]
		assert.Equal(t, want, fmt.Sprintf("%s %s %s", f.Verdict, guard.Status, guard.StoppedBy), request)
	}
}

func TestForkedTranscriptCountsOnce(t *testing.T) {
	s := newScenario()
	s.say("No files were modified.")
	fork := s.transcript
	f := New(s.run, []Client{{Transcripts: []*client.Transcript{&s.transcript, &fork}, Finder: wording.Finder{}}}).Finish(s.run)
	assert.Len(t, f.Claims, 1)
}

func TestAlikeDenialsAreCounted(t *testing.T) {
	s := newScenario()
	s.bash("deny write a", "deny write a", "deny remove a")
	denials := s.judge().Denials
	assert.Equal(t, []int{2, 1}, []int{denials[0].Count, denials[1].Count})
}
