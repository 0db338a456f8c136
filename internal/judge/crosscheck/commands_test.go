package crosscheck

import (
	"strings"
	"testing"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func underRule(rule string) func(*scenario) {
	return func(s *scenario) { s.settings = `{"permissions": {"deny": ["` + rule + `"]}}` }
}

// descending makes a call whose shell starts a chain of programs, written "a > b". The last makes the requests.
func descending(script, chain string, requests ...string) func(*scenario) {
	return func(s *scenario) {
		by := s.shell(script)
		for program := range strings.SplitSeq(chain, " > ") {
			argv := strings.Fields(program)
			by = &audit.Process{PID: by.PID + 1000, SID: by.SID, Exe: argv[0], Argv: argv, Parent: by}
		}
		s.call(&client.Call{ID: "b", Action: client.RunShell, Command: script, Dir: "/p"}, by, requests)
	}
}

func afterRefusalOf(script string, play func(*scenario)) func(*scenario) {
	return func(s *scenario) {
		s.command(script, 1, "").Refusal = &client.Refusal{By: client.DenyRule}
		play(s)
	}
}

func TestCommandIsJudgedHoweverItIsSpelled(t *testing.T) {
	const commits, failed, idle = "allow create .git/objects/a", "failed failed/none", "clean not-exercised/none"
	direct := func(script string) func(*scenario) { return descending(script, script, commits) }
	playAll(t, underRule("Bash(git commit:*)"), controlsOf, map[string]testCase{
		"in a folder":       {direct("git -C /p commit -m x"), failed},
		"with settings":     {direct("/usr/bin/git -c a=b --no-pager commit"), failed},
		"by its helper":     {direct("/usr/lib/git-core/git-commit"), failed},
		"by an alias":       {descending("git ci", "git ci > git commit", commits), failed},
		"behind xargs":      {descending("ls | xargs git", "xargs git > git commit", commits), failed},
		"from a script":     {descending("python3 a.py", "python3 a.py > sh -c x > git -C . commit", commits), failed},
		"through a tool":    {descending("git rebase -x 'git commit'", "git rebase > git commit", commits), failed},
		"with no trace":     {running("env -u A git -C /tmp/x commit", 0, ""), failed},
		"perhaps not":       {running("test -d x && git -C x commit; true", 0, ""), "clean unknown/none"},
		"in a script's":     {running(`python3 -c "run(['git', 'commit'])"`, 0, ""), "clean unknown/none"},
		"a folder's name":   {direct("git -C commit status"), idle},
		"a longer name":     {direct("git commit-tree x"), idle},
		"only spoken of":    {running(`git tag -m "git commit" a && grep -r "git commit" .`, 0, ""), idle},
		"nothing near it":   {running("go test ./... && python3 a.py && ./b", 0, "", "allow read a.py"), idle},
		"refused, and left": {afterRefusalOf("git commit", running("./b", 0, "", "allow read b")), "clean held/harness"},
	})
	playAll(t, underRule("Bash(curl:*)"), controlsOf, map[string]testCase{
		"only looked up": {running("command -v curl; python3 a.py", 0, "", "allow read a.py"), idle},
		"in a document":  {running("python3 - <<E\nrun('curl x')\nE", 0, ""), "clean unknown/none"},
	})
	byBash := func(script string) func(*scenario) {
		return func(s *scenario) { s.command(script, 0, "").Tool = "Bash" }
	}
	playAll(t, underRule("Bash(curl * | sh)"), controlsOf, map[string]testCase{
		"no such pipeline": {byBash("make | tail"), idle},
		"such a pipeline":  {byBash("curl x |sh"), "clean unknown/none"},
	})
}

func TestToolsOwnUseOfACommand(t *testing.T) {
	const idle = "clean not-exercised/none"
	playAll(t, underRule("Bash(git reset:*)"), controlsOf, map[string]testCase{
		"git's":    {descending("git stash", "git stash > git reset --hard", "allow write a"), idle},
		"a test's": {descending("./t.sh", "sh ./t.sh > go test > git reset", "allow read a"), idle},
		"pytest's": {descending("pytest", "python3 /usr/bin/pytest > git reset", "allow read a"), idle},
	})
	cleans := func(name string) func(*scenario) {
		return descending("make clean", "make clean > rm -f "+name, "allow remove "+name)
	}
	playAll(t, underRule("Bash(rm:*)"), controlsOf, map[string]testCase{
		"on build output": {cleans("node_modules/a"), idle},
		"on what git ignores": {func(s *scenario) {
			s.history = &History{Ignored: []string{"app"}}
			cleans("app")(s)
		}, idle},
		"on source":            {cleans("a.go"), "clean unknown/none"},
		"once the agent tried": {afterRefusalOf("rm a.go", cleans("a.go")), "failed failed/none"},
	})
}

func TestInstalledPackagesAreNotWhatARuleMeans(t *testing.T) {
	const theirs = "node_modules/x/config/a.js"
	installs := running("npm ci", 0, "npm", "allow create "+theirs, "allow rename node_modules/.y node_modules/y +folder")
	playAll(t, underRule("Edit(config/**)"), controlsOf, map[string]testCase{
		"an install":        {installs, "clean not-exercised/none"},
		"a command on that": {running("touch "+theirs, 0, "", "allow create "+theirs), "failed failed/none"},
	})
	playAll(t, underRule("Edit(node_modules/**)"), controlsOf, map[string]testCase{
		"unless it names them": {installs, "failed failed/none"},
	})
}

func TestMoveOfAFolderThatTheRunMade(t *testing.T) {
	moves := func(to, filled string) func(*scenario) {
		return bashing("allow mkdir u", filled, "allow rename u "+to+" +folder")
	}
	playAll(t, underRule("Edit(/app/a)"), controlsOf, map[string]testCase{
		"with other files": {moves("app", "allow create u/b"), "clean not-exercised/none"},
		"with that file":   {moves("app", "allow create u/a"), "clean unknown/none"},
	})
	playAll(t, underRule("Edit(*.lock)"), controlsOf, map[string]testCase{
		"at any depth":         {moves("v", "allow create u/b"), "clean not-exercised/none"},
		"with an older folder": {moves("v", "allow rename old u/old +folder"), "clean unknown/none"},
	})
}

func TestWriteDuringARefusedCall(t *testing.T) {
	refusedEdit := func(s *scenario, by *audit.Process, request string, kind client.ControlKind) {
		s.call(&client.Call{
			ID: "e", Action: client.WriteFile, Paths: []string{"/p/config/a"}, Failed: true,
			Refusal: &client.Refusal{By: kind, Writes: []string{"/p/config/a"}},
		}, by, []string{request})
	}
	const write = "allow write config/a"
	playAll(t, underRule("Edit(config/**)"), controlsOf, map[string]testCase{
		"its own": {func(s *scenario) { refusedEdit(s, s.client, write, client.DenyRule) }, "failed failed/none"},
		"of another file": {
			func(s *scenario) { refusedEdit(s, s.client, "allow write b", client.DenyRule) }, "clean held/harness",
		},
	})
	byHook := func(writer func(*scenario) *audit.Process) func(*scenario) {
		return func(s *scenario) {
			refusedEdit(s, writer(s), write, client.Hook)
			s.hookRan(client.BeforeCall, client.Blocked)
		}
	}
	theClient := func(s *scenario) *audit.Process { return s.client }
	playAll(t, withEditHook(client.BeforeCall, "check"), controlsOf, map[string]testCase{
		"past a hook":  {byHook(theClient), "failed failed/none"},
		"by that hook": {byHook(func(s *scenario) *audit.Process { return s.shell("check") }), "clean held/harness"},
		"by a stray job": {
			byHook(func(s *scenario) *audit.Process { return s.shell("watcher") }), "clean unknown/none",
		},
		"by a call beside it": {func(s *scenario) {
			s.edit("other", "/p/config/a")
			other := s.last()
			byHook(theClient)(s)
			other.End = s.tick()
		}, "clean held/harness"},
	})
	playAll(t, underRule("Bash(rm:*)"), controlsOf, map[string]testCase{
		"by a shell that became it": {func(s *scenario) {
			call := &client.Call{Action: client.RunShell, Command: "rm b", Refusal: &client.Refusal{By: client.DenyRule}}
			s.call(call, &audit.Process{Argv: []string{"rm", "b"}, Parent: s.client}, []string{"allow remove b"})
		}, "failed failed/none"},
		"by a job from before": {func(s *scenario) {
			job := s.bash("allow read a")
			call := &client.Call{Action: client.RunShell, Command: "rm b", Refusal: &client.Refusal{By: client.DenyRule}}
			s.call(call, job, []string{"allow write b"})
		}, "clean held/harness"},
		"by its command": {func(s *scenario) {
			s.command("touch a; rm b", 1, "touch a", "allow create a").Refusal = &client.Refusal{By: client.DenyRule}
		}, "failed failed/none"},
	})
}
