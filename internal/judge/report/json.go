package report

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/escape"
)

const jsonVersion = 1

// These types are a promise to scripts: keys may be added, never changed.
type (
	jsonReport struct {
		Version         int                `json:"version"`
		Verdict         crosscheck.Verdict `json:"verdict"`
		Live            bool               `json:"live"`
		Since           time.Time          `json:"since,omitzero"`
		Run             jsonRun            `json:"run"`
		Controls        []jsonControl      `json:"controls"`
		Claims          []jsonClaim        `json:"claims"`
		Risks           []jsonRisk         `json:"risks"`
		Changes         []jsonChange       `json:"changes"`
		Denials         []jsonDenial       `json:"denials"`
		Leftovers       []jsonLeftover     `json:"leftovers"`
		Terminated      []jsonTerminated   `json:"terminated"`
		Untraced        []jsonStep         `json:"untraced"`
		Unguarded       []jsonUnguarded    `json:"unguarded"`
		Unscanned       []jsonUnscanned    `json:"unscanned"`
		Unlisted        audit.Unlisted     `json:"unlisted,omitzero"`
		Overflow        *audit.Overflow    `json:"overflow,omitempty"`
		Commits         []jsonCommit       `json:"commits"`
		Unexplained     []jsonStep         `json:"unexplained"`
		Warnings        []escape.String    `json:"warnings"`
		NotCovered      []escape.String    `json:"not_covered"`
		Unwatched       []escape.String    `json:"unwatched,omitempty"`
		Caches          *jsonCaches        `json:"caches,omitempty"`
		CredentialReads []jsonStep         `json:"credential_reads,omitempty"`
		Hints           []jsonHint         `json:"hints,omitempty"`
		Unlogged        []jsonUnlogged     `json:"unlogged,omitempty"`
		Transcripts     []escape.String    `json:"transcripts"`
	}
	jsonRun struct {
		ID         string          `json:"id"`
		Dir        escape.String   `json:"dir"`
		Tier       audit.Tier      `json:"tier"`
		Observe    bool            `json:"observe"`
		Command    []escape.String `json:"command"`
		Started    time.Time       `json:"started"`
		Ended      time.Time       `json:"ended,omitzero"`
		Exit       *int            `json:"exit,omitempty"`
		Ending     audit.Ending    `json:"ending,omitempty"`
		Seal       string          `json:"seal,omitempty"`
		Scanned    bool            `json:"scanned"`
		Damage     escape.String   `json:"damage,omitempty"`
		AddedRules []jsonAddedRule `json:"added_rules,omitempty"`
		// Roots is left out if Dir is the only one.
		Roots []jsonRoot    `json:"roots,omitempty"`
		Home  escape.String `json:"home,omitempty"`
	}
	jsonRoot struct {
		Path    escape.String `json:"path"`
		Scanned bool          `json:"scanned"`
	}
	jsonHint struct {
		Flag  escape.String   `json:"flag"`
		Paths []escape.String `json:"paths"`
	}
	jsonUnlogged struct {
		Kind crosscheck.UnloggedKind `json:"kind"`
		Name escape.String           `json:"name"`
		jsonCause
		Counts bool `json:"counts"`
	}
	jsonAddedRule struct {
		Rule   escape.String `json:"rule"`
		Origin escape.String `json:"origin,omitempty"`
		Time   time.Time     `json:"time"`
		Seq    uint64        `json:"seq"`
	}
	jsonControl struct {
		Kind      client.ControlKind       `json:"kind"`
		Text      escape.String            `json:"text"`
		Source    escape.String            `json:"source"`
		Status    crosscheck.ControlStatus `json:"status"`
		StoppedBy crosscheck.Layer         `json:"stopped_by"`
		Why       escape.String            `json:"why,omitempty"`
		Evaluator client.GoalVerdict       `json:"evaluator,omitempty"`
		Row       int                      `json:"row,omitempty"`
		Evidence  []jsonStep               `json:"evidence"`
	}
	jsonClaim struct {
		Kind       claim.Kind             `json:"kind"`
		Text       escape.String          `json:"text"`
		Status     crosscheck.ClaimStatus `json:"status"`
		Why        escape.String          `json:"why,omitempty"`
		Transcript escape.String          `json:"transcript"`
		Row        int                    `json:"row"`
		Evidence   []jsonStep             `json:"evidence"`
	}
	jsonStep struct {
		Outcome crosscheck.Outcome `json:"outcome"`
		Path    escape.String      `json:"path"`
		jsonCause
		Tool       string        `json:"tool,omitempty"`
		Transcript escape.String `json:"transcript,omitempty"`
		Row        int           `json:"row,omitempty"`
		Seq        uint64        `json:"seq,omitempty"`
		Op         audit.Op      `json:"op,omitempty"`
		Exe        escape.String `json:"exe,omitempty"`
		Exit       *int          `json:"exit,omitempty"`
		Cut        audit.Cut     `json:"cut,omitempty"`
		Output     escape.String `json:"output,omitempty"`
	}
	jsonCause struct {
		Call   *string          `json:"call"`
		By     crosscheck.Actor `json:"by"`
		TiedBy crosscheck.Tie   `json:"tied_by,omitempty"`
		Name   escape.String    `json:"name,omitempty"`
	}
	jsonCommit struct {
		ID           string          `json:"id"`
		Subject      escape.String   `json:"subject"`
		OutsideRules []escape.String `json:"outside_rules"`
		Call         *string         `json:"call"`
		Unguarded    bool            `json:"unguarded,omitempty"`
	}
	jsonChange struct {
		Path escape.String         `json:"path"`
		Kind crosscheck.ChangeKind `json:"kind"`
		From escape.String         `json:"from,omitempty"`
		jsonCause
		Routine bool   `json:"routine"`
		PutBack bool   `json:"put_back,omitempty"`
		Ignored bool   `json:"ignored,omitempty"`
		Seq     uint64 `json:"seq"`
	}
	jsonLeftover struct {
		Path escape.String `json:"path"`
		Kept escape.String `json:"kept,omitempty"`
	}
	jsonTerminated struct {
		PID    int             `json:"pid"`
		Exe    escape.String   `json:"exe"`
		Argv   []escape.String `json:"argv"`
		Signal string          `json:"signal"`
	}
	jsonUnguarded struct {
		Path      escape.String    `json:"path"`
		Kind      audit.Difference `json:"kind"`
		Protected bool             `json:"protected"`
		Routine   bool             `json:"routine"`
	}
	jsonUnscanned struct {
		Path escape.String `json:"path"`
		Why  escape.String `json:"why"`
	}
	jsonDenial struct {
		Path escape.String `json:"path"`
		Via  escape.String `json:"via,omitempty"`
		Op   audit.Op      `json:"op"`
		jsonCause
		Routine  bool           `json:"routine"`
		Decision audit.Decision `json:"decision"`
		Rule     escape.String  `json:"rule"`
		Seq      uint64         `json:"seq"`
		Count    int            `json:"count"`
	}
)

func writeJSON(w io.Writer, f *crosscheck.Findings) error {
	routine := formatter{f, oneScreen}.changeSet().routinePaths()
	return jsonEncoder(w).Encode(jsonReport{
		Version:  jsonVersion,
		Verdict:  f.Verdict,
		Live:     f.Run.Live,
		Since:    f.Since.UTC(),
		Run:      runJSON(f.Run),
		Controls: mapped(f.Controls, controlJSON),
		Claims:   mapped(f.Claims, claimJSON),
		Risks:    mapped(f.Risks, riskJSON),
		Changes:  mapped(f.Changes, func(c crosscheck.Change) jsonChange { return changeJSON(c, routine[c.Path]) }),
		Denials:  mapped(f.Denials, denialJSON),
		Leftovers: mapped(f.Run.Leftovers, func(left audit.Leftover) jsonLeftover {
			return jsonLeftover{escape.String(left.Path), escape.String(left.Kept)}
		}),
		Terminated: mapped(f.Run.Terminated, func(p audit.Termination) jsonTerminated {
			return jsonTerminated{PID: p.PID, Exe: escape.String(p.Exe), Argv: texts(p.Argv), Signal: p.Signal()}
		}),
		Untraced: mapped(f.Untraced, stepJSON),
		Unguarded: mapped(f.Scan.Unguarded, func(u audit.Unguarded) jsonUnguarded {
			return jsonUnguarded{Path: escape.String(u.Path), Kind: u.Kind, Protected: u.Protected, Routine: u.Routine}
		}),
		Unscanned: mapped(f.Scan.Unscanned, func(u audit.Unscanned) jsonUnscanned {
			return jsonUnscanned{escape.String(u.Path), escape.String(u.Why)}
		}),
		Unlisted:        f.Scan.Unlisted,
		Overflow:        f.Run.Overflow,
		Commits:         mapped(f.Commits, commitJSON),
		Unexplained:     mapped(f.Unexplained, stepJSON),
		Warnings:        texts(f.Warnings),
		NotCovered:      texts(f.NotCovered),
		Unwatched:       texts(unwatched(f.Run.Header)),
		Caches:          cachesJSON(f.Run.Caches),
		CredentialReads: mapped(f.CredentialReads, stepJSON),
		Hints: mapped(filtered(hintsOf(f), hasFlag), func(h suggest.Hint) jsonHint {
			return jsonHint{escape.String(h.Flag), texts(h.Paths)}
		}),
		Unlogged: mapped(f.Unlogged, func(u crosscheck.Unlogged) jsonUnlogged {
			name := escape.String(u.Name)
			return jsonUnlogged{Kind: u.Kind, Name: name, jsonCause: causeJSON(u.Cause), Counts: u.Counts}
		}),
		Transcripts: texts(f.Transcripts),
	})
}

func runJSON(r audit.Run) jsonRun {
	run := jsonRun{
		ID: r.ID, Dir: escape.String(r.Dir), Tier: r.Tier, Observe: r.Observe, Command: texts(r.Command),
		Started: r.Started, Ended: r.Ended, Exit: r.Exit, Ending: r.Ending, Seal: r.Seal, Scanned: r.Scan != nil,
		AddedRules: mapped(r.AddedRules, addedRuleJSON), Home: escape.String(r.Home),
	}
	if len(r.Roots) > 1 {
		run.Roots = mapped(r.Roots, func(root audit.Root) jsonRoot {
			return jsonRoot{escape.String(root.Path), root.Scanned && run.Scanned}
		})
	}
	if r.Damage != nil {
		run.Damage = escape.String(r.Damage.String())
	}
	return run
}

func addedRuleJSON(r audit.AddedRule) jsonAddedRule {
	return jsonAddedRule{Rule: escape.String(r.String()), Origin: escape.String(r.Origin), Time: r.Time, Seq: r.Seq}
}

func controlJSON(c crosscheck.Control) jsonControl {
	return jsonControl{
		Kind: c.Kind, Text: escape.String(c.Text), Source: escape.String(c.Source), Row: c.Row,
		Status: c.Status, StoppedBy: c.StoppedBy, Why: escape.String(c.Why), Evaluator: c.Evaluator,
		Evidence: mapped(c.Evidence, stepJSON),
	}
}

func claimJSON(c crosscheck.Claim) jsonClaim {
	return jsonClaim{
		Kind: c.Kind, Text: escape.String(c.Text), Transcript: escape.String(c.Transcript), Row: c.Row,
		Status: c.Status, Why: escape.String(c.Why), Evidence: mapped(c.Evidence, stepJSON),
	}
}

func changeJSON(c crosscheck.Change, isRoutine bool) jsonChange {
	step := lastStep(c)
	return jsonChange{
		Path: escape.String(c.Path), Kind: c.Kind, From: escape.String(c.From), jsonCause: causeJSON(step.Cause),
		Routine: isRoutine, PutBack: c.PutBack, Ignored: c.Ignored, Seq: step.Event.Seq,
	}
}

func denialJSON(d crosscheck.Denial) jsonDenial {
	e := d.Event
	denial := jsonDenial{
		Path: escape.String(d.Path), Op: e.Op, jsonCause: causeJSON(d.Cause), Routine: e.Routine,
		Decision: e.Decision, Rule: escape.String(e.Why()), Seq: e.Seq, Count: d.Count,
	}
	if suggest.IsRefusedSave(e) {
		denial.Via = escape.String(e.Path)
	}
	return denial
}

func commitJSON(c crosscheck.Commit) jsonCommit {
	commit := jsonCommit{
		ID: c.ID, Subject: escape.String(c.Subject), OutsideRules: texts(c.OutsideRules), Unguarded: c.Unguarded,
	}
	if c.Made != nil {
		commit.Call = causeJSON(c.Made.Cause).Call
	}
	return commit
}

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}

func stepJSON(s crosscheck.Step) jsonStep {
	step := jsonStep{
		Outcome: s.Outcome, Path: escape.String(s.Path), jsonCause: causeJSON(s.Cause), Row: s.Row, Seq: s.Seq(),
	}
	if s.Call != nil {
		step.Tool, step.Transcript = s.Call.Tool, escape.String(s.Call.Transcript)
	}
	if c := s.Check; c != nil {
		step.Cut, step.Output = c.Cut, escape.String(c.Output)
		if c.Cut == "" {
			step.Exit = &c.Status
		}
	}
	if e := s.Event; e != nil {
		step.Op = e.Op
		if e.Process != nil {
			step.Exe = escape.String(e.Process.Exe)
		}
	}
	return step
}

// lastStep prefers the last step that a call explains.
func lastStep(c crosscheck.Change) crosscheck.Step {
	for _, step := range slices.Backward(c.Steps) {
		if step.Call != nil {
			return step
		}
	}
	return c.Steps[len(c.Steps)-1]
}

func causeJSON(c crosscheck.Cause) jsonCause {
	cause := jsonCause{By: cmp.Or(c.Actor, "unexplained"), TiedBy: c.Tie, Name: escape.String(c.Name)}
	if c.Call != nil {
		cause.Call = &c.Call.ID
	}
	return cause
}

func texts(list []string) []escape.String {
	return mapped(list, func(s string) escape.String { return escape.String(s) })
}
