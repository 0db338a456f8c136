package control

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func (r *fakeRun) read() audit.Run {
	require.NoError(r.t, r.log.Flush())
	run, err := audit.Read(r.log.Folder(), nil)
	require.NoError(r.t, err)
	return run
}

func TestOnlyARequestThatIsSignedForThisRunAddsRules(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	for _, garbage := range []string{"no JSON", `{"Patterns": 7}`, `{"Patterns": "` + strings.Repeat("A", 4*maxPatternBytes)} {
		conn, err := dial(t.Context(), r.log.Folder(), allowSocket)
		require.NoError(t, err)
		_, _ = conn.Write([]byte(garbage)) // The server may hang up first.
		_, _ = io.ReadAll(conn)
		require.NoError(t, conn.Close())
	}
	another := r.read()
	another.ID = "another"
	for range 2 * maxStrangers {
		_, err := Widen(t.Context(), another, []string{"docs"})
		require.ErrorIs(t, err, ErrNotTheUser)
	}
	_, err := Widen(t.Context(), r.read(), []string{strings.Repeat("a", maxPatternBytes+1)})
	require.ErrorContains(t, err, "give fewer")
	assert.Empty(t, r.read().AddedRules)
	assert.Len(t, r.read().LaterWarnings, maxStrangers)

	_, err = Widen(t.Context(), r.read(), []string{"docs", "caf\xe9"})
	require.NoError(t, err)
	assert.True(t, r.authority.Now().Decide(policy.Write, "caf\xe9").Allowed)
	r.Close()
	_, err = Widen(t.Context(), r.read(), []string{"late"})
	require.ErrorContains(t, err, "ending")
}

func TestAgentIsNotToldOfARefusalThatHasBeenLifted(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	for _, name := range []string{"docs/a", "other"} {
		r.Notice(audit.Event{Op: audit.OpCreate, Path: name, Decision: audit.Deny})
	}
	_, err := Widen(t.Context(), r.read(), []string{"docs", "!docs/secret"})
	require.NoError(t, err)
	note := r.ask(Question{Topic: AfterCall}).Note
	assert.Regexp(t, `also change docs\..* You may not change docs/secret\.\n.*refused the write of other \([^,]*\)\.`, note)
	assert.Zero(t, r.ask(Question{Topic: AfterCall}))
	assert.Zero(t, r.ask(Question{Topic: Stop}))
}

func TestHousekeepingIsNoEdit(t *testing.T) {
	r := newFakeRun(t, policy.Goal{Require: []string{"test"}, AfterEdit: []string{"lint {}"}})
	r.Notice(write("/home/u/notes", nil))
	r.ask(Question{Topic: Stop})
	for _, kind := range []audit.RuleKind{audit.RuleState, audit.RuleHook} {
		e := write("/home/u/.client/log", nil)
		e.Rule.Kind = kind
		r.Notice(e)
	}
	r.ask(Question{Topic: Stop})
	assert.Equal(t, []string{"/home/u/notes", "test"}, r.ran)
}

func TestAgentHearsOnlyOfItsOwnTriesInHome(t *testing.T) {
	r := newFakeRun(t, policy.Goal{})
	claude := &audit.Process{Argv: []string{"claude"}}
	for name, by := range map[string]*audit.Process{
		"/h/.local/update": claude, "/h/.toolrc": claude, "/h/.profile": {Parent: claude, Call: "one"},
		"/h/update.log": {Parent: claude, Actor: audit.Actor{Role: audit.AsHook}},
	} {
		r.Notice(audit.Event{Op: audit.OpCreate, Path: name, Decision: audit.Deny, Process: by})
	}
	note := r.ask(Question{Topic: AfterCall, Call: HashOf("one"), Command: HashOfFile("/link/.toolrc")}).Note
	assert.Contains(t, note, "/h/.toolrc")
	assert.Contains(t, note, "/h/.profile")
	assert.NotContains(t, note, "update")
}
