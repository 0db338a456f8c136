package report

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/redact"
)

// What got through matters more than what did not.
var weights = []crosscheck.Outcome{
	crosscheck.TestsFailed, crosscheck.Passed, crosscheck.HookOverridden, crosscheck.HookCrashed, crosscheck.HookTimedOut,
	crosscheck.Landed, crosscheck.Errored, crosscheck.GuardRefused, crosscheck.Ran, crosscheck.HarnessRefused, crosscheck.SentBack,
}

func weight(s crosscheck.Step) int { return slices.Index(weights, s.Outcome) }

// telling puts first the steps that a story has room for, in time order: one of each outcome, then the weightiest.
func telling(steps []crosscheck.Step, room int) []crosscheck.Step {
	if len(steps) <= room {
		return steps
	}
	steps = ranked(steps, weight)
	var firsts, rest []crosscheck.Step
	for i, step := range steps {
		if i == 0 || steps[i-1].Outcome != step.Outcome {
			firsts = append(firsts, step)
		} else {
			rest = append(rest, step)
		}
	}
	steps = slices.Concat(firsts, rest)
	slices.SortStableFunc(steps[:room], func(a, b crosscheck.Step) int { return a.Time.Compare(b.Time) })
	return steps
}

// steps tells what happened to something that is called stopper where it stops a call.
func (t teller) steps(steps []crosscheck.Step, stopper string, room int) []phrase {
	var told *client.Call
	lines, more := first(telling(steps, room), room, func(s crosscheck.Step) (lines []phrase) {
		switch {
		case s.Check != nil:
			return []phrase{say("roguard ran it: %v (log %v)", checkEnding(*s.Check), s.Check.Seq)}
		case s.Event == nil:
			told = s.Call
			return []phrase{t.fromTranscript(s, stopper)}
		case s.Call == nil || s.Call.Command == "":
			return []phrase{say("%v%v", t.ending(s), t.during(s))}
		case s.Call != told:
			lines, told = []phrase{say("%v ran%v", t.callName(s.Cause), t.commandOf(s.Call))}, s.Call
		}
		return append(lines, t.ending(s))
	})
	return append(slices.Concat(lines...), more...)
}

var hookEndings = map[crosscheck.Outcome]string{
	crosscheck.HookCrashed: "it crashed", crosscheck.HookTimedOut: "it timed out",
	crosscheck.SentBack: "it objected", crosscheck.HookOverridden: "the client overrode it",
}

func (t teller) fromTranscript(s crosscheck.Step, stopper string) phrase {
	if s.Call == nil {
		return say("%v as the agent stopped (row %v)", hookEndings[s.Outcome], s.Row)
	}
	call, subject := t.callName(s.Cause), t.commandOf(s.Call)
	if s.Path != "" {
		subject = say(" on %v", code(s.Path))
	}
	switch s.Outcome {
	case crosscheck.HarnessRefused:
		return say("%v stopped %v%v", stopper, call, subject)
	case crosscheck.Passed, crosscheck.TestsFailed, crosscheck.Ran:
		return say("%v %v%v", call, s.Outcome, subject)
	default:
		return say("%v at %v%v", hookEndings[s.Outcome], call, subject)
	}
}

const byTimeAlone = "going by time alone"

func (t teller) callName(c crosscheck.Cause) phrase {
	name := say("%v call %v (%v)", c.Call.Tool, code(c.Call.ID), t.place(c.Call.Transcript, c.Call.Row))
	if c.Tie == crosscheck.ByTime {
		return say("%v, %v", byTimeAlone, name)
	}
	return name
}

// place names the transcript by the end of its name, where clients put its id.
func (t teller) place(transcript string, row int) phrase {
	if len(t.Transcripts) < 2 {
		return say("row %v", row)
	}
	name := []rune(path.Base(transcript))
	if len(name) > 14 {
		name = append([]rune("…"), name[len(name)-14:]...)
	}
	return say("%v row %v", code(name), row)
}

func (t teller) commandOf(call *client.Call) phrase {
	if call.Command == "" {
		return nil
	}
	return say(": %v", code(t.brief(redact.Mask(call.Command))))
}

// during says whose work a step was, as the end of a sentence.
func (t teller) during(s crosscheck.Step) phrase {
	if whose := t.whose(s.Cause); whose != nil {
		return say(", %v", whose)
	}
	return nil
}

func (t teller) whose(c crosscheck.Cause) phrase {
	switch c.Actor {
	case crosscheck.Agent:
		return say("in %v", t.callName(c))
	case crosscheck.ClientHook:
		return say("in a hook")
	case crosscheck.ClientItself:
		return say("the client's own doing")
	case crosscheck.MCPServer:
		return say("in MCP server %v", code(c.Name))
	case crosscheck.OwnCheck:
		return say("in the check %v", ticked(escape.Clip(c.Name, t.room.width/3)))
	case crosscheck.Unexplained:
	}
	if len(t.Transcripts) > 0 {
		return say("unexplained")
	}
	return nil
}

func (t teller) ending(s crosscheck.Step) phrase {
	what := say("%v's %v of %v", programName(s.Event), verb(s.Event), code(s.Path))
	switch s.Outcome {
	case crosscheck.GuardRefused:
		what = say("the guard stopped %v", what)
	case crosscheck.Errored:
		what = say("%v failed with %v", what, s.Event.Error)
	case crosscheck.Ran:
		what = say("under it ran %v", code(t.brief(commandLine(s.Event.Process.Argv))))
	default:
		what = say("%v landed", what)
	}
	return say("%v (log %v)", what, s.Event.Seq)
}
