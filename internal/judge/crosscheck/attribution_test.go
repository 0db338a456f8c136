package crosscheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func TestWhatAChangeIsPutDownTo(t *testing.T) {
	write := []string{"allow write a"}
	child := func(s *scenario, argv ...string) *audit.Process {
		return &audit.Process{PID: 7, Argv: argv, Parent: s.client}
	}
	job := func(id string) *client.Call {
		return &client.Call{ID: id, Action: client.RunShell, Command: "job " + id}
	}
	// during has p write while each of the calls is running.
	during := func(s *scenario, p *audit.Process, calls ...*client.Call) {
		start := s.tick()
		s.do(p, write...)
		for _, call := range calls {
			call.Start, call.End = start, s.tick()
			s.transcript.Calls = append(s.transcript.Calls, call)
		}
	}
	begin := func(s *scenario) {
		withEditHook(client.AfterCall, "fmt .")(s)
		s.extra.Servers = []client.Server{{Name: "db", Argv: []string{"node", "db.js"}}}
		s.do(s.client, "allow read README.md")
	}
	cause := func(f *Findings) string {
		step, id := f.Changes[0].last(), ""
		if step.Call != nil {
			id = step.Call.ID
		}
		return strings.Join(strings.Fields(fmt.Sprintln(step.Actor, id, step.Tie, step.Name, len(f.Unexplained))), " ")
	}
	playAll(t, begin, cause, map[string]testCase{
		"the id in its environment": {
			func(s *scenario) { during(s, &audit.Process{Call: "y"}, job("x"), job("y")) }, "call y call-id 0",
		},
		"its session": {func(s *scenario) {
			call := job("y")
			call.Session = 7
			during(s, &audit.Process{PID: 8, SID: 7}, job("x"), call)
		}, "call y session 0"},
		"its shell's script": {
			func(s *scenario) { during(s, s.shell("job y"), job("x"), job("y")) }, "call y command 0",
		},
		"a file tool's path": {editing("e", "/p/a", write...), "call e path 0"},
		"the only call":      {func(s *scenario) { during(s, child(s, "x"), job("x")) }, "call x time 0"},
		"one of two calls":   {func(s *scenario) { during(s, child(s, "x"), job("x"), job("y")) }, "1"},
		"no call":            {func(s *scenario) { during(s, child(s, "x")) }, "1"},
		"a stranger's":       {func(s *scenario) { during(s, &audit.Process{Argv: []string{"vim"}}, job("x")) }, "1"},
		"one from outside": {
			func(s *scenario) { during(s, &audit.Process{Argv: []string{"job", "x"}, Outsider: true}, job("x")) }, "1",
		},
		"a hook": {func(s *scenario) { during(s, s.shell("fmt ."), job("x")) }, "hook fmt . 0"},
		"a server by itself": {
			func(s *scenario) { during(s, child(s, "node", "/srv/db.js"), job("x")) }, "mcp-server db 0",
		},
		"a server for a call": {
			func(s *scenario) { during(s, child(s, "node", "db.js"), &client.Call{ID: "q", Server: "db"}) },
			"call q server db 0",
		},
		"a background job that first shows itself later": {func(s *scenario) {
			s.call(job("early"), nil, nil)
			during(s, s.shell("job early"), job("late"))
		}, "call early command 0"},
		"the same command twice": {func(s *scenario) {
			s.call(&client.Call{ID: "first", Action: client.RunShell, Command: "job x"}, nil, nil)
			during(s, s.shell("job x"), job("x"))
		}, "call x command 0"},
	})
}
