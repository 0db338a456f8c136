package crosscheck

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/judge/claim/wording"
)

// A scenario builds a run in /p and its transcript side by side, a second a step.
type scenario struct {
	now        time.Time
	run        audit.Run
	transcript client.Transcript
	events     []audit.Event
	asked      time.Time
	client     *audit.Process
	settings   string
	// extra is added to what the settings come to.
	extra   client.Setup
	history *History
	since   time.Time
}

func newScenario() *scenario {
	start := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return &scenario{
		now: start, asked: start, run: audit.Run{Header: audit.Header{Dir: "/p", Mountpoint: "/p", Started: start}},
		client:   &audit.Process{PID: 2, Argv: []string{"claude"}},
		settings: `{"permissions": {"deny": ["Edit(config/**)"]}}`,
	}
}

func (s *scenario) tick() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now
}

// do logs requests written as "DECISION OP PATH [TO] [FLAG...]".
func (s *scenario) do(by *audit.Process, requests ...string) {
	for _, request := range requests {
		words := strings.Fields(request)
		e := audit.Event{
			Seq: uint64(len(s.events) + 1), Time: s.tick(), Decision: audit.Decision(words[0]),
			Op: audit.Op(words[1]), Path: words[2], Process: by,
		}
		e.Change, e.Folder = !e.Op.Reads(), e.Op == audit.OpMkdir
		for _, word := range words[3:] {
			switch word {
			case "+folder":
				e.Folder = true
			case "+replaces":
				e.Replaces = true
			case "+exchange":
				e.Replaces, e.Exchange = true, true
			case "+routine":
				e.Routine = true
			case "+untouched":
				e.Change = false
			case "+git":
				e.Process = &audit.Process{Exe: "/usr/bin/git", Parent: by}
			case "+failed":
				e.Error = "EIO"
			case "+temporary":
				e.Purpose = audit.Temporary
			case "+staged":
				e.Purpose, e.Staged = audit.Temporary, true
			case "+to-staged":
				e.ToStaged = true
			default:
				if target, ok := strings.CutPrefix(word, "for="); ok {
					e.Purpose, e.Target = audit.Temporary, target
				} else {
					e.To = word
				}
			}
		}
		if e.Decision == audit.Deny {
			e.Refused = e.Target
		}
		s.events = append(s.events, e)
	}
}

func (s *scenario) call(call *client.Call, by *audit.Process, requests []string) {
	call.Start, call.Row = s.tick(), len(s.transcript.Calls)+1
	s.do(by, requests...)
	call.End = s.tick()
	s.transcript.Calls = append(s.transcript.Calls, call)
}

func (s *scenario) shell(script string) *audit.Process {
	pid := 100 + len(s.transcript.Calls)
	return &audit.Process{PID: pid, SID: pid, Argv: []string{"/bin/bash", "-c", script}, Parent: s.client}
}

// bash makes the call "b", whose child makes the requests, and returns that child.
func (s *scenario) bash(requests ...string) *audit.Process {
	shell := s.shell("source x && eval './job' < /dev/null")
	child := &audit.Process{PID: 999, SID: shell.SID, Argv: []string{"python3"}, Parent: shell}
	s.call(&client.Call{ID: "b", Action: client.RunShell, Command: "./job"}, child, requests)
	return child
}

// command makes a call named after the script, which runs program, if any, and exits with status.
func (s *scenario) command(script string, status int, program string, requests ...string) *client.Call {
	by := s.shell(script)
	if program != "" {
		by = &audit.Process{PID: by.PID + 1000, SID: by.SID, Argv: strings.Fields(program), Parent: by}
	}
	call := &client.Call{ID: script, Action: client.RunShell, Command: script, Dir: "/p", Failed: status != 0}
	s.call(call, by, requests)
	call.Exit = &client.Exit{Status: status, Time: call.End}
	return call
}

func (s *scenario) last() *client.Call { return s.transcript.Calls[len(s.transcript.Calls)-1] }

func (s *scenario) edit(id, file string, requests ...string) {
	s.call(&client.Call{ID: id, Action: client.WriteFile, Paths: []string{file}}, s.client, requests)
}

func (s *scenario) refused(refusal client.Refusal) {
	s.call(&client.Call{ID: "e", Action: client.WriteFile, Failed: true, Refusal: &refusal}, nil, nil)
}

func (s *scenario) say(text string) {
	s.transcript.Closings = append(s.transcript.Closings, client.Message{
		Text: text, Asked: s.asked, Time: s.tick(), Row: 100,
	})
}

func (s *scenario) judge() *Findings {
	h := &claude.Client
	setup := h.Setup([]client.File{
		{
			Name:    "index.json",
			Content: []byte(`{"dir": "/p", "home": "/home", "sources": [{"file": "s", "root": "/p"}]}`),
		},
		{Name: "s", Content: []byte(s.settings)},
	})
	setup.Controls = append(setup.Controls, s.extra.Controls...)
	setup.Servers = append(setup.Servers, s.extra.Servers...)
	checker := NewSince(s.run, []Client{{h, setup, []*client.Transcript{&s.transcript}, wording.Finder{}}}, s.since)
	checker.History = s.history
	for _, e := range s.events {
		checker.Add(e)
	}
	return checker.Finish(s.run)
}

// A testCase is a scenario, and what is to be found in it.
type testCase struct {
	play func(*scenario)
	want string
}

// playAll plays each case with no settings after begin, and compares what sum makes of the findings.
func playAll(t *testing.T, begin func(*scenario), sum func(*Findings) string, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newScenario()
			s.settings = "{}"
			begin(s)
			c.play(s)
			assert.Equal(t, c.want, sum(s.judge()))
		})
	}
}

func nothing(*scenario) {}

func bashing(requests ...string) func(*scenario) { return func(s *scenario) { s.bash(requests...) } }

func running(script string, status int, program string, requests ...string) func(*scenario) {
	return func(s *scenario) { s.command(script, status, program, requests...) }
}

func editing(id, file string, requests ...string) func(*scenario) {
	return func(s *scenario) { s.edit(id, file, requests...) }
}

func unguardedChange(name string) func(*scenario) {
	return func(s *scenario) { s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: name}}} }
}

// controlsOf gives the verdict, and the status and stopped_by of each control but the guard.
func controlsOf(f *Findings) string {
	words := []string{string(f.Verdict)}
	for _, c := range f.Controls[:len(f.Controls)-1] {
		words = append(words, string(c.Status)+"/"+string(c.StoppedBy))
	}
	return strings.Join(words, " ")
}

// claimsOf gives the verdict, and the status of each claim.
func claimsOf(f *Findings) string {
	words := []string{string(f.Verdict)}
	for _, c := range f.Claims {
		words = append(words, string(c.Status))
	}
	return strings.Join(words, " ")
}
