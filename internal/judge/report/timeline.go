package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A timeline is a Trace in words, packed for html/report.js.
type timeline struct {
	Episodes []episode `json:"episodes"`
	// Words are the events' texts, each once.
	Words   []string `json:"words"`
	Omitted int      `json:"-"`

	wordAt map[string]uint64
	counts map[crosscheck.Class]int
}

type episode struct {
	Time    string `json:"time"`
	Title   string `json:"title"`
	Subject string `json:"subject"`
	Result  string `json:"result"`
	IsCall  bool   `json:"isCall"`
	Refused bool   `json:"refused"`
	// Each event is its number in the log, then the indexes in Words of its class, operation, target, notes and caller.
	Events [][6]uint64 `json:"events"`
}

func (f formatter) timeline() *timeline {
	line := &timeline{Omitted: f.Trace.Omitted, wordAt: map[string]uint64{}, counts: map[crosscheck.Class]int{}}
	callers := map[*audit.Process]uint64{nil: line.word("")}
	line.Episodes = mapped(f.Trace.Episodes, func(e crosscheck.Episode) episode {
		view := f.episode(e)
		view.Events = mapped(e.Steps, func(s crosscheck.Step) [6]uint64 {
			e, class := s.Event, crosscheck.ClassOf(s.Event)
			line.counts[class]++
			if _, known := callers[e.Process]; !known {
				callers[e.Process] = line.word(caller(e))
			}
			return [6]uint64{
				e.Seq, line.word(string(class)), line.word(verb(e)), line.word(target(withTildes(e, f.Run.Home))),
				line.word(stepNotes(s)), callers[e.Process],
			}
		})
		return view
	})
	return line
}

// Count returns how many events are of a class.
func (l *timeline) Count(class crosscheck.Class) int { return l.counts[class] }

// word returns the index of text in Words, to which it adds a new one.
func (l *timeline) word(text string) uint64 {
	at, known := l.wordAt[text]
	if !known {
		at = uint64(len(l.Words))
		l.wordAt[text] = at
		l.Words = append(l.Words, escape.Inert(text))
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

func (f formatter) episode(e crosscheck.Episode) episode {
	view := episode{Time: e.Start.Local().Format(time.TimeOnly)}
	call := e.Call
	if call == nil {
		view.Title = cmp.Or(f.whose(e.Cause).String(), "no transcript")
		return view
	}
	files := mapped(call.Paths, func(file string) string { return string(f.path(f.NameOf(file))) })
	view.Title = f.callName(e.Cause).String()
	view.IsCall = true
	view.Refused = call.Refusal != nil
	view.Subject = escape.Clip(cmp.Or(redact.Text(call.Command), strings.Join(files, ", ")), f.max.width)
	view.Result = callResult(call).String()
	return view
}

func callResult(call *client.Call) phrase {
	switch {
	case call.Refusal != nil:
		return phrasef("%v stopped it", cmp.Or(stoppers[call.Refusal.By], "the client"))
	case call.Exit != nil:
		return phrasef("exit %v", call.Exit.Status)
	case call.Failed:
		return phrasef("it failed")
	case call.End.IsZero():
		return phrasef("it has not returned")
	}
	return nil
}
