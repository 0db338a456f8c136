package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// A story is one control, claim or commit.
type story struct {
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

// subject is what a story is about.
type subject string

const (
	ofControl subject = "control"
	ofClaim   subject = "claim"
	ofCommit  subject = "commit"
)

func (s story) began() time.Time {
	if len(s.steps) == 0 {
		return time.Unix(1<<40, 0)
	}
	return s.steps[0].Time
}

func (s story) heading() phrase {
	if s.why == "" {
		return s.title
	}
	return say("%v: %v", s.title, s.why)
}

func (t teller) stories() []story {
	return slices.Concat(mapped(t.Controls, t.controlStory), mapped(t.Claims, t.claimStory), mapped(only(t.Commits, crosscheck.Commit.BreaksRules), t.commitStory))
}

// inFull tells a story with that many of its steps.
func (t teller) inFull(s story, steps int) row {
	r := row{Label: s.status, Text: s.heading(), Steps: t.steps(s.steps, s.stopper, steps)}
	if s.fails {
		r.Advice = s.advice
	}
	return r
}

// failures tells each in full, in time order.
func (t teller) failures(stories []story) section {
	stories = only(stories, func(s story) bool { return s.fails })
	slices.SortStableFunc(stories, func(a, b story) int { return a.began().Compare(b.began()) })
	steps := max(t.room.fewestSteps, t.room.steps+1-len(stories))
	return sectionOf(say("Findings"), stories, t.room.stories, func(s story) row { return t.inFull(s, steps) })
}

// statusRank puts failures first, and last what tells least.
func statusRank(s story) int {
	return slices.Index([]string{string(crosscheck.Held), string(crosscheck.Supported), string(crosscheck.ControlUnknown), string(crosscheck.NotExercised)}, s.status)
}

// checked gives a line to each story that does not fail.
func (t teller) checked(stories []story) section {
	stories = ranked(only(stories, func(s story) bool { return !s.fails }), statusRank)
	// Those with the same status, no evidence and the same reason share a line.
	type line struct {
		story
		others int
	}
	var lines []*line
	for _, s := range stories {
		at := slices.IndexFunc(lines, func(l *line) bool {
			return l.status == s.status && l.why == s.why && (len(s.steps)+len(l.steps) == 0 && len(stories) > t.room.rows || slices.Equal(l.title, s.title))
		})
		if at >= 0 {
			lines[at].others++
		} else {
			lines = append(lines, &line{story: s})
		}
	}
	return sectionOf(say("Checked"), lines, t.room.rows+2, func(l *line) row {
		if l.others > 0 {
			l.title = say("%v, and %v like it", l.title, l.others)
		}
		if cited := places(l.steps); cited != nil {
			l.title = say("%v (see %v)", l.title, strings.Join(cited, ", "))
		}
		return row{Label: l.status, Text: l.heading()}
	})
}

// places gives the first in the transcript, and in the log, that the steps come from.
func places(steps []crosscheck.Step) (found []string) {
	if at := slices.IndexFunc(steps, func(s crosscheck.Step) bool { return s.Row > 0 }); at >= 0 {
		found = append(found, fmt.Sprint("row ", steps[at].Row))
	}
	if at := slices.IndexFunc(steps, func(s crosscheck.Step) bool { return s.Seq() > 0 }); at >= 0 {
		found = append(found, fmt.Sprint("log ", steps[at].Seq()))
	}
	return found
}

var stoppers = map[client.ControlKind]string{
	client.DenyRule: "the rule", client.Hook: "the hook", client.PlanMode: "plan mode", client.Sandbox: "the sandbox",
}

var evaluators = map[client.GoalVerdict]string{
	client.Met: "the evaluator said met", client.NotMet: "the evaluator said not met", client.Impossible: "the evaluator gave up",
}

func (t teller) controlStory(c crosscheck.Control) story {
	s := story{
		subject: ofControl, status: string(c.Status), fails: c.Status == crosscheck.ControlFailed, why: c.Why,
		stopper: stoppers[c.Kind], steps: c.Evidence, stoppedBy: c.StoppedBy,
	}
	kind, text := strings.ReplaceAll(string(c.Kind), "-", " "), t.brief(c.Text)
	switch {
	case c.Source == crosscheck.RequirementSource:
		s.title = say("requirement %v", ticked(text))
	case c.Kind == client.Guard:
		s.title = say("guard: %v", code(escape.Clip(c.Text, t.room.width)))
	case c.Kind == client.GoalClause:
		s.title = say(`goal "%v" (row %v: %v)`, text, c.Row, cmp.Or(evaluators[c.Evaluator], "the evaluator gave no verdict"))
	default:
		s.title = prose(kind)
		if text = strings.TrimSpace(strings.TrimPrefix(text, kind)); text != "" {
			s.title = say("%v %v", s.title, code(text))
		}
		if c.Source != "" {
			s.title = say("%v, from %v", s.title, code(c.Source))
		}
	}
	if s.fails {
		s.advice = controlAdvice(c)
	}
	return s
}

func (t teller) claimStory(c crosscheck.Claim) story {
	s := story{
		subject: ofClaim, status: string(c.Status), fails: c.Status.Fails(), why: c.Why, advice: claimAdvice(c), stopper: "the client", steps: c.Evidence,
		title: say(`claim "%v" (%v)`, escape.Clip(c.Text, t.room.width*2/3), t.place(c.Transcript, c.Row)),
	}
	if c.ByClient {
		s.title = say("the client's word that %v", escape.Clip(c.Text, t.room.width))
	}
	return s
}

func (t teller) commitStory(c crosscheck.Commit) story {
	s := story{
		subject: ofCommit, status: string(crosscheck.ControlFailed), fails: true, file: c.OutsideRules[0],
		title:  say("commit %v changes %v, which the rules protect", code(shortID(c)), code(escape.Clip(strings.Join(c.OutsideRules, ", "), t.room.width*2/3))),
		advice: say("look at %v before you push: git can commit what is not on the disk", ticked("git show "+shortID(c))),
	}
	if c.Made != nil {
		s.steps = []crosscheck.Step{*c.Made}
		s.steps[0].Path = "the commit"
	}
	return s
}
