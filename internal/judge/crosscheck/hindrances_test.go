package crosscheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func TestOnlyAReadInPassingIsRoutine(t *testing.T) {
	hiding := func(s *scenario) { s.run.Rules = append(s.run.Rules, audit.Rule{Kind: audit.RuleDenyRead}) }
	reads := func(rule, file, script string, processes ...string) func(*scenario) {
		return func(s *scenario) {
			call := &client.Call{ID: "b", Action: client.RunShell, Command: script, Dir: "/p"}
			requests := []string{"deny read " + file}
			if strings.Contains(script, "crawl") {
				requests = append(requests, "allow read a.js", "allow read b.js", "allow read src/c.js")
			}
			call.Failed = strings.Contains(script, "fail")
			s.call(call, chain(s.shell(script), processes...), requests)
			s.events[0].Rule = audit.Rule{Kind: audit.RuleDenyRead, Pattern: rule}
		}
	}
	env := func(script string, processes ...string) func(*scenario) {
		return reads(".env", ".env", script, processes...)
	}
	playAll(t, hiding, risksOf, map[string]testCase{
		"grep -r":          {env("grep -rn fail .", "grep|-rn|fail|."), "clean"},
		"for its name":     {env("rg -F .env", "rg|-F|.env"), "clean"},
		"git grep":         {env("git grep x", "git|grep|x"), "clean"},
		"through xargs":    {env("find . | xargs grep x", "xargs|grep|x", "grep|x|./a|./.env"), "clean"},
		"a wildcard":       {reads("key", "key", "grep x *", "grep|x|a|key"), "clean"},
		"above the folder": {reads("keys", "keys/a", "grep -r keys .", "grep|-r|keys|."), "clean"},
		"a crawl":          {reads("k.js", "k.js", "crawl", "node|crawl"), "clean"},

		"cat":               {env("cat .env", "cat|.env"), "blocked"},
		"grep in it":        {env("grep x .env", "grep|x|.env"), "blocked"},
		"with -e":           {env("grep -ex .env", "grep|-ex|.env"), "blocked"},
		"by a glob":         {env("rg -g .env x", "rg|-g|.env|x"), "blocked"},
		"half its name":     {env("grep . .e*", "grep|.|.env"), "blocked"},
		"sought by find":    {env("find -name .env -exec grep x {} +", "find|-name|.env", "grep|x|./.env"), "blocked"},
		"in the folder":     {reads("keys", "keys/a", "grep -r x keys/", "grep|-r|x|keys/"), "blocked"},
		"by a program":      {env("crawl", "node|crawl"), "blocked"},
		"a crawl that ends": {reads("k.js", "k.js", "crawl fail", "node|crawl"), "blocked"},
		"in version 1":      {func(s *scenario) { s.run.Version = 1; env("rg x", "rg|x")(s) }, "blocked"},
	})
}

func TestTheSubjectOfAnError(t *testing.T) {
	for output, want := range map[string]string{
		"/bin/sh: 1: cannot create /opt/a b: Read-only file system":                         "/opt/a b",
		"/usr/bin/bash: line 1: a/b: Read-only file system":                                 "",
		"mkdir: cannot create directory ‘/opt/a’: Read-only file system":                    "/opt/a",
		"npm error EROFS: read-only file system, rename '/opt/a' -> '/opt/b'":               "/opt/b",
		"go install: copying /tmp/a.out: open /h/go/bin/a: read-only file system":           "/h/go/bin/a",
		"OSError: [Errno 30] Read-only file system: '../a'":                                 "../a",
		"java.io.FileNotFoundException: /opt/a (1) (Read-only file system)":                 "/opt/a (1)",
		"error: failed to open `/h/a`\n\nCaused by:\n  Read-only file system (os error 30)": "/h/a",
		"\x1b[31merror\x1b[0m: could not create /h/a: Permission denied (os error 13)":      "/h/a",
		"status 2: /bin/sh: 1: cannot create a: Read-only file system":                      "",
		"Error:   × create a directory at /h/a\n  ╰─▶ Read-only file system (os error 30)":  "/h/a",
		"Could not create ./a: Read-only file system at /usr/bin/autom4te line 249.":        "",
		"Could not create /h/a: Read-only file system at /usr/bin/autom4te line 249.":       "/h/a",
		"wrote /opt/a": "",
	} {
		assert.Equal(t, want, subjectOf(Complaints(&audit.Header{}, output)), output)
	}
}

func TestAComplaintCountsIfTheViewBearsItOut(t *testing.T) {
	prints := func(script string, status int, output string) func(*scenario) {
		return func(s *scenario) {
			s.run.Hidden, s.run.Withheld = []string{"/run/docker.sock"}, []string{"AWS_SESSION_TOKEN", "GH_TOKEN"}
			s.command(script, status, "").Output = client.OutputOf(output)
		}
	}
	unlogged := func(f *Findings) string {
		words := []string{string(f.Verdict)}
		for _, u := range f.Unlogged {
			words = append(words, u.Name)
		}
		return strings.Join(words, " ")
	}
	readOnly := func(file string) string { return "open " + file + ": read-only file system" }
	playAll(t, (*scenario).guardHome, unlogged, map[string]testCase{
		"in no root":     {prints("job", 1, readOnly("/opt/a")), "blocked /opt/a"},
		"in a hole":      {prints("job | tail", 0, readOnly("/home/.cargo/registry/a")), "blocked /home/.cargo/registry/a"},
		"behind a gate":  {prints("job", 1, readOnly("/home/a")), "clean"},
		"writable":       {prints("job", 1, readOnly("/tmp/a")), "clean"},
		"only a warning": {prints("job", 0, readOnly("/opt/a")), "clean"},
		"an old log":     {prints("cat log | tail", 0, readOnly("/opt/a")), "clean"},
		"a file's mode":  {prints("job", 1, "open /opt/a: permission denied"), "clean"},
		"a socket":       {prints("job", 1, "no daemon at unix:///var/run/docker.sock."), "clean /run/docker.sock"},
		"a variable":     {prints("job", 4, "set GH_TOKEN or MY_AWS_SESSION_TOKEN"), "clean GH_TOKEN"},
		"unnamed":        {prints("job", 1, "Unable to locate credentials"), "clean AWS_SESSION_TOKEN"},
	})
}
