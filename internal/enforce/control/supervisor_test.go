package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/policy"
)

// A fakeRun has a real log and real rules, but no mount, and only notes the commands that it is to run.
type fakeRun struct {
	*Supervisor
	t         *testing.T
	authority *policy.Authority

	mu      sync.Mutex
	digest  uint64
	ran     []string
	failing bool
	edited  []audit.Unguarded
}

func newFakeRun(t *testing.T, goal policy.Goal) *fakeRun { return newFakeRunAt(t, goal, false) }

func newFakeRunAt(t *testing.T, goal policy.Goal, isTerminal bool) *fakeRun {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	rules, err := policy.Load(t.TempDir(), policy.Options{Allow: []string{"src"}, Goal: goal})
	require.NoError(t, err)
	log, err := audit.Create("", audit.Header{
		Dir: rules.Dir(), Rules: rules.Rules(), Requirements: goal.Require, Terminal: isTerminal,
	})
	require.NoError(t, err)
	r := &fakeRun{t: t, authority: policy.NewAuthority(rules, log)}
	r.Supervisor = New(Config{
		Goal: rules.Goal(), TimeLimit: time.Minute, GateCommand: "roguard gate",
		IsGenerated: func(name string) bool { return strings.HasPrefix(name, "build/") },
	})
	r.Start(r, log, r.exec)
	t.Cleanup(func() {
		r.Close()
		_ = log.Close()
	})
	return r
}

func (r *fakeRun) Authority() *policy.Authority { return r.authority }
func (r *fakeRun) Unstage()                     {}
func (r *fakeRun) Scan() (audit.Scan, error)    { return audit.Scan{Unguarded: r.edited}, nil }

func (r *fakeRun) Digest() (uint64, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.digest, true
}

func (r *fakeRun) exec(_ context.Context, job sandbox.Job) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(job.Args) > 0 {
		r.ran = append(r.ran, job.Args[0])
	} else {
		r.ran = append(r.ran, job.Script)
	}
	if !r.failing {
		return 0, nil
	}
	_, _ = fmt.Fprintln(job.Output, "\x1b[31mwrong\x1b[0m with API_TOKEN=made-up-value")
	return 1, nil
}

func (r *fakeRun) ask(q Question) (answer Answer) {
	question := taggedQuestion{q, 1}.String()
	data, err := r.Answer(nil, question)
	for errors.Is(err, syscall.EAGAIN) {
		data, err = r.Answer(nil, question)
	}
	require.NoError(r.t, err)
	require.NoError(r.t, json.Unmarshal(data, &answer))
	return answer
}

func write(name string, by *audit.Process) audit.Event {
	return audit.Event{Op: audit.OpWrite, Path: name, Change: true, Decision: audit.Allow, Process: by}
}

func TestPassIsReusedUntilTheTreeChanges(t *testing.T) {
	r := newFakeRun(t, policy.Goal{Require: []string{"make test"}})
	for _, step := range []struct {
		change func()
		runs   int
	}{
		{func() {}, 1},
		{func() {}, 1},
		{func() { r.Notice(write("src/a", nil)) }, 2},
		{func() { r.digest++ }, 3},
		{func() { r.Notice(audit.Event{Path: ".git/index", Change: true, Routine: true}) }, 3},
	} {
		step.change()
		assert.Zero(t, r.ask(Question{Topic: Gate}).Status)
		assert.Len(t, r.ran, step.runs)
	}
	assert.True(t, r.Finish(t.Context()))
	assert.Len(t, r.ran, 3)
}

func TestAgentIsSentBackUntilItsTurnsAreUsedUp(t *testing.T) {
	r := newFakeRun(t, policy.Goal{Require: []string{"make test"}, MaxTurns: 2})
	r.failing = true
	objection := r.ask(Question{Topic: Stop}).Objection
	assert.Contains(t, objection, "wrong with API_TOKEN=***")
	assert.Contains(t, objection, "turn 1 of 2")

	last := r.ask(Question{Topic: Stop})
	assert.Empty(t, last.Objection)
	assert.Contains(t, last.UserMessage, "let go after 2 turns")
	assert.Equal(t, 1, r.ask(Question{Topic: Gate}).Status)
	assert.False(t, r.Finish(t.Context()))
	assert.Len(t, r.ran, 4, "a failure is never reused")
}

func TestEachCallHearsOfItsOwnRefusalsOnce(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	for _, call := range []string{"one", "two"} {
		e := write(call+".txt", &audit.Process{Exe: "/bin/tee", Parent: &audit.Process{Call: call}})
		e.Decision = audit.Deny
		r.Notice(e)
	}
	afterOne := Question{Topic: AfterCall, Call: HashOf("one")}
	note := r.ask(afterOne).Note
	assert.Contains(t, note, "one.txt")
	assert.NotContains(t, note, "two.txt")
	assert.Empty(t, r.ask(afterOne).Note)
	assert.Contains(t, r.ask(Question{Topic: AfterCall, Call: HashOf("two")}).Note, "two.txt")
}

func TestAfterEditGetsTheFilesThatAreLeft(t *testing.T) {
	r := newFakeRun(t, policy.Goal{AfterEdit: []string{"lint {}"}})
	for _, name := range []string{"-rf", "build/out", "gone", "old/moved"} {
		r.Notice(write(name, nil))
	}
	r.Notice(write("theirs", &audit.Process{Outsider: true}))
	r.Notice(audit.Event{Op: audit.OpRemove, Path: "gone", Change: true})
	r.Notice(audit.Event{Op: audit.OpRename, Path: "old", To: "new", Folder: true, Change: true})
	assert.Empty(t, r.ask(Question{Topic: AfterCall}).Objection)
	assert.Equal(t, []string{"./-rf", "new/moved"}, r.ran)
}

func TestBriefingHasTheRulesThatAreInForceNow(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	assert.NotContains(t, r.ask(Question{Topic: Start}).Note, "docs")
	require.NoError(t, r.authority.Add(policy.Rule{Kind: policy.Allow, Pattern: "docs"}))
	assert.Contains(t, r.ask(Question{Topic: Start}).Note, "docs")
}

func TestOnlyWellFormedQuestionsOfALiveRunAreAnswered(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	for _, question := range []string{"", "1 grant 0 0 1", "2 gate 0 0 1", "1 gate 0 0 1 more", "1 gate 00 0 1"} {
		_, err := r.Answer(nil, question)
		require.ErrorIs(t, err, syscall.EINVAL, question)
	}
	answer, err := AskOutside(t.Context(), r.log.Folder())
	require.NoError(t, err)
	assert.Contains(t, answer.Note, "gate: ")

	r.Close()
	_, err = r.Answer(nil, "1 gate 0 0 1")
	require.ErrorIs(t, err, syscall.ESHUTDOWN)
}

func TestAgentMayStopIfOnlyTheUserCanHaveBrokenARequirement(t *testing.T) {
	steps := map[rune]func(r *fakeRun){
		'g': func(r *fakeRun) { r.ask(Question{Topic: Gate}) },
		'!': func(r *fakeRun) { r.failing = true },
		'a': func(r *fakeRun) { r.Notice(write("src/a", nil)) },
		'c': func(r *fakeRun) { r.Notice(write("build/a", &audit.Process{Call: r.callPrefix + "1"})) },
		'w': func(r *fakeRun) { r.digest++ },
		'u': func(r *fakeRun) {
			r.digest++
			r.edited = []audit.Unguarded{{Path: "src/mine", Kind: audit.Modified}}
		},
	}
	for _, c := range []struct {
		what, steps         string
		isTerminal, mayStop bool
	}{
		{"the user's edit follows a pass", "agu!", true, true},
		{"it has failed once already", "agu!g", true, true},
		{"nobody is there", "agu!", false, false},
		{"it never passed", "!gu", true, false},
		{"the agent went on", "gu!ga", true, false},
		{"both edited", "gau!", true, false},
		{"it passed with the user's edit", "gugc!", true, false},
		{"a write that was not counted", "gw!", true, false},
	} {
		r := newFakeRunAt(t, policy.Goal{Require: []string{"make test"}}, c.isTerminal)
		for _, step := range c.steps {
			steps[step](r)
		}
		answer := r.ask(Question{Topic: Stop})
		assert.Equal(t, c.mayStop, answer.Objection == "", c.what)
		assert.Equal(t, c.mayStop, strings.Contains(answer.UserMessage, "edited from outside"), c.what)
		isNamed := strings.Contains(r.ask(Question{Topic: Gate}).Note, "leave it as it is: src/mine")
		assert.Equal(t, c.isTerminal && r.edited != nil, isNamed, c.what)
		assert.False(t, r.Finish(t.Context()), c.what)
	}
}

func TestAUsersEditMayLieBeneathAFolderThatTheFirstScanCameTooLateFor(t *testing.T) {
	r := newFakeRunAt(t, policy.Goal{}, true)
	r.edited = []audit.Unguarded{{Path: "src/a", Kind: audit.Unknown}, {Path: "src/b", Kind: audit.Metadata}}
	for name, want := range map[string]bool{"src/a/x_test.go": true, "src/b": true, "src/b/x_test.go": false} {
		assert.Equal(t, want, r.usersEdits().MayHaveChanged(name), name)
	}
}
