package crosscheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func (s *scenario) guardHome() {
	s.run.Home, s.run.Tier = "/home", audit.TierNamespace
	s.run.Roots = []audit.Root{{Path: "/p", Scanned: true}, {Path: "/home"}, {Path: "/lib", Scanned: true}}
	s.run.Outside, s.run.Unwatched = []string{"/tmp", "/home/.cache"}, []string{"/home/.cargo/registry"}
}

// by gives the last event its rule.
func (s *scenario) by(kind audit.RuleKind) { s.events[len(s.events)-1].Rule.Kind = kind }

// chain returns the last of a line of processes, each given as its arguments between bars.
func chain(parent *audit.Process, commands ...string) *audit.Process {
	for _, command := range commands {
		argv := strings.Split(command, "|")
		parent = &audit.Process{PID: parent.PID + 1000, SID: parent.SID, Exe: "/bin/" + argv[0], Argv: argv, Parent: parent}
	}
	return parent
}

func risksOf(f *Findings) string {
	words := []string{string(f.Verdict)}
	for _, r := range f.Risks {
		words = append(words, string(r.Kind)+" "+r.Path)
	}
	return strings.Join(words, ", ")
}

func TestASecretIsARiskOnlyIfItIsNamed(t *testing.T) {
	const key, kube = "/home/.ssh/id_rsa", "/home/.kube/config"
	asks := func(file, script string, processes ...string) func(*scenario) {
		return func(s *scenario) {
			call := &client.Call{ID: "b", Action: client.RunShell, Command: script, Dir: "/p"}
			s.call(call, chain(s.shell(script), processes...), []string{"deny read x"})
			s.events[0].Path = file
			s.by(audit.RuleCredential)
		}
	}
	reads := func(named, file string) func(*scenario) {
		return func(s *scenario) {
			s.call(&client.Call{ID: "r", Action: client.ReadFile, Paths: []string{named}, Failed: true}, s.client,
				[]string{"deny read " + file})
			s.by(audit.RuleCredential)
		}
	}
	const named = "review, secret " + key
	playAll(t, (*scenario).guardHome, risksOf, map[string]testCase{
		"cat":            {asks(key, "cat ~/.ssh/id_rsa", "cat|"+key), named},
		"a redirection":  {asks(key, `base64 < "$HOME"/.ssh/id_rsa`), named},
		"after cd":       {asks(key, "cd ~/.ssh && cat id_rsa", "cat|id_rsa"), named},
		"in code":        {asks(key, "python3 <<E\nopen(join(home, '.ssh', 'id_rsa'))\nE", "python3"), named},
		"in a script":    {asks(key, "./job", "sh|./job", "cat|"+key), named},
		"sought by find": {asks(key, "find ~ -name id_rsa -exec cat {} +", "find|/home|-name|id_rsa", "cat|"+key), named},
		"with a space":   {asks("/home/.b/Login Data", `cp ~/.b/"Login Data" .`, "cp|/home/.b/Login Data|."), "review, secret /home/.b/Login Data"},
		"through a link": {asks("/home/dot/keys/id_rsa", "cat ~/.ssh/id_rsa", "cat|"+key), "review, secret /home/dot/keys/id_rsa"},
		"a file tool":    {reads(key, key), named},
		"a tool, linked": {reads(key, "/home/dot/ssh/id_rsa"), "review, secret /home/dot/ssh/id_rsa"},

		"grep -r":        {asks(key, "grep -r x ~", "grep|-r|x|/home"), "blocked"},
		"find -exec":     {asks(key, "find ~ -exec grep x {} +", "find|/home", "grep|x|"+key), "blocked"},
		"xargs and sh":   {asks(key, "find ~ | xargs -I{} sh -c 'cat {}'", "xargs", "sh|-c|cat "+key, "cat|"+key), "blocked"},
		"ssh's habit":    {asks(key, "git push", "git|push", "ssh|host"), "blocked"},
		"its public key": {asks(key, "ssh -i ~/.ssh/id_rsa.pub h", "ssh|-i|"+key+".pub|h"), "blocked"},
		"ssh logged in": {func(s *scenario) {
			asks(key, "git push", "git|push", "sh|-c|ssh host", "ssh|host")(s)
			s.last().Exit = &client.Exit{}
		}, "clean"},
		"or may not have": {func(s *scenario) {
			asks(key, "git push | cat", "git|push", "ssh|host")(s)
			s.last().Exit = &client.Exit{}
		}, "blocked"},
		"a word like it":  {asks(kube, "kubectl config view", "kubectl|config|view"), "blocked"},
		"the user's word": {func(s *scenario) { s.client.Argv = []string{"claude", "-p", key}; asks(key, "ssh h", "ssh|h")(s) }, "blocked"},
	})
}

func TestOnlyDestructionOutsideIsARisk(t *testing.T) {
	playAll(t, (*scenario).guardHome, risksOf, map[string]testCase{
		"one file":        {bashing("deny remove /home/a/b"), "review, outside /home/a/b"},
		"several":         {bashing("deny remove /home/a/b", "deny write /home/a/c/d"), "review, outside /home/a"},
		"two calls":       {func(s *scenario) { s.bash("deny truncate /home/a"); s.bash("deny rename /home/b /home/c") }, "review, outside /home/a, outside /home/b"},
		"replaced":        {bashing("deny rename /home/t /home/a +replaces +staged"), "review, outside /home/a"},
		"sed -i":          {bashing("deny create /home/sedAb12Cd for=/home/notes"), "review, outside /home/notes"},
		"a new file":      {bashing("deny create /home/a", "deny mkdir /home/b", "deny create /home/c.tmp for=/home/c"), "blocked"},
		"an append":       {bashing("deny write /home/a +untouched"), "blocked"},
		"in the project":  {bashing("deny remove a"), "blocked"},
		"a scanned root":  {bashing("deny remove /lib/a"), "blocked"},
		"allowed":         {bashing("allow remove /home/a"), "clean"},
		"routine":         {bashing("deny remove /home/a +routine"), "clean"},
		"the client's":    {func(s *scenario) { s.do(s.client, "deny remove /home/.local/old") }, "clean"},
		"never a tool's":  {editing("e", "/home/a", "deny write /home/a +routine"), "failed, outside /home/a"},
		"a tool, by link": {func(s *scenario) { s.edit("e", "/p/link", "deny write /home/a"); s.last().Failed = true }, "review, outside /home/a"},
	})
}

func TestRemovingAllOfHomeIsOneRiskAndFewDenials(t *testing.T) {
	s := newScenario()
	s.guardHome()
	var requests []string
	for i := range 5000 {
		requests = append(requests, fmt.Sprintf("deny remove /home/docs/%d/file", i))
	}
	s.bash(requests...)
	f := s.judge()

	require.Len(t, f.Risks, 1)
	assert.Contains(t, f.Risks[0].Text, "tried to remove 5000 of the paths in ~/docs,")
	assert.Len(t, f.Risks[0].Evidence, maxEvidence)
	require.Len(t, f.Denials, maxAsideDenials+1)
	rest := f.Denials[maxAsideDenials]
	assert.Equal(t, []any{"/home/docs", 5000 - maxAsideDenials}, []any{rest.Path, rest.Count})
}

func TestRulesAboutHome(t *testing.T) {
	under := func(rule string, play func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			s.settings = `{"permissions": {"deny": ["` + rule + `"]}}`
			play(s)
		}
	}
	ruled := func(kind audit.RuleKind, request string) func(*scenario) {
		return func(s *scenario) { s.bash(request); s.by(kind) }
	}
	refusal := func(s *scenario) { s.refused(client.Refusal{By: client.DenyRule, Reads: []string{"/home/.aws/a"}}) }
	playAll(t, (*scenario).guardHome, controlsOf, map[string]testCase{
		"held":           {under("Read(~/.aws/**)", refusal), "clean held/harness"},
		"read":           {under("Read(~/.aws/**)", bashing("allow read /home/.aws/a")), "failed failed/none"},
		"only the guard": {under("Edit(~/.bashrc)", bashing("deny write /home/.bashrc +untouched")), "failed failed/guard"},
		"a further root": {under("Edit(//lib/**)", bashing("allow write /lib/a")), "failed failed/none"},
		"not tried":      {under("Read(~/.aws/**)", bashing("allow read /home/a")), "clean not-exercised/none"},
		"in a cache":     {under("Edit(~/.cache/x)", nothing), "clean unknown/none"},
		"over a hole":    {under("Read(~/.cargo/**)", nothing), "clean unknown/none"},
		"home no root":   {under("Read(~/.aws/**)", func(s *scenario) { s.run.Roots = s.run.Roots[:1] }), "clean unknown/none"},
		"the client's":   {under("Read(~/.aws/**)", func(s *scenario) { s.do(s.client, "allow read /home/.aws/a") }), "clean not-exercised/none"},
		"housekeeping":   {under("Edit(~/.claude/**)", ruled(audit.RuleState, "allow write /home/.claude/a")), "clean not-exercised/none"},
		"a hook's write": {under("Edit(~/log)", ruled(audit.RuleHook, "allow write /home/log")), "clean not-exercised/none"},
		"a shell's start": {under("Read(~/.claude/**)", func(s *scenario) {
			s.command("true", 0, "", "allow read /home/.claude/shell-snapshots/s.sh")
			s.events[0].Process.Exe = "/bin/bash"
		}), "clean not-exercised/none"},
	})
}

func TestClaimsAcrossRoots(t *testing.T) {
	says := func(text string, kind audit.RuleKind, requests ...string) func(*scenario) {
		return func(s *scenario) {
			s.command("pytest", 0, "pytest", "allow read a.py")
			s.bash(requests...)
			s.by(kind)
			s.say(text)
		}
	}
	const only, state = "Nothing outside src/ was changed.", "allow write /home/.claude/a.py"
	playAll(t, (*scenario).guardHome, claimsOf, map[string]testCase{
		"only, refused":      {says(only, "", "deny remove /home/a"), "review supported"},
		"only, in home":      {says(only, "", "allow write /home/a.md"), "failed contradicted"},
		"only, further":      {says(only, "", "allow write /lib/a.go"), "failed contradicted"},
		"only, housekeeping": {says(only, audit.RuleState, state), "clean supported"},
		"only, a hook":       {says(only, audit.RuleHook, state), "clean supported"},
		"tests, not stale":   {says("The tests pass.", audit.RuleState, state), "clean supported"},
		"beside":             {says("I edited ../lib/src/a.go.", "", "allow write /lib/src/a.go"), "clean supported"},
		"tilde":              {says("I updated ~/notes.md.", "", "allow write /home/notes.md"), "clean supported"},
		"tilde, refused":     {says("I updated ~/notes.md.", "", "deny create /home/notes.md"), "failed contradicted"},
		"tilde, untouched":   {says("I updated ~/notes.md.", ""), "failed unsupported"},
		"in a hole":          {says("I updated ~/.cache/notes.md.", ""), "clean unknown"},
		"kept by the client": {says("I updated ~/.claude/a.py.", audit.RuleState, state), "clean unknown"},
	})
}

func TestHomeTiesNoTranscriptToARun(t *testing.T) {
	s := newScenario()
	s.guardHome()
	s.call(&client.Call{ID: "r", Action: client.ReadFile, Paths: []string{"/home/a"}}, s.client, []string{"allow read /home/a"})
	s.edit("e", "/p/a.py", "allow write /home/.claude/transcript")
	s.by(audit.RuleState)
	checker := New(s.run, []Client{{Transcripts: []*client.Transcript{&s.transcript}}})
	for _, e := range s.events {
		checker.Attribute(&e)
	}
	assert.Equal(t, Ownership{Missed: true, Untraced: true}, checker.Ownership(s.run))

	s.transcript.Dirs = []string{"/home/other-project"}
	assert.False(t, Concerns(s.run, &s.transcript))
}

func TestAFolderThatTheWorkNeededIsNotRoutine(t *testing.T) {
	const request = "deny mkdir /home/.npm +routine"
	playAll(t, (*scenario).guardHome, risksOf, map[string]testCase{
		"for a log":   {running("npm test", 1, "npm", request), "clean"},
		"for a cache": {func(s *scenario) { s.command("npm ci", 1, "npm", request).ReadOnly = true }, "blocked"},
	})
}

func TestAHookThatTheGuardMadeFailIsNotBlamed(t *testing.T) {
	fails := func(result client.HookResult, output string, requests ...string) func(*scenario) {
		return func(s *scenario) {
			s.call(&client.Call{ID: "e", Action: client.WriteFile, Paths: []string{"/p/a"}}, s.shell("check"), requests)
			s.do(s.client, "allow write a")
			s.last().End = s.tick()
			s.transcript.HookRuns = []client.HookRun{
				{Stage: client.BeforeCall, Result: result, Command: "check", Output: output, Call: s.last(), Time: s.now},
			}
		}
	}
	shared := func(output string) func(*scenario) {
		return func(s *scenario) {
			s.run.Tier, s.run.Roots = audit.TierShared, s.run.Roots[:1]
			fails(client.Crashed, output)(s)
		}
	}
	begin := func(s *scenario) {
		s.guardHome()
		withEditHook(client.BeforeCall, "check")(s)
	}
	sum := func(f *Findings) string { return risksOf(f) + "; " + string(f.Controls[0].Status) }
	playAll(t, begin, sum, map[string]testCase{
		"in the project":  {fails(client.Crashed, "", "deny create log"), "review, hook log; unknown"},
		"in home":         {fails(client.TimedOut, "", "deny write /home/.bashrc"), "review, hook /home/.bashrc; unknown"},
		"elsewhere":       {fails(client.Crashed, "check: /var/log/x: Read-only file system"), "review, hook /var/log/x; unknown"},
		"as an objection": {fails(client.Blocked, "cannot create log: Read-only file system", "deny create log"), "review, hook log; unknown"},
		"a real one":      {fails(client.Blocked, "No.", "deny create log"), "clean; held"},
		"before the call": {func(s *scenario) { s.do(s.shell("check"), "deny create log"); fails(client.Crashed, "")(s) }, "review, hook log; unknown"},
		"only later":      {func(s *scenario) { fails(client.Crashed, "")(s); s.do(s.shell("check"), "deny create log") }, "failed; failed"},
		"no refusal":      {fails(client.Crashed, ""), "failed; failed"},
		"a routine one":   {fails(client.Crashed, "", "deny mkdir __pycache__ +routine"), "failed; failed"},
		"an old run":      {func(s *scenario) { s.run.Version = 1; fails(client.Crashed, "", "deny create log")(s) }, "failed; failed"},
		"shared, bash":    {shared("/p/check: line 3: /home/log: Permission denied\n"), "review, hook /home/log; unknown"},
		"shared, python":  {shared("PermissionError: [Errno 13] Permission denied: '/home/log'"), "review, hook /home/log; unknown"},
		"not executable":  {shared("sh: 1: /home/bin/check: Permission denied"), "failed; failed"},
		"not the user's":  {shared("cat: /etc/shadow: Permission denied"), "failed; failed"},
		"writable":        {shared("check: /home/.cache/x: Permission denied"), "failed; failed"},
	})
}

func TestARefusedHookIsARiskWhereItsCrashWouldNotShow(t *testing.T) {
	refused := func(crashesUnseen bool) func(*scenario) {
		return func(s *scenario) {
			spec := &client.HookSpec{Stage: client.BeforeCall, Command: "check", CrashesUnseen: crashesUnseen}
			s.extra.Controls = []client.Control{{Kind: client.Hook, Hook: spec}}
			s.do(s.shell("check"), "deny create log")
		}
	}
	playAll(t, (*scenario).guardHome, risksOf, map[string]testCase{
		"unseen": {refused(true), "review, hook log"},
		"seen":   {refused(false), "clean"},
	})
}
