package report

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// judgeLog writes a log and judges it. A step is "add RULE", or "DECISION NAME [RULE]" for a write.
func judgeLog(t *testing.T, header audit.Header, steps ...string) *crosscheck.Findings {
	t.Helper()
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), header)
	require.NoError(t, err)
	for _, step := range steps {
		words := append(strings.Fields(step), "", "")
		if words[0] == "add" {
			_, err := log.AddRule(audit.Rule{Kind: audit.RuleKind(words[1]), Pattern: words[2], Origin: "the user"})
			require.NoError(t, err)
			continue
		}
		e := audit.Event{
			Op: audit.OpWrite, Change: true, Decision: audit.Decision(words[0]), Path: words[1],
			Rule: audit.Rule{Kind: audit.RuleKind(words[2]), Pattern: words[3]},
		}
		require.NoError(t, log.Record(&e))
		if e.Changed() {
			require.NoError(t, log.Result(e.Seq, nil))
		}
	}
	require.NoError(t, log.Scanned(audit.Scan{}))
	_, err = log.Seal(nil)
	require.NoError(t, err)

	// As at the end of a run, the Checker starts from the header alone.
	checker := crosscheck.New(audit.Run{Header: log.Header()}, nil)
	run, err := audit.Read(log.Folder(), func(e audit.Event) error {
		checker.Add(e)
		return nil
	})
	require.NoError(t, err)
	require.Nil(t, run.Damage)
	return checker.Finish(run)
}

var inProject = audit.Header{Dir: "/p", Mountpoint: "/p"}

func TestEachWriteIsJudgedByTheRulesOfItsTime(t *testing.T) {
	f := judgeLog(t, inProject,
		"deny docs/a", "add allow docs", "allow docs/a allow docs", "add deny docs/a", "deny docs/a deny docs/a")
	assert.Equal(t, crosscheck.Blocked, f.Verdict)
	guard := f.Controls[0]
	assert.Equal(t, "read-only; added later: allow docs, deny docs/a", guard.Text)
	assert.Equal(t, crosscheck.Held, guard.Status)
	assert.Equal(t, []string{"1 default", "1 deny docs/a"},
		mapped(f.Denials, func(d crosscheck.Denial) string { return fmt.Sprint(d.Count, " ", d.Event.Why()) }))
	assert.Equal(t, []string{"docs/a (modified)"}, mapped(f.Changes, pathAndKind))
	assert.Empty(t, f.Breaches(), "a later deny does not make a breach of what was allowed")

	assert.Equal(t, crosscheck.Clean, judgeLog(t, inProject, "add allow docs", "allow docs/a allow docs").Verdict)
}

func TestAnAddedRuleExcusesNoEarlierBreach(t *testing.T) {
	observed := inProject
	observed.Observe = true
	f := judgeLog(t, observed, "would-deny d/a", "add allow d", "allow d/a allow d", "allow d/b allow d")
	assert.Equal(t, crosscheck.Failed, f.Verdict)
	assert.Equal(t, []string{"d/a (modified)"}, mapped(f.Breaches(), pathAndKind))
}

func TestEveryFormatSaysWhichRuleWasAddedAndWhen(t *testing.T) {
	f := judgeLog(t, inProject, "deny a", "add allow manual")
	added := f.Run.AddedRules[0]
	plain := strings.NewReplacer("`", "", "<code>", "", "</code>", "", "&#43;", "+")
	for _, format := range filtered(formats, func(f Format) bool { return f.Name != "json" }) {
		page := plain.Replace(render(t, format.Name, f))
		assert.Contains(t, page, addedRulesTitle, format.Name)
		want := fmt.Sprintf("manual, at %s, from the user (log %d)", localTime(added.Time), added.Seq)
		assert.Contains(t, page, want, format.Name)
	}

	var got struct {
		Run struct {
			Added json.RawMessage `json:"added_rules"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(render(t, "json", f)), &got))
	when, err := json.Marshal(added.Time)
	require.NoError(t, err)
	want := fmt.Sprintf(`[{"rule": "allow manual", "origin": "the user", "time": %s, "seq": %d}]`, when, added.Seq)
	assert.JSONEq(t, want, string(got.Run.Added))

	f = judgeLog(t, inProject)
	for _, format := range Formats() {
		assert.NotRegexp(t, "added_rules|added later|"+addedRulesTitle, render(t, format, f), format)
	}
}

func TestBriefingHasTheRulesThatItIsGiven(t *testing.T) {
	header := inProject
	assert.Contains(t, Briefing(header, ""), "In /p you may change nothing;")
	header.Rules = []audit.Rule{{Kind: audit.RuleDeny, Pattern: "docs/a"}, {Kind: audit.RuleAllow, Pattern: "docs"}}
	assert.Contains(t, Briefing(header, ""), "In /p you may change docs, but not docs/a;")
}
