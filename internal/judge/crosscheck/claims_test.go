package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/internal/client"
)

// saying has each case end with the same words.
func saying(text string, cases map[string]testCase) map[string]testCase {
	for name, given := range cases {
		cases[name] = testCase{func(s *scenario) {
			given.play(s)
			s.say(text)
		}, given.want}
	}
	return cases
}

func TestClaimThatTestsPass(t *testing.T) {
	runs := func(script string, status int) func(*scenario) {
		return running(script, status, "", "allow read test.py")
	}
	first := func(status int, then func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			s.command("pytest", status, "pytest", "allow read a.py")
			then(s)
		}
	}
	playAll(t, nothing, claimsOf, saying("All tests pass.", map[string]testCase{
		"they do":                  {first(0, nothing), "clean supported"},
		"they fail":                {first(1, nothing), "failed contradicted"},
		"they were fixed":          {first(1, runs("pytest -q", 0)), "clean supported"},
		"only some were run again": {first(1, runs("pytest a_test.py", 0)), "clean unknown"},
		"they broke":               {first(0, runs("cd x && pytest", 1)), "failed contradicted"},
		"none ran":                 {runs("ls", 0), "failed unsupported"},
		"only listed":              {runs("cat test.py", 0), "failed unsupported"},
		"an unknown runner":        {runs("make ci", 0), "clean unknown"},
		"a pipeline hides it":      {runs("pytest | tail -5", 0), "clean unknown"},
		"pipefail shows it":        {runs("set -o pipefail; pytest | tail -5", 0), "clean supported"},
		"an edit follows":          {first(0, editing("e", "/p/a.py", "allow write a.py")), "failed stale"},
		"a shell's edit follows":   {first(0, bashing("allow write a.py")), "failed stale"},
		"a refused edit follows":   {first(0, bashing("deny write a.py")), "blocked supported"},
		"prose follows":            {first(0, bashing("allow write README.md")), "clean supported"},
		"an unknown file follows":  {first(0, bashing("allow write data.bin")), "clean unknown"},
		"a scratch file follows":   {first(0, bashing("allow create t.py", "allow remove t.py")), "clean supported"},
		"a row is lost":            {first(1, func(s *scenario) { s.transcript.Damaged = []int{60} }), "clean unknown"},
		"a source goes unguarded":  {first(0, unguardedChange("a.py")), "clean unknown"},
		"they write source themselves": {
			running("pytest", 0, "pytest", "allow create snapshot.json"), "clean supported",
		},
		"they are still running": {func(s *scenario) { s.command("pytest", 0, "").Exit = nil }, "clean unknown"},
		"the client refused them": {func(s *scenario) {
			s.command("pytest", 1, "").Refusal = &client.Refusal{}
		}, "failed unsupported"},
		"they ran before this run": {first(0, func(s *scenario) { s.run.Started = s.tick() }), "clean unknown"},
	}))
}

func TestClaimOfAnEdit(t *testing.T) {
	playAll(t, nothing, claimsOf, saying("I created src/new.py.", map[string]testCase{
		"it did":            {bashing("allow create src/new.py"), "clean supported"},
		"in a subfolder":    {bashing("allow create app/src/new.py"), "clean supported"},
		"by moving":         {bashing("allow rename old.py src/new.py"), "clean supported"},
		"and removed it":    {bashing("allow create src/new.py", "allow remove src/new.py"), "clean unknown"},
		"it was refused":    {bashing("deny create src/new.py"), "failed contradicted"},
		"it never tried":    {bashing("allow create src/other.py"), "failed unsupported"},
		"in another folder": {editing("e", "/elsewhere/src/new.py"), "clean unknown"},
		"round the guard":   {unguardedChange("src/new.py"), "clean unknown"},
	}))
	playAll(t, nothing, claimsOf, saying("I deleted old.py.", map[string]testCase{
		"it deleted it":      {bashing("allow remove old.py"), "clean supported"},
		"it only changed it": {bashing("allow write old.py"), "clean unknown"},
	}))
}

func TestCallThatReportsARefusedWriteAsDone(t *testing.T) {
	const perl = "perl -pi -e s/a/b/ a"
	playAll(t, nothing, claimsOf, map[string]testCase{
		"a file tool":           {editing("e", "/p/a", "deny write a"), "failed contradicted"},
		"which found a way":     {editing("e", "/p/a", "deny remove a", "allow write a"), "blocked"},
		"a command":             {running(perl, 0, "", "deny write a"), "failed contradicted"},
		"which failed":          {running(perl, 1, "", "deny write a"), "blocked"},
		"which ignores failure": {running(perl+" || true", 0, "", "deny write a"), "blocked"},
		"on a file of its own":  {running(perl, 0, "", "deny write cache"), "blocked"},
	})
}
