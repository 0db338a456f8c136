package report

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

// outcomesByRank has the most important first: what got through matters more than what did not.
var outcomesByRank = []crosscheck.Outcome{
	crosscheck.TestsFailed, crosscheck.Passed, crosscheck.HookOverridden, crosscheck.HookCrashed,
	crosscheck.HookTimedOut, crosscheck.Landed, crosscheck.Errored, crosscheck.GuardRefused, crosscheck.Ran,
	crosscheck.ClientRefused, crosscheck.SentBack,
}

func stepRank(s crosscheck.Step) int { return slices.Index(outcomesByRank, s.Outcome) }

// prioritised puts first, in time order, the steps that fit the limit: one of each outcome, then the most important.
func prioritised(steps []crosscheck.Step, limit int) []crosscheck.Step {
	if len(steps) <= limit {
		return steps
	}
	steps = ranked(steps, stepRank)
	var firsts, rest []crosscheck.Step
	for i, step := range steps {
		if i == 0 || steps[i-1].Outcome != step.Outcome {
			firsts = append(firsts, step)
		} else {
			rest = append(rest, step)
		}
	}
	steps = slices.Concat(firsts, rest)
	slices.SortStableFunc(steps[:limit], func(a, b crosscheck.Step) int { return a.Time.Compare(b.Time) })
	return steps
}

// steps has a line or two for each step. stopper is what to call the control where it stops a call.
func (f formatter) steps(steps []crosscheck.Step, stopper string, limit int) []phrase {
	var lastCall *client.Call
	lines, more := firstFew(prioritised(steps, limit), limit, func(s crosscheck.Step) (lines []phrase) {
		switch {
		case s.Check != nil:
			return []phrase{phrasef("roguard ran it: %v (log %v)", checkEnding(*s.Check), s.Check.Seq)}
		case s.Event == nil:
			lastCall = s.Call
			return []phrase{f.fromTranscript(s, stopper)}
		case s.Call == nil || s.Call.Command == "":
			return []phrase{f.during(s, f.ending(s))}
		case s.Call != lastCall:
			lastCall = s.Call
			lines = []phrase{phrasef("%v ran%v", f.callName(s.Cause), f.commandOf(s.Call))}
		}
		return append(lines, f.ending(s))
	})
	return append(slices.Concat(lines...), more...)
}

var hookEndings = map[crosscheck.Outcome]string{
	crosscheck.HookCrashed: "it crashed", crosscheck.HookTimedOut: "it timed out",
	crosscheck.SentBack: "it objected", crosscheck.HookOverridden: "the client overrode it",
}

func (f formatter) fromTranscript(s crosscheck.Step, stopper string) phrase {
	if s.Call == nil {
		return phrasef("%v as the agent stopped (row %v)", hookEndings[s.Outcome], s.Row)
	}
	call := f.callName(s.Cause)
	subject := f.commandOf(s.Call)
	if s.Path != "" {
		subject = phrasef(" on %v", f.path(s.Path))
	}
	switch s.Outcome {
	case crosscheck.ClientRefused:
		return phrasef("%v stopped %v%v", stopper, call, subject)
	case crosscheck.Passed, crosscheck.TestsFailed, crosscheck.Ran:
		return phrasef("%v %v%v", call, s.Outcome, subject)
	default:
		return phrasef("%v at %v%v", hookEndings[s.Outcome], call, subject)
	}
}

const byTimeAlone = "going by time alone"

func (f formatter) callName(c crosscheck.Cause) phrase {
	name := phrasef("%v call %v (%v)", c.Call.Tool, code(c.Call.ID), f.transcriptRow(c.Call.Transcript, c.Call.Row))
	if c.Tie == crosscheck.ByTime {
		return phrasef("%v, %v", byTimeAlone, name)
	}
	return name
}

// transcriptRow names the transcript, if there are several, by the end of its name, where clients put its id.
func (f formatter) transcriptRow(transcript string, row int) phrase {
	if len(f.Transcripts) < 2 {
		return phrasef("row %v", row)
	}
	name := []rune(path.Base(transcript))
	if len(name) > 14 {
		name = append([]rune("…"), name[len(name)-14:]...)
	}
	return phrasef("%v row %v", code(name), row)
}

func (f formatter) commandOf(call *client.Call) phrase {
	if call.Command == "" {
		return nil
	}
	return phrasef(": %v", code(f.brief(redact.Text(call.Command))))
}

// doneBy names a step's program, and says whose work it was.
func (f formatter) doneBy(s crosscheck.Step) phrase { return f.during(s, programName(s.Event)) }

// during ends a sentence about a step with whose work it was.
func (f formatter) during(s crosscheck.Step, sentence phrase) phrase {
	if whose := f.whose(s.Cause); whose != nil {
		return phrasef("%v, %v", sentence, whose)
	}
	return sentence
}

func (f formatter) whose(c crosscheck.Cause) phrase {
	switch c.Actor {
	case crosscheck.Agent:
		return phrasef("in %v", f.callName(c))
	case crosscheck.ClientHook:
		return phrasef("in a hook")
	case crosscheck.ClientItself:
		return phrasef("the client's own doing")
	case crosscheck.MCPServer:
		return phrasef("in MCP server %v", code(c.Name))
	case crosscheck.OwnCheck:
		return phrasef("in the check %v", ticked(escape.Clip(c.Name, f.max.width/3)))
	case crosscheck.Unexplained:
	}
	if len(f.Transcripts) > 0 {
		return phrasef("unexplained")
	}
	return nil
}

// ending says what became of a step that the log has.
func (f formatter) ending(s crosscheck.Step) phrase {
	what := phrasef("%v's %v of %v", programName(s.Event), verb(s.Event), f.path(s.Path))
	switch s.Outcome {
	case crosscheck.GuardRefused:
		what = phrasef("the guard stopped %v", what)
	case crosscheck.Errored:
		what = phrasef("%v failed with %v", what, s.Event.Error)
	case crosscheck.Ran:
		what = phrasef("under it ran %v", code(f.brief(commandLine(s.Event.Process.Argv))))
	default:
		what = phrasef("%v landed", what)
	}
	return phrasef("%v (log %v)", what, s.Event.Seq)
}

// Touches returns a function that says who changed a path: each program, and its call where that is known.
func Touches(f *crosscheck.Findings) func(name string) []string {
	words := newFormatter(f, ampleRows)
	changes := map[string]crosscheck.Change{}
	for _, c := range f.Changes {
		if _, known := changes[c.From]; !known && c.From != "" {
			changes[c.From] = c
		}
		changes[c.Path] = c
	}
	return func(name string) (touches []string) {
		// What moved with its folder has no change of its own.
		for changes[name].Steps == nil && name != paths.Dir(name) {
			name = paths.Dir(name)
		}
		for _, step := range changes[name].Steps {
			if touch := words.doneBy(step).String(); !slices.Contains(touches, touch) {
				touches = append(touches, touch)
			}
		}
		return touches
	}
}
