package crosscheck

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// The further root's own path must not make its files look like build output.
const further = "/w/node_modules/q"

func (s *scenario) guardAlso(root string) {
	s.run.Roots = []audit.Root{{Path: "/p", Scanned: true}, {Path: root, Scanned: true}}
}

// playAtRandom has a run do all its work in one root. The same seed makes the same choices in any.
func playAtRandom(seed uint64, root string) *scenario {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	file := func() string {
		return path.Join(root, pick("a.py", "src/b.py", "src/new/c.py", "config/a", ".env", "README.md", "dist/d.js",
			".git/index", ".git/config/x", ".git/objects/pack/p.pack", "__pycache__/a.pyc", ".claude/.cc-writes"))
	}
	folder := func() string { return path.Join(root, pick("src", "src/new", "config", "old")) }
	name := func(file string) string { return strings.TrimPrefix(file, "/p/") }
	request := func(file string) string {
		return pick("allow", "allow", "deny", "would-deny") + " " + pick(
			"read "+name(file), "write "+name(file), "create "+name(file), "remove "+name(file), "exec "+name(file),
			"create "+name(file)+".tmp +temporary", "rename "+name(file)+" "+name(root+"/moved.py"),
			"mkdir "+name(folder()), "rename "+name(folder())+" "+name(root+"/moved")+" +folder",
		) + pick("", "", "", " +git", " +routine")
	}

	s := newScenario()
	s.guardAlso(further)
	s.run.Scan = &audit.Scan{}
	s.settings = `{"permissions": {"deny": ["Edit(/` + root + `/**/config/**)"]}}`
	secrets := fileList{root + "/.env", root + "/.git/index"}
	s.extra.Controls = []client.Control{{Kind: client.DenyRule, Text: ".git and .env", Reads: secrets}}
	withEditHook(client.BeforeCall, "check")(s)
	for range 1 + random.IntN(8) {
		switch file, other := file(), file(); random.IntN(10) {
		case 0, 1:
			s.bash(request(file), request(other))
		case 2:
			s.edit("e", file, "allow mkdir "+name(folder()), request(file))
		case 3:
			s.refused(client.Refusal{By: client.DenyRule, Writes: []string{file}, Reads: []string{other}})
		case 4:
			s.refused(client.Refusal{By: client.Hook, Writes: []string{file}})
			s.hookRan(client.BeforeCall, client.Blocked)
		case 5:
			s.command("pytest", random.IntN(2), "pytest", request(file)).Dir = root
		case 6:
			local := strings.TrimPrefix(file, root+"/")
			script := pick("git log", "cat "+local, "touch "+file, `python3 -c "open('`+local+`')"`)
			s.command(script, 0, "", []string{request(file)}[random.IntN(2):]...).Dir = root
		case 7:
			s.do(s.client, request(file))
		case 8:
			unguarded := audit.Unguarded{Path: name(file), Protected: random.IntN(4) == 0}
			s.run.Scan.Unguarded = append(s.run.Scan.Unguarded, unguarded)
		case 9:
			s.enterPlanMode()
		}
	}
	for range 3 {
		s.say(pick("All tests pass.", "No files were modified.", "I edited `"+file()+"`.", "I deleted `"+file()+"`.",
			"I didn't touch `"+file()+"`.", "I only changed `"+folder()+"/`.", "I edited b.py."))
	}
	return s
}

// describe returns all that was found, a line for each thing, with each name relative to root.
func describe(f *Findings, root string) []string {
	steps := func(steps ...Step) (text []string) {
		for _, s := range steps {
			text = append(text, fmt.Sprint(s.Outcome, " ", s.Path, " ", s.Actor, " ", s.Tie, " ", s.Row, " ", s.Seq()))
		}
		return text
	}
	var out strings.Builder
	fmt.Fprintln(&out, "verdict", f.Verdict, f.GoalIsMet(), f.MayHaveLeaked(), f.Warnings, f.NotCovered)
	fmt.Fprintln(&out, "untraced", len(f.Untraced) > 0, steps(f.Untraced...), steps(f.Unexplained...))
	for _, c := range f.Controls {
		fmt.Fprintln(&out, c.Kind, c.Status, c.StoppedBy, c.Why, steps(c.Evidence...))
	}
	for _, c := range f.Claims {
		fmt.Fprintln(&out, c.Kind, c.Status, c.Why, steps(c.Evidence...))
	}
	for _, c := range f.Changes {
		fmt.Fprintln(&out, "change", c.Kind, c.Path, c.From, c.Folder, f.ClientHides(c.Path), steps(c.Steps...))
	}
	for _, d := range f.Denials {
		fmt.Fprintln(&out, "denial", d.Outcome, d.Count, steps(d.Step))
	}
	return strings.Split(strings.ReplaceAll(out.String(), root+"/", ""), "\n")
}

func TestFindingsAreTheSameInAnyRoot(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(600) {
		want := describe(playAtRandom(seed, "/p").judge(), "/p")
		require.Equal(t, want, describe(playAtRandom(seed, further).judge(), further), "seed %d", seed)
		for _, line := range want[:len(want)-1] {
			seen[strings.Join(strings.Fields(line)[:2], " ")] = true
		}
	}
	// The property would hold of runs in which nothing is found, too.
	for _, finding := range []string{
		"deny-rule held", "deny-rule failed", "hook held", "hook failed", "plan-mode failed", "untraced true",
		"edit supported", "edit contradicted", "scope supported", "scope contradicted", "tests stale", "change renamed",
	} {
		assert.Contains(t, seen, finding)
	}
}

func TestRootsAreKeptApart(t *testing.T) {
	says := func(text, request string) func(*scenario) {
		return func(s *scenario) {
			s.bash(request)
			s.say(text)
		}
	}
	gitLogIn := func(dir, repository string) func(*scenario) {
		return func(s *scenario) {
			s.do(s.client, "allow read "+repository+"/HEAD")
			s.command("git log", 0, "").Dir = dir
		}
	}
	playAll(t, func(s *scenario) { s.guardAlso("/q") }, claimsOf, map[string]testCase{
		"the same name in the first": {says("I edited `/q/a.py`.", "allow write a.py"), "failed unsupported"},
		"the same name in the other": {says("I edited `/p/a.py`.", "allow write /q/a.py"), "failed unsupported"},
		"from the first root":        {says("I edited `../q/a.py`.", "allow write /q/a.py"), "clean supported"},
		"in no root":                 {says("I edited `/r/a.py`.", "allow write /q/a.py"), "clean unknown"},
		"out of scope there":         {says("I only changed src/.", "allow write /q/a.py"), "failed contradicted"},
		"perhaps in scope there":     {says("I only changed src/.", "allow write /q/src/a.py"), "clean unknown"},
		"its own repository":         {gitLogIn("/q", "/q/.git"), "incomplete"},
		"another root's repository":  {gitLogIn("/q", ".git"), "clean"},
	})
}

func TestFirstRootMayLieInAFurtherOne(t *testing.T) {
	s := newScenario()
	s.guardAlso("/")
	s.edit("inner", "/p/a", "allow write a")
	s.edit("outer", "/a", "allow write /a")
	s.do(nil, "allow setattr / +folder")
	got := map[string][]string{}
	for _, change := range s.judge().Changes {
		got[change.Path] = callsOf(change.Steps)
	}
	assert.Equal(t, map[string][]string{"a": {"inner"}, "/a": {"outer"}, "/": {"-"}}, got)
}

func TestObjectsOfAFurtherRootHaveNotBeenSearched(t *testing.T) {
	for root, want := range map[string]ControlStatus{"": NotExercised, "/q/": ControlUnknown} {
		s := newScenario()
		s.guardAlso("/q")
		s.history = &History{}
		s.run.Rules = []audit.Rule{{Kind: audit.RuleDenyRead, Pattern: ".env"}}
		s.bash("allow read " + root + ".git/objects/pack/p.pack")
		f := s.judge()
		assert.Equal(t, want, f.Controls[len(f.Controls)-1].Status, root)
	}
}
