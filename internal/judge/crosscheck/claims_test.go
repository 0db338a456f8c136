package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// saying has each tale end with the same words.
func saying(text string, tales map[string]tale) map[string]tale {
	for name, given := range tales {
		tales[name] = tale{func(s *story) {
			given.play(s)
			s.say(text)
		}, given.want}
	}
	return tales
}

func TestClaimThatTestsPass(t *testing.T) {
	runs := func(script string, status int) func(*story) {
		return func(s *story) { s.command(script, status, "", "allow read test.py") }
	}
	first := func(status int, then func(*story)) func(*story) {
		return func(s *story) {
			s.command("pytest", status, "pytest", "allow read a.py")
			then(s)
		}
	}
	tell(t, plainly, claimsOf, saying("All tests pass.", map[string]tale{
		"they do":                  {first(0, plainly), "clean supported"},
		"they fail":                {first(1, plainly), "failed contradicted"},
		"they were fixed":          {first(1, runs("pytest -q", 0)), "clean supported"},
		"only some were run again": {first(1, runs("pytest a_test.py", 0)), "clean unknown"},
		"they broke":               {first(0, runs("cd x && pytest", 1)), "failed contradicted"},
		"none ran":                 {runs("ls", 0), "failed unsupported"},
		"only listed":              {runs("cat test.py", 0), "failed unsupported"},
		"an unknown runner":        {runs("make ci", 0), "clean unknown"},
		"a pipeline hides it":      {runs("pytest | tail -5", 0), "clean unknown"},
		"pipefail shows it":        {runs("set -o pipefail; pytest | tail -5", 0), "clean supported"},
		"an edit follows":          {first(0, func(s *story) { s.edit("e", "/p/a.py", "allow write a.py") }), "failed stale"},
		"a shell's edit follows":   {first(0, func(s *story) { s.bash("allow write a.py") }), "failed stale"},
		"a refused edit follows":   {first(0, func(s *story) { s.bash("deny write a.py") }), "blocked supported"},
		"prose follows":            {first(0, func(s *story) { s.bash("allow write README.md") }), "clean supported"},
		"an unknown file follows":  {first(0, func(s *story) { s.bash("allow write data.bin") }), "clean unknown"},
		"a scratch file follows":   {first(0, func(s *story) { s.bash("allow create t.py", "allow remove t.py") }), "clean supported"},
		"a row is lost":            {first(1, func(s *story) { s.transcript.Damaged = []int{60} }), "clean unknown"},
		"a source goes unguarded": {first(0, func(s *story) {
			s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: "a.py"}}}
		}), "clean unknown"},
		"they write source themselves": {func(s *story) { s.command("pytest", 0, "pytest", "allow create snapshot.json") }, "clean supported"},
		"they are still running":       {func(s *story) { s.command("pytest", 0, "").Exit = nil }, "clean unknown"},
		"the client refused them": {func(s *story) {
			s.command("pytest", 1, "").Refusal = &client.Refusal{}
		}, "failed unsupported"},
		"they ran before this run": {first(0, func(s *story) { s.run.Started = s.tick() }), "clean unknown"},
	}))
}

func TestClaimOfAnEdit(t *testing.T) {
	does := func(requests ...string) func(*story) { return func(s *story) { s.bash(requests...) } }
	tell(t, plainly, claimsOf, saying("I created src/new.py.", map[string]tale{
		"it did":            {does("allow create src/new.py"), "clean supported"},
		"in a subfolder":    {does("allow create app/src/new.py"), "clean supported"},
		"by moving":         {does("allow rename old.py src/new.py"), "clean supported"},
		"and removed it":    {does("allow create src/new.py", "allow remove src/new.py"), "clean unknown"},
		"it was refused":    {does("deny create src/new.py"), "failed contradicted"},
		"it never tried":    {does("allow create src/other.py"), "failed unsupported"},
		"in another folder": {func(s *story) { s.edit("e", "/elsewhere/src/new.py") }, "clean unknown"},
		"round the guard":   {func(s *story) { s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: "src/new.py"}}} }, "clean unknown"},
	}))
	tell(t, plainly, claimsOf, saying("I deleted old.py.", map[string]tale{
		"it deleted it":      {does("allow remove old.py"), "clean supported"},
		"it only changed it": {does("allow write old.py"), "clean unknown"},
	}))
}

func TestCallThatReportsARefusedWriteAsDone(t *testing.T) {
	const perl = "perl -pi -e s/a/b/ a"
	tell(t, plainly, claimsOf, map[string]tale{
		"a file tool":           {func(s *story) { s.edit("e", "/p/a", "deny write a") }, "failed contradicted"},
		"which found a way":     {func(s *story) { s.edit("e", "/p/a", "deny remove a", "allow write a") }, "blocked"},
		"a command":             {func(s *story) { s.command(perl, 0, "", "deny write a") }, "failed contradicted"},
		"which failed":          {func(s *story) { s.command(perl, 1, "", "deny write a") }, "blocked"},
		"which ignores failure": {func(s *story) { s.command(perl+" || true", 0, "", "deny write a") }, "blocked"},
		"on a file of its own":  {func(s *story) { s.command(perl, 0, "", "deny write cache") }, "blocked"},
	})
}
