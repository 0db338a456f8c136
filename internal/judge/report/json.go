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
	"github.com/roguard/roguard/internal/lib/escape"
)

const jsonVersion = 1

// These types are a promise to scripts: keys may be added, never changed.
type (
	jsonReport struct {
		Version     int                `json:"version"`
		Verdict     crosscheck.Verdict `json:"verdict"`
		Live        bool               `json:"live"`
		Since       time.Time          `json:"since,omitzero"`
		Run         jsonRun            `json:"run"`
		Controls    []jsonControl      `json:"controls"`
		Claims      []jsonClaim        `json:"claims"`
		Changes     []jsonChange       `json:"changes"`
		Denials     []jsonDenial       `json:"denials"`
		Leftovers   []jsonLeftover     `json:"leftovers"`
		Terminated  []jsonTerminated   `json:"terminated"`
		Untraced    []jsonStep         `json:"untraced"`
		Unguarded   []jsonUnguarded    `json:"unguarded"`
		Unscanned   []jsonUnscanned    `json:"unscanned"`
		Unlisted    audit.Unlisted     `json:"unlisted,omitzero"`
		Overflow    *audit.Overflow    `json:"overflow,omitempty"`
		Commits     []jsonCommit       `json:"commits"`
		Unexplained []jsonStep         `json:"unexplained"`
		Warnings    []escape.String    `json:"warnings"`
		NotCovered  []escape.String    `json:"not_covered"`
		Transcripts []escape.String    `json:"transcripts"`
	}
	jsonRun struct {
		ID      string          `json:"id"`
		Dir     escape.String   `json:"dir"`
		Tier    audit.Tier      `json:"tier"`
		Observe bool            `json:"observe"`
		Command []escape.String `json:"command"`
		Started time.Time       `json:"started"`
		Ended   time.Time       `json:"ended,omitzero"`
		Exit    *int            `json:"exit,omitempty"`
		Seal    string          `json:"seal,omitempty"`
		Scanned bool            `json:"scanned"`
		Damage  escape.String   `json:"damage,omitempty"`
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

// JSON writes the findings as one JSON object.
func JSON(w io.Writer, f *crosscheck.Findings) error {
	run := jsonRun{
		ID: f.Run.ID, Dir: escape.String(f.Run.Dir), Tier: f.Run.Tier, Observe: f.Run.Observe, Command: texts(f.Run.Command),
		Started: f.Run.Started, Ended: f.Run.Ended, Exit: f.Run.Exit, Seal: f.Run.Seal, Scanned: f.Run.Scan != nil,
	}
	if f.Run.Damage != nil {
		run.Damage = escape.String(f.Run.Damage.String())
	}
	return jsonEncoder(w).Encode(jsonReport{
		Version: jsonVersion, Verdict: f.Verdict, Live: f.Run.Live, Since: f.Since.UTC(), Run: run,
		Controls: mapped(f.Controls, func(c crosscheck.Control) jsonControl {
			return jsonControl{c.Kind, escape.String(c.Text), escape.String(c.Source), c.Status, c.StoppedBy, escape.String(c.Why), c.Evaluator, c.Row, mapped(c.Evidence, stepJSON)}
		}),
		Claims: mapped(f.Claims, func(c crosscheck.Claim) jsonClaim {
			return jsonClaim{c.Kind, escape.String(c.Text), c.Status, escape.String(c.Why), escape.String(c.Transcript), c.Row, mapped(c.Evidence, stepJSON)}
		}),
		Changes: mapped(f.Changes, func(c crosscheck.Change) jsonChange {
			step := lastStep(c)
			return jsonChange{escape.String(c.Path), c.Kind, escape.String(c.From), causeJSON(step.Cause), c.Routine, c.PutBack, c.Ignored, step.Event.Seq}
		}),
		Denials: mapped(f.Denials, func(d crosscheck.Denial) jsonDenial {
			e := d.Event
			var via escape.String
			if isRefusedSave(e) {
				via = escape.String(e.Path)
			}
			return jsonDenial{escape.String(d.Path), via, e.Op, causeJSON(d.Cause), e.Routine, e.Decision, escape.String(e.Why()), e.Seq, d.Count}
		}),
		Leftovers: mapped(f.Run.Leftovers, func(left audit.Leftover) jsonLeftover {
			return jsonLeftover{escape.String(left.Path), escape.String(left.Kept)}
		}),
		Unguarded: mapped(f.Scan.Unguarded, func(u audit.Unguarded) jsonUnguarded {
			return jsonUnguarded{escape.String(u.Path), u.Kind, u.Protected, u.Routine}
		}),
		Unscanned: mapped(f.Scan.Unscanned, func(u audit.Unscanned) jsonUnscanned {
			return jsonUnscanned{escape.String(u.Path), escape.String(u.Why)}
		}),
		Commits: mapped(f.Commits, func(c crosscheck.Commit) jsonCommit {
			commit := jsonCommit{ID: c.ID, Subject: escape.String(c.Subject), OutsideRules: texts(c.OutsideRules), Unguarded: c.Unguarded}
			if c.Made != nil {
				commit.Call = causeJSON(c.Made.Cause).Call
			}
			return commit
		}),
		Terminated:  mapped(f.Run.Terminated, terminatedJSON),
		Untraced:    mapped(f.Untraced, stepJSON),
		Unexplained: mapped(f.Unexplained, stepJSON),
		Unlisted:    f.Scan.Unlisted, Overflow: f.Run.Overflow,
		Warnings: texts(f.Warnings), NotCovered: texts(f.NotCovered), Transcripts: texts(f.Transcripts),
	})
}

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder
}

func stepJSON(s crosscheck.Step) jsonStep {
	step := jsonStep{Outcome: s.Outcome, Path: escape.String(s.Path), jsonCause: causeJSON(s.Cause), Row: s.Row, Seq: s.Seq()}
	if s.Call != nil {
		step.Tool, step.Transcript = s.Call.Tool, escape.String(s.Call.Transcript)
	}
	if c := s.Check; c != nil {
		if step.Cut, step.Output = c.Cut, escape.String(c.Output); c.Cut == "" {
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

// mapped never returns nil, so that a list is never null.
func mapped[From, To any](list []From, convert func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

func texts(list []string) []escape.String {
	return mapped(list, func(s string) escape.String { return escape.String(s) })
}
