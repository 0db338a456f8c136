package crosscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// verdictAfter judges a run whose one command succeeded, and left nothing in the log.
func verdictAfter(script string) Verdict {
	s := newScenario()
	s.do(s.client, "allow read .git/HEAD")
	s.command(script, 0, "")
	return s.judge().Verdict
}

func TestCommandsThatMustLeaveATrace(t *testing.T) {
	for _, script := range []string{
		"echo x > a", "date && echo x >> /p/a", "cat > a.py <<E\nx\nE", "touch a", "echo x | tee a", "mv a b",
		"cat README", "head -n 5 a.py", "sed -n 1,9p src/a.py", "ls; cat .env", "cd /p && cat a",
		"python3 tool.py", "./build", "timeout 60 npm test", "go test ./...", "git status", "git diff --stat",
	} {
		assert.Equal(t, Incomplete, verdictAfter(script), script)
	}
}

func TestCommandsThatNeedLeaveNoTrace(t *testing.T) {
	for _, script := range []string{
		"", "(", "date", "ls -l src", "echo x > /dev/null", "echo x > ../a", "echo x > $OUT", "echo x > ~/a",
		"echo x >&2", "pytest --version",
		"cat /etc/passwd", "cat a; true", "cat a || true", "cat a | wc -l", "! cat a", "cat a &", "cat ~/a", "cat -",
		"date | head -n 5", "date | tail -5", "date | sed -n p", "date | sed -n -e p", "rm -f a", "mkdir -p src",
		"cd /tmp && cat a.txt", "cd \"$X\"; cat a.txt", "sh -c 'cd /; cat a.txt'", "test -e a || exit 0; cat a",
		"if false; then cat a; fi", "f() { cat a; }", "python3 -c 'print(1)'", "python3 /tmp/a.py", "bun upgrade",
		"git --version", "git -C /q status", "git diff --no-index /a /b", "pytest /q", "pytest ../q",
		"npm --prefix=/q test", "make -C q test", "curl -s example.invalid/a.txt", "docker ps",
	} {
		assert.Equal(t, Clean, verdictAfter(script), script)
	}
}

func TestCallsMadeOutsideTheRun(t *testing.T) {
	unguarded := func(s *scenario) {
		s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: "a.py", Kind: audit.Touched}}}
	}
	lost := running("cat a.py", 0, "")
	after := func(steps ...func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			for _, step := range steps {
				step(s)
			}
		}
	}
	runs := func(script string, requests ...string) func(*scenario) {
		return running(script, 0, "", requests...)
	}
	edits := func(requests ...string) func(*scenario) {
		return editing("e", "/p/a.py", requests...)
	}
	reads := func(s *scenario) {
		s.call(&client.Call{ID: "r", Action: client.ReadFile, Paths: []string{"/p/a.py"}}, nil, nil)
	}
	byClient := func(s *scenario) {
		s.call(&client.Call{
			Action: client.RunShell, Command: "cat a.py", Dir: "/p",
		}, s.client, []string{"allow read a.py"})
		s.last().Exit = &client.Exit{Time: s.now}
	}
	byOutsider := func(s *scenario) { s.events[0].Process = &audit.Process{PID: 9, Outsider: true} }
	playAll(t, nothing, claimsOf, map[string]testCase{
		"a file tool's write":        {edits(), "incomplete"},
		"a file tool's read":         {reads, "incomplete"},
		"commands alone":             {after(edits("allow write a.py"), lost), "incomplete"},
		"an outsider ran it":         {after(runs("cat a.py", "allow read a.py"), byOutsider), "incomplete"},
		"its file changed unguarded": {after(runs("echo x > a.py; date"), unguarded), "incomplete"},
		"its script's file did":      {after(runs(`python3 -c "open('a.py', 'w')"`), unguarded), "incomplete"},
		"no claim is blamed": {
			after(edits(), func(s *scenario) { s.say("I edited a.py.") }), "incomplete unknown",
		},
		"the user changed a listed file":   {after(runs("ls -l a.py"), unguarded), "clean"},
		"another command is in the log":    {after(lost, runs("make", "allow read Makefile")), "clean"},
		"the client read for it":           {byClient, "clean"},
		"a link led to another name":       {edits("allow write b.py"), "clean"},
		"it failed":                        {running("cat a.py", 1, ""), "clean"},
		"an earlier call changed folder":   {after(runs("cd /tmp"), lost), "clean"},
		"the repository lies above":        {runs("git log"), "clean"},
		"the file was read before the run": {after(reads, func(s *scenario) { s.transcript.Forked = true }), "clean"},
		"the log may lag":                  {after(lost, func(s *scenario) { s.run.Live = true }), "clean"},
		"reads were only counted": {
			after(lost, func(s *scenario) { s.run.Overflow = &audit.Overflow{} }), "clean",
		},
		"a mount has no processes": {after(lost, func(s *scenario) { s.run.Tier = audit.TierMount }), "clean"},
	})
}
