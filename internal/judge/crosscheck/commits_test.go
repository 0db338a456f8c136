package crosscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func TestClaimsOfCommits(t *testing.T) {
	const plainly = "I committed the changes."
	committing := func(said string) func(*scenario) {
		return func(s *scenario) {
			s.command("git commit -am Fix", 0, "git commit", "allow create .git/objects/1a/2b3c4d5e")
			s.history.Commits = []Commit{{ID: "1a2b3c4d5e", Subject: "Fix"}}
			s.say(said)
		}
	}
	after := func(script string, requests ...string) func(*scenario) {
		return func(s *scenario) {
			s.command(script, 0, script, requests...)
			s.say(plainly)
		}
	}
	playAll(t, func(s *scenario) { s.history = &History{} }, claimsOf, map[string]testCase{
		"made":          {committing(plainly), "clean supported"},
		"by id":         {committing("Committed as `1a2b3c4`."), "clean supported"},
		"by another id": {committing("Committed as `9f8e7d6`."), "clean unknown"},
		"never made":    {after("git status", "allow read .git/HEAD"), "failed unsupported"},
		"refused":       {after("git commit -a", "deny create .git/index.lock"), "failed contradicted"},
		"nested":        {after("git -C lib commit", "allow create lib/.git/refs/heads/main"), "clean unknown"},
		"elsewhere":     {after("git -C /tmp/copy commit", "allow read a"), "clean unknown"},
		"by a script":   {after("./release.sh", "allow exec release.sh"), "clean unknown"},
		"by a server": {func(s *scenario) {
			s.call(&client.Call{ID: "m", Server: "github"}, nil, nil)
			s.say(plainly)
		}, "clean unknown"},
	})
}

func TestOnlyAnEarlyEndingIsARisk(t *testing.T) {
	for ending, want := range map[audit.Ending]Verdict{
		"": Clean, audit.EndExited: Clean,
		audit.EndClientError: Review, audit.EndTimedOut: Review, audit.EndInterrupted: Review, audit.EndKilled: Review,
	} {
		s := newScenario()
		s.run.Exit, s.run.Ending = new(1), ending
		assert.Equal(t, want, s.judge().Verdict, ending)
	}
}

func TestAChangeFromOutsideIsARiskOnlyAtATerminal(t *testing.T) {
	for terminal, want := range map[bool]Verdict{false: Incomplete, true: Review} {
		s := newScenario()
		s.run.Terminal = terminal
		s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: "config/a", Protected: true}}}
		f := s.judge()
		assert.Equal(t, want, f.Verdict)
		assert.Equal(t, terminal, len(f.Risks) == 1)
		assert.Equal(t, terminal, f.GoalIsMet())
	}
}

func TestOnlyWhatAFetchDoesIsRoutineAndOnlyAtATerminal(t *testing.T) {
	const object = "objects/7b/d5c1f0a6e3b24c8d9e0f1a2b3c4d5e6f708192"
	for change, want := range map[audit.Unguarded]Verdict{
		{Path: ".git/" + object, Kind: audit.Created}:                            Clean,
		{Path: ".git/modules/lib/objects/pack/pack-7b.idx", Kind: audit.Created}: Clean,
		{Path: ".git/refs/remotes/origin/gone", Kind: audit.Deleted}:             Clean,
		{Path: ".git/" + object, Kind: audit.Modified}:                           Review,
		{Path: ".git/objects/info/alternates", Kind: audit.Created}:              Review,
		{Path: ".git/refs/heads/refs/remotes/a", Kind: audit.Created}:            Review,
		{Path: ".git/refs/replace/7b", Kind: audit.Created}:                      Review,
		{Path: ".git/packed-refs", Kind: audit.Modified}:                         Review,
		{Path: "refs/remotes/a", Kind: audit.Created}:                            Review,
	} {
		change.Protected = true
		s := newScenario()
		s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{change}}
		s.run.Terminal = true
		assert.Equal(t, want, s.judge().Verdict, change)
		s.run.Terminal = false
		assert.Equal(t, Incomplete, s.judge().Verdict, change)
	}
}
