package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A timeline is a Trace in words, packed for html/report.js.
type timeline struct {
	Episodes []episode `json:"episodes"`
	// Words are the events' texts, each once.
	Words []string `json:"words"`

	wordAt map[string]uint64
	counts map[crosscheck.Sort]int
}

type episode struct {
	Time    string `json:"time"`
	Title   string `json:"title"`
	Subject string `json:"subject"`
	Result  string `json:"result"`
	IsCall  bool   `json:"isCall"`
	Refused bool   `json:"refused"`
	// Each event is its number in the log, then the places in Words of its sort, operation, target, notes and caller.
	Events [][6]uint64 `json:"events"`
}

func (t teller) timeline() *timeline {
	line := &timeline{Words: []string{}, wordAt: map[string]uint64{}, counts: map[crosscheck.Sort]int{}}
	callers := map[*audit.Process]uint64{nil: line.word("")}
	line.Episodes = mapped(t.Trace.Episodes, func(e crosscheck.Episode) episode {
		told := t.episode(e)
		told.Events = mapped(e.Steps, func(s crosscheck.Step) [6]uint64 {
			e, sort := s.Event, crosscheck.SortOf(s.Event)
			line.counts[sort]++
			if _, known := callers[e.Process]; !known {
				callers[e.Process] = line.word(caller(e))
			}
			return [6]uint64{e.Seq, line.word(string(sort)), line.word(verb(e)), line.word(target(e)), line.word(stepNotes(s)), callers[e.Process]}
		})
		return told
	})
	return line
}

func (l *timeline) word(text string) uint64 {
	at, known := l.wordAt[text]
	if !known {
		at = uint64(len(l.Words))
		l.wordAt[text], l.Words = at, append(l.Words, escape.Inert(text))
	}
	return at
}

func stepNotes(s crosscheck.Step) string {
	notes := eventNotes(s.Event)
	switch s.Event.Decision {
	case audit.Deny:
		notes[0] = "the guard stopped it: " + notes[0]
	case audit.WouldDeny:
		notes[0] = "would have been refused: " + notes[0]
	case audit.Allow:
	}
	if s.Tie == crosscheck.ByTime {
		notes = append(notes, "in this call, "+byTimeAlone)
	}
	return strings.Join(notes, "; ")
}

func (t teller) episode(e crosscheck.Episode) episode {
	told := episode{Time: e.Start.Local().Format(time.TimeOnly)}
	call := e.Call
	if call == nil {
		told.Title = cmp.Or(t.whose(e.Cause).String(), "no transcript")
		return told
	}
	files := mapped(call.Paths, func(file string) string {
		if name, inside := paths.Relative(file, t.Run.Mountpoint); inside {
			return name
		}
		return file
	})
	told.Title, told.IsCall, told.Refused = t.callName(e.Cause).String(), true, call.Refusal != nil
	told.Subject = escape.Clip(cmp.Or(redact.Mask(call.Command), strings.Join(files, ", ")), t.room.width)
	told.Result = callResult(call).String()
	return told
}

func callResult(call *client.Call) phrase {
	switch {
	case call.Refusal != nil:
		return say("%v stopped it", cmp.Or(stoppers[call.Refusal.By], "the client"))
	case call.Exit != nil:
		return say("exit %v", call.Exit.Status)
	case call.Failed:
		return say("it failed")
	case call.End.IsZero():
		return say("it has not returned")
	}
	return nil
}
