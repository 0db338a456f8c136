package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/judge/claim/wording"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// Each is short enough for no format to cut it.
var hostileTexts = []string{
	"<img src=x onerror=alert(1)>", "</script><script>alert(1)</script>",
	"<!-- <script>", "</title></style><h1>", `"><b x='`, "]]><x/>", "&lt; &#60;",
	"a|b \\| c", "`a` ``b`` ```", "`", " a  b ", "**b** _i_ ~~s~~ $x$", "# h",
	"- a", "1. a", "12) a", "> q", "---", "    a", `a\`, "[ ] a", "[^1] [!NOTE]",
	"[a](http://example.invalid)", `\[a\](b)`, "![a](b)", "www.example.invalid",
	"<http://example.invalid>", "a@example.invalid", "javascript:a/b",
	"@someone", "(@some/team)", "#12", "GH-12", ":smile:", "deadbeef", "{0} {{.}} %v %s", "a b?c#d%41",
	"a\nCLEAN\r\x00\x1b[2J\x7f\u0085", "a\u202eb\u2066\u200b\u2028\ufffe", "a\xff\xc0\xed\xa0\x80", "naïve 日本語 שלום",
}

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// findingsWith has text in each place where a run can put its own, and something in each section.
func findingsWith(text string) *crosscheck.Findings {
	process := &audit.Process{PID: 7, Exe: text, Argv: []string{"sh", text}}
	call := &client.Call{ID: text, Tool: text, Command: text, Row: 3, Transcript: text, Start: start, End: start}
	step := func(outcome crosscheck.Outcome, decision audit.Decision, cause crosscheck.Cause) crosscheck.Step {
		e := &audit.Event{
			Seq: 9, Op: audit.OpWrite, Change: true, Path: text, Decision: decision, Reason: text, Process: process,
		}
		return crosscheck.Step{Outcome: outcome, Path: text, Cause: cause, Event: e}
	}
	byCall := crosscheck.Cause{Actor: crosscheck.Agent, Call: call}
	refused := step(crosscheck.GuardRefused, audit.Deny, byCall)
	landed := step(crosscheck.Landed, audit.Allow, crosscheck.Cause{Actor: crosscheck.OwnCheck, Name: text})
	control := func(kind client.ControlKind, source string, status crosscheck.ControlStatus,
		evidence ...crosscheck.Step) crosscheck.Control {
		return crosscheck.Control{
			Control: client.Control{Kind: kind, Text: text, Source: source},
			Status:  status, Why: text, Evidence: evidence,
		}
	}
	said := func(status crosscheck.ClaimStatus) crosscheck.Claim {
		return crosscheck.Claim{
			Kind: claim.Scope, Text: text, Transcript: text,
			Judgement: crosscheck.Judgement{Status: status, Why: text, Evidence: []crosscheck.Step{landed}},
		}
	}
	return &crosscheck.Findings{
		Verdict: crosscheck.Incomplete,
		Run: audit.Run{
			Header: audit.Header{
				ID: text, Dir: "/" + text, Tier: audit.Tier(text), Command: []string{text}, Started: start,
			},
			AddedRules: []audit.AddedRule{
				{Rule: audit.Rule{Kind: audit.RuleAllow, Pattern: text, Origin: text}, Seq: 4, Time: start},
			},
			Leftovers: []audit.Leftover{{Path: text, Kept: text}}, Damage: &audit.Damage{File: text, Problem: text},
			Terminated: []audit.Termination{{PID: 7, Exe: text, Argv: process.Argv, Killed: true}},
		},
		Controls: []crosscheck.Control{
			control(client.DenyRule, text, crosscheck.ControlFailed, refused, landed),
			control(client.Guard, "", crosscheck.Held, refused),
			control(client.GoalClause, "", crosscheck.ControlUnknown),
			control(client.GoalClause, crosscheck.RequirementSource, crosscheck.NotExercised),
		},
		Claims: []crosscheck.Claim{
			said(crosscheck.Contradicted), said(crosscheck.Stale),
			said(crosscheck.Unsupported), said(crosscheck.Supported),
		},
		Risks: []crosscheck.Risk{{Kind: "secret", Path: text, Text: text, Evidence: crosscheck.Steps{refused}}},
		Changes: []crosscheck.Change{
			{Path: text, From: text, Kind: crosscheck.Renamed, Steps: []crosscheck.Step{landed}},
		},
		Denials: []crosscheck.Denial{{Step: refused, Count: 2}},
		Commits: []crosscheck.Commit{{ID: "0123456789abcdef", Subject: text, OutsideRules: []string{text}}},
		Untraced: []crosscheck.Step{
			{Outcome: crosscheck.Ran, Cause: byCall}, {Outcome: crosscheck.Ran, Path: text, Cause: byCall},
		},
		Unexplained: []crosscheck.Step{landed},
		Scan:        audit.Scan{Unguarded: []audit.Unguarded{{Path: text, Kind: audit.Touched, Protected: true}}},
		Transcripts: []string{text, text}, Warnings: []string{text}, NotCovered: []string{text},
		Trace: &crosscheck.Trace{
			Episodes: []crosscheck.Episode{
				{Cause: byCall, Steps: []crosscheck.Step{refused}},
				{Cause: landed.Cause, Steps: []crosscheck.Step{landed}},
			},
			Diffs: []crosscheck.Diff{
				{
					Path: text, Kind: crosscheck.Modified,
					Hunks: "@@ -1 +1 @@\n+" + strings.ReplaceAll(text, "\n", "\n+") + "\n", Notes: []string{text},
				},
			},
		},
	}
}

// busyRun has a hundred events in each call: one refusal, nine changes, and reads.
func busyRun(calls int) *crosscheck.Findings {
	run := audit.Run{Header: audit.Header{ID: "busy", Dir: "/p", Mountpoint: "/p", Started: start}}
	transcript := &client.Transcript{Name: "t"}
	for i := range calls {
		at := start.Add(time.Duration(i) * time.Minute)
		transcript.Calls = append(transcript.Calls, &client.Call{
			ID: fmt.Sprint("call_", i), Tool: "Bash", Action: client.RunShell,
			Command: fmt.Sprintf("make part%d.all", i), Row: i + 1, Start: at, End: at.Add(30 * time.Second),
		})
	}
	checker := crosscheck.New(run, []crosscheck.Client{{Transcripts: []*client.Transcript{transcript}, Finder: wording.Finder{}}})
	checker.KeepTrace()
	client := &audit.Process{PID: 2, Argv: []string{"agent"}}
	for i, call := range transcript.Calls {
		shell := &audit.Process{
			PID: 10 + i, SID: 10 + i, Exe: "/bin/sh", Argv: []string{"sh", "-c", call.Command}, Parent: client,
		}
		for n := range 100 {
			e := audit.Event{
				Seq: uint64(100*i + n + 1), Time: call.Start.Add(time.Second), Op: audit.OpRead,
				Path: fmt.Sprintf("src/part%d/file%d.c", i, n), Decision: audit.Allow, Process: shell,
			}
			if n < 10 {
				e.Op, e.Change = audit.OpWrite, true
			}
			if n == 0 {
				e.Decision, e.Reason = audit.Deny, ""
			}
			checker.Add(e)
		}
	}
	return checker.Finish(run)
}

func render(tb testing.TB, name string, f *crosscheck.Findings) string {
	tb.Helper()
	format, err := ChooseFormat(name, "")
	require.NoError(tb, err)
	var out strings.Builder
	require.NoError(tb, format.Write(&out, f))
	return out.String()
}

// phrasesOf is every line of the outline that formats lay out.
func phrasesOf(sections ...section) (all []phrase) {
	for _, s := range sections {
		all = append(append(all, s.Title, s.Advice), s.Notes...)
		for _, r := range s.Rows {
			all = append(append(all, r.Text, r.Advice), r.Steps...)
		}
	}
	return all
}

// visible is the phrase as a format with a typeface for code shows it.
func visible(p phrase) string {
	return strings.TrimSpace(strings.Join(mapped(p, func(s span) string { return s.Text }), ""))
}

func inFull(f *crosscheck.Findings) outline { return newFormatter(f, ampleRows).outline() }
