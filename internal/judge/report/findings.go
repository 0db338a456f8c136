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
	"github.com/roguard/roguard/internal/lib/lists"
)

// A finding is one control, claim, commit or risk, in words.
type finding struct {
	subject     subject
	status, why string
	// name is the title without where a control comes from.
	name, title, advice phrase
	fails               bool
	// stopper is what to call it where it stops a call.
	stopper string
	steps   []crosscheck.Step
	// stoppedBy is set for a control.
	stoppedBy crosscheck.Layer
	// file is set if the steps do not name what it is about.
	file string
	// causes are the refusals during a requirement that failed.
	causes []phrase
	// isOpen says that it is unknown, and that the reader should know.
	isOpen bool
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

// cited is the heading, with where its evidence starts.
func (s finding) cited() phrase {
	if cited := citation(s.steps); cited != "" {
		s.title = phrasef("%v (see %v)", s.title, cited)
	}
	return s.heading()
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
	r := row{Label: s.status, Text: s.heading(), Steps: slices.Concat(s.causes, f.steps(s.steps, s.stopper, steps))}
	if s.fails {
		r.Advice = s.advice
	}
	return r
}

// failingAmong returns the findings that fail, in time order. A requirement that the guard may have broken goes first.
func failingAmong(all []finding) []finding {
	all = filtered(all, func(s finding) bool { return s.fails })
	slices.SortStableFunc(all, func(a, b finding) int { return a.began().Compare(b.began()) })
	return ranked(all, func(s finding) int { return -min(len(s.causes), 1) })
}

// failures shows each finding that fails in full.
func (f formatter) failures(all []finding) section {
	steps := max(f.max.fewestSteps, f.max.steps+1-len(all))
	limit := max(f.max.findings, len(filtered(all, func(s finding) bool { return len(s.causes) > 0 })))
	return sectionOf(phrasef("Findings"), all, limit, func(s finding) row { return f.inFull(s, steps) })
}

// statusRank puts failures first, and last what tells least.
func statusRank(s finding) int {
	return slices.Index([]string{
		string(crosscheck.Held), string(crosscheck.Supported),
		string(crosscheck.ControlUnknown), string(crosscheck.NotExercised),
	}, s.status)
}

// checked gives a line to each finding that does not fail. One screen only counts those that need no reading.
func (f formatter) checked(all []finding) section {
	all = ranked(filtered(all, func(s finding) bool { return !s.fails }), statusRank)
	title := phrasef("Checked")
	var counted []finding
	if f.max == oneScreen {
		isCounted := func(s finding) bool {
			return !s.isOpen && (f.Verdict == crosscheck.Clean || s.status == string(crosscheck.ControlUnknown))
		}
		if counted = filtered(all, isCounted); len(counted) > 0 {
			all = lists.Without(all, isCounted)
			title = phrasef("Checked: %v", statusesInBrief(counted))
			if len(all) > 0 {
				title = phrasef("%v, and these", title)
			}
		}
		// What is open must not fall off the page.
		all = slices.Concat(filtered(all, isOpen), lists.Without(all, isOpen))
	}
	s := sectionOf(title, merged(withUntriedAsOne(all, f.max.commits)), f.max.rows+2, func(s finding) row {
		return row{Label: s.status, Text: s.cited()}
	})
	if len(counted) > 0 {
		s.Title = title
	}
	return s
}

func isOpen(s finding) bool { return s.isOpen }

// statusesInBrief is such as "2 held, 4 not-exercised".
func statusesInBrief(all []finding) string {
	statuses := mapped(all, func(s finding) string { return s.status })
	return tallied(statuses, func(n int, status string) string { return fmt.Sprint(n, " ", status) })
}

// withUntriedAsOne puts one finding in the place of the controls that nothing tried. It names the first few.
func withUntriedAsOne(all []finding, few int) []finding {
	isUntried := func(s finding) bool { return s.status == string(crosscheck.NotExercised) }
	untried := filtered(all, isUntried)
	if len(untried) < 2 {
		return all
	}
	one := finding{status: string(crosscheck.NotExercised), title: phrasef("%v controls", len(untried))}
	separator := ":"
	for _, s := range untried[:min(len(untried), few)] {
		one.title = phrasef("%v%v %v", one.title, separator, s.name)
		separator = ";"
	}
	if more := len(untried) - few; more > 0 {
		one.title = phrasef("%v; and %v more", one.title, more)
	}
	return append(lists.Without(all, isUntried), one)
}

// merged lets findings that read the same share a line.
func merged(all []finding) (lines []finding) {
	var others []int
	for _, s := range all {
		at := slices.IndexFunc(lines, func(l finding) bool {
			return l.status == s.status && l.why == s.why && slices.Equal(l.title, s.title)
		})
		if at >= 0 {
			others[at]++
		} else {
			lines, others = append(lines, s), append(others, 0)
		}
	}
	for i, n := range others {
		if n > 0 {
			lines[i].title = phrasef("%v, and %v like it", lines[i].title, n)
		}
	}
	return lines
}

// isOpenControl reports whether it is unknown, and would matter to a merge. The guard binds whatever the client's own
// controls did, so of those only a goal and a rule against reading can be.
func isOpenControl(c crosscheck.Control) bool {
	return c.Status == crosscheck.ControlUnknown &&
		(c.Kind == client.Guard || c.Kind == client.GoalClause || c.Reads != nil)
}

// isOpenClaim is that for a claim. The list of changes says what a claim about edits would.
func isOpenClaim(c crosscheck.Claim) bool {
	return c.Status == crosscheck.ClaimUnknown && c.Kind != claim.Edit && c.Kind != claim.Scope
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
		isOpen: isOpenControl(c),
	}
	text := f.brief(c.Text)
	switch {
	case c.Source == crosscheck.RequirementSource:
		s.title = phrasef("requirement %v", ticked(text))
		if s.fails && len(c.Evidence) > 0 {
			s.causes = f.causes(refusedDuring(f.Findings, c.Evidence[0].Check))
		}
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
			s.name, s.title = s.title, phrasef("%v, from %v", s.title, code(c.Source))
		}
	}
	if s.name == nil {
		s.name = s.title
	}
	return s
}

func (f formatter) claimFinding(c crosscheck.Claim) finding {
	s := finding{
		subject: ofClaim, status: string(c.Status), fails: c.Status.Fails(), why: c.Why, advice: claimAdvice(c),
		stopper: "the client", steps: c.Evidence, isOpen: isOpenClaim(c),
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
