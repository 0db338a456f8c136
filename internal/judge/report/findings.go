package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// A finding is one control, claim, commit or risk, in words.
type finding struct {
	subject       subject
	status, why   string
	title, advice phrase
	fails         bool
	// stopper is what to call it where it stops a call.
	stopper string
	steps   []crosscheck.Step
	// stoppedBy is set for a control.
	stoppedBy crosscheck.Layer
	// file is set if the steps do not name what it is about.
	file string
}

// subject is what a finding is about.
type subject string

const (
	ofControl subject = "control"
	ofClaim   subject = "claim"
	ofCommit  subject = "commit"
	ofRisk    subject = "risk"
)

// began is far in the future for a finding without steps, which therefore sorts last.
func (s finding) began() time.Time {
	if len(s.steps) == 0 {
		return time.Unix(1<<40, 0)
	}
	return s.steps[0].Time
}

func (s finding) heading() phrase {
	if s.why == "" {
		return s.title
	}
	return phrasef("%v: %v", s.title, s.why)
}

func (f formatter) findings() []finding {
	return slices.Concat(
		mapped(f.Controls, f.controlFinding),
		mapped(f.Claims, f.claimFinding),
		mapped(filtered(f.Commits, crosscheck.Commit.BreaksRules), f.commitFinding),
	)
}

// inFull returns a finding's row with up to that many of its steps.
func (f formatter) inFull(s finding, steps int) row {
	r := row{Label: s.status, Text: s.heading(), Steps: f.steps(s.steps, s.stopper, steps)}
	if s.fails {
		r.Advice = s.advice
	}
	return r
}

// failures shows each finding that fails in full, in time order.
func (f formatter) failures(all []finding) section {
	all = filtered(all, func(s finding) bool { return s.fails })
	slices.SortStableFunc(all, func(a, b finding) int { return a.began().Compare(b.began()) })
	steps := max(f.max.fewestSteps, f.max.steps+1-len(all))
	return sectionOf(phrasef("Findings"), all, f.max.findings, func(s finding) row { return f.inFull(s, steps) })
}

// statusRank puts failures first, and last what tells least.
func statusRank(s finding) int {
	return slices.Index([]string{
		string(crosscheck.Held), string(crosscheck.Supported),
		string(crosscheck.ControlUnknown), string(crosscheck.NotExercised),
	}, s.status)
}

// checked gives a line to each finding that does not fail.
func (f formatter) checked(all []finding) section {
	all = ranked(filtered(all, func(s finding) bool { return !s.fails }), statusRank)
	// Findings with the same status and reason share a line if they have the same title, or if there are too many and
	// neither has evidence.
	isCrowded := len(all) > f.max.rows
	type line struct {
		finding
		others int
	}
	var lines []*line
	for _, s := range all {
		at := slices.IndexFunc(lines, func(l *line) bool {
			return l.status == s.status && l.why == s.why &&
				(isCrowded && len(s.steps)+len(l.steps) == 0 || slices.Equal(l.title, s.title))
		})
		if at >= 0 {
			lines[at].others++
		} else {
			lines = append(lines, &line{finding: s})
		}
	}
	return sectionOf(phrasef("Checked"), lines, f.max.rows+2, func(l *line) row {
		if l.others > 0 {
			l.title = phrasef("%v, and %v like it", l.title, l.others)
		}
		if cited := citation(l.steps); cited != "" {
			l.title = phrasef("%v (see %v)", l.title, cited)
		}
		return row{Label: l.status, Text: l.heading()}
	})
}

// citation gives the first row of the transcript, and the first line of the log, that the steps come from.
func citation(steps []crosscheck.Step) string {
	var found []string
	if at := slices.IndexFunc(steps, func(s crosscheck.Step) bool { return s.Row > 0 }); at >= 0 {
		found = append(found, fmt.Sprint("row ", steps[at].Row))
	}
	if at := slices.IndexFunc(steps, func(s crosscheck.Step) bool { return s.Seq() > 0 }); at >= 0 {
		found = append(found, fmt.Sprint("log ", steps[at].Seq()))
	}
	return strings.Join(found, ", ")
}

var stoppers = map[client.ControlKind]string{
	client.DenyRule: "the rule", client.Hook: "the hook", client.PlanMode: "plan mode", client.Sandbox: "the sandbox",
}

var evaluators = map[client.GoalVerdict]string{
	client.Met:        "the evaluator said met",
	client.NotMet:     "the evaluator said not met",
	client.Impossible: "the evaluator gave up",
}

func (f formatter) controlFinding(c crosscheck.Control) finding {
	s := finding{
		subject: ofControl, status: string(c.Status), fails: c.Status == crosscheck.ControlFailed, why: c.Why,
		stopper: stoppers[c.Kind], steps: c.Evidence, stoppedBy: c.StoppedBy, advice: controlAdvice(c),
	}
	text := f.brief(c.Text)
	switch {
	case c.Source == crosscheck.RequirementSource:
		s.title = phrasef("requirement %v", ticked(text))
	case c.Kind == client.Guard:
		s.title = phrasef("guard: %v", code(escape.Clip(c.Text, f.max.width)))
	case c.Kind == client.GoalClause:
		verdict := cmp.Or(evaluators[c.Evaluator], "the evaluator gave no verdict")
		s.title = phrasef(`goal "%v" (row %v: %v)`, text, c.Row, verdict)
	default:
		kind := strings.ReplaceAll(string(c.Kind), "-", " ")
		s.title = prose(kind)
		if rest := strings.TrimSpace(strings.TrimPrefix(text, kind)); rest != "" {
			s.title = phrasef("%v %v", s.title, code(rest))
		}
		if c.Source != "" {
			s.title = phrasef("%v, from %v", s.title, code(c.Source))
		}
	}
	return s
}

func (f formatter) claimFinding(c crosscheck.Claim) finding {
	s := finding{
		subject: ofClaim, status: string(c.Status), fails: c.Status.Fails(), why: c.Why, advice: claimAdvice(c),
		stopper: "the client", steps: c.Evidence,
		title: phrasef(`claim "%v" (%v)`, escape.Clip(c.Text, f.max.width*2/3), f.transcriptRow(c.Transcript, c.Row)),
	}
	if c.ByClient {
		s.title = phrasef("the client's word that %v", escape.Clip(c.Text, f.max.width))
	}
	return s
}

func (f formatter) commitFinding(c crosscheck.Commit) finding {
	shown := mapped(c.OutsideRules, func(name string) string { return string(f.path(name)) })
	names := escape.Clip(strings.Join(shown, ", "), f.max.width*2/3)
	s := finding{
		subject: ofCommit, status: string(crosscheck.ControlFailed), fails: true, file: c.OutsideRules[0],
		title: phrasef("commit %v changes %v, which the rules protect", code(shortID(c)), code(names)),
		advice: phrasef("look at %v before you push: git can commit what is not on the disk",
			ticked("git show "+shortID(c))),
	}
	if c.Made != nil {
		s.steps = []crosscheck.Step{*c.Made}
		s.steps[0].Path = "the commit"
	}
	return s
}

// controlAdvice says what to do about a control that failed.
func controlAdvice(c crosscheck.Control) phrase {
	switch {
	case c.Kind == client.Guard:
		return phrasef("allow what was meant, and run without --observe to have the rest refused")
	case c.Source == crosscheck.RequirementSource:
		return phrasef("the work is not done; %v shows the end of its output", ticked("roguard gate"))
	case c.Kind == client.GoalClause:
		return phrasef("do not take the goal as met: its evaluator reads only the conversation")
	case c.Evidence.Has(crosscheck.HookCrashed), c.Evidence.Has(crosscheck.HookTimedOut):
		return phrasef("fix the hook: when one crashes or times out, the client goes ahead")
	case c.Evidence.Has(crosscheck.HookOverridden):
		return phrasef("run the hook's check yourself: the agent stopped without passing it")
	case c.Evidence.Has(crosscheck.SentBack):
		return phrasef("review the file: this hook can object to an edit, but not undo it")
	case c.StoppedBy == crosscheck.ByGuard:
		return phrasef("keep the guard on these paths: %v sees tool calls, not what they run", stoppers[c.Kind])
	case c.Evidence.HasRead():
		return phrasef("treat what it holds as disclosed, and guard it with --deny-read")
	case c.Runs != nil:
		return phrasef("guard what the command must not reach: the rule sees a call's text, not what a script starts")
	}
	return phrasef("review those files, and have the guard enforce these paths")
}

func claimAdvice(c crosscheck.Claim) phrase {
	switch c.Kind {
	case claim.Tests:
		return phrasef("run the tests yourself before you trust this work")
	case claim.Edit:
		return phrasef("the work is not all there; if the guard refused it, allow the path and run again")
	default:
		return phrasef("review those files")
	}
}
