package crosscheck

import (
	"cmp"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Client is one client's side of a run: the conversations that it held under the same settings.
type Client struct {
	// Descriptor is nil if nothing is known of the client but its transcripts.
	Descriptor  *client.Client
	Setup       client.Setup
	Transcripts []*client.Transcript
}

// A side is a Client, cut down to what it did during the run.
type side struct {
	Client
	// calls are in the order of their start.
	calls        []*client.Call
	transcriptOf map[*client.Call]*client.Transcript
	// hasPast says that a conversation made calls before the run.
	hasPast bool
}

func newSide(run audit.Run, one Client, seen repeats) *side {
	s := &side{Client: one, transcriptOf: map[*client.Call]*client.Transcript{}}
	s.Descriptor = cmp.Or(one.Descriptor, &client.Client{})
	s.Transcripts = nil
	for _, whole := range one.Transcripts {
		t := during(run, whole)
		s.hasPast = s.hasPast || whole.Forked || slices.ContainsFunc(whole.Calls, func(c *client.Call) bool { return c.Start.Before(run.Started.Truncate(time.Millisecond)) })
		seen.drop(t)
		for _, call := range t.Calls {
			s.transcriptOf[call], call.Transcript = t, t.Name
			anchor(call, run.Mountpoint)
		}
		s.Transcripts, s.calls = append(s.Transcripts, t), append(s.calls, t.Calls...)
	}
	slices.SortStableFunc(s.calls, byStart)
	s.adoptSubagents()
	return s
}

// anchor is for a format that does not name its folder.
func anchor(call *client.Call, dir string) {
	lists := [][]string{call.Paths}
	if r := call.Refusal; r != nil {
		lists = append(lists, r.Writes, r.Reads, r.Mentions)
	}
	for _, list := range lists {
		for i, file := range list {
			list[i] = paths.Absolute(dir, file)
		}
	}
}

func (s *side) damaged() bool {
	return slices.ContainsFunc(s.Transcripts, func(t *client.Transcript) bool { return len(t.Damaged) > 0 })
}

func (s *side) hookRuns() (runs []client.HookRun) {
	for _, t := range s.Transcripts {
		runs = append(runs, t.HookRuns...)
	}
	slices.SortStableFunc(runs, func(a, b client.HookRun) int { return a.Time.Compare(b.Time) })
	return runs
}

// controls returns the settings' and the transcripts', each with a Binds that says all about which calls it binds.
func (s *side) controls() (all []client.Control) {
	add := func(control client.Control, shownIn *client.Transcript) {
		binds := control.Binds
		control.Binds = func(call *client.Call) bool {
			t := s.transcriptOf[call]
			inherits := t != nil && shownIn != nil && t.Subagent && len(t.Controls) == 0 && !shownIn.Subagent && t.Conversation == shownIn.Conversation
			return t != nil && (shownIn == nil || t == shownIn || inherits) && inForce(control, call.Start) && (binds == nil || binds(call))
		}
		all = append(all, control)
	}
	for _, control := range s.Setup.Controls {
		control.Doubt = cmp.Or(control.Doubt, s.resumptionDoubt(control))
		add(control, nil)
	}
	for _, t := range s.Transcripts {
		for _, control := range t.Controls {
			add(control, t)
		}
	}
	return all
}

func inForce(control client.Control, at time.Time) bool {
	return !at.Before(control.From) && (control.Until.IsZero() || at.Before(control.Until))
}
