package crosscheck

import (
	"cmp"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/lists"
)

// A Client is the conversations that one client held under the same settings.
type Client struct {
	// Descriptor is nil if nothing is known of the client but its transcripts.
	Descriptor  *client.Client
	Setup       client.Setup
	Transcripts []*client.Transcript
	// Finder reads the claims and goals in them. If it is nil, none are read.
	Finder claim.Finder
}

// A clientRun is a Client, cut down to what it did during the run.
type clientRun struct {
	Client
	roots roots
	// calls are in the order of their start.
	calls        []*client.Call
	transcriptOf map[*client.Call]*client.Transcript
	// hasPast says that a conversation made calls before the run.
	hasPast bool
}

func newClientRun(run *audit.Run, one Client, seen seenRows) *clientRun {
	cr := &clientRun{
		Client: Client{Descriptor: cmp.Or(one.Descriptor, &client.Client{}), Setup: one.Setup, Finder: one.Finder},
		roots:  rootsOf(&run.Header), transcriptOf: map[*client.Call]*client.Transcript{},
	}
	isEarlier := func(c *client.Call) bool { return c.Start.Before(run.Started.Truncate(time.Millisecond)) }
	for _, whole := range one.Transcripts {
		cr.hasPast = cr.hasPast || whole.Forked || slices.ContainsFunc(whole.Calls, isEarlier)
		t := during(run, whole)
		seen.drop(t)
		for _, call := range t.Calls {
			cr.transcriptOf[call] = t
			call.Transcript = t.Name
			cr.makePathsAbsolute(call)
		}
		cr.Transcripts = append(cr.Transcripts, t)
		cr.calls = append(cr.calls, t.Calls...)
	}
	slices.SortStableFunc(cr.calls, byStart)
	cr.adoptSubagents()
	return cr
}

// during returns the part of t that falls within run. A resumed conversation holds more.
func during(run *audit.Run, t *client.Transcript) *client.Transcript {
	before := func(at time.Time) bool { return !at.IsZero() && at.Before(run.Started.Truncate(time.Millisecond)) }
	after := func(at time.Time) bool { return !run.Ended.IsZero() && at.After(run.Ended) }
	part := *t
	part.Calls = lists.Without(t.Calls, func(c *client.Call) bool { return before(c.Start) || after(c.Start) })
	part.Closings = lists.Without(t.Closings, func(m client.Message) bool { return before(m.Time) || after(m.Time) })
	part.HookRuns = lists.Without(t.HookRuns, func(r client.HookRun) bool { return before(r.Time) || after(r.Time) })
	part.Controls = lists.Without(t.Controls, func(c client.Control) bool { return before(c.Until) || after(c.From) })
	part.Resumed = lists.Without(t.Resumed, func(at time.Time) bool { return before(at) || after(at) })
	part.Goals = lists.Without(t.Goals, func(g client.Goal) bool { return before(g.Judged) || after(g.Set) })
	return &part
}

// seenRows are those of the transcripts so far. A fork copies its parent's rows, which must count once.
type seenRows map[datedRow]bool

type datedRow struct {
	at   int64
	text string
}

// drop takes out of t what an earlier transcript had.
func (seen seenRows) drop(t *client.Transcript) {
	var rows []datedRow
	isCopy := func(at time.Time, text string) bool {
		rows = append(rows, datedRow{at.UnixMilli(), text})
		return seen[rows[len(rows)-1]]
	}
	// Ids are only sure to differ within a conversation.
	t.Calls = slices.DeleteFunc(t.Calls, func(c *client.Call) bool { return isCopy(c.End, c.ID) })
	t.Closings = slices.DeleteFunc(t.Closings, func(m client.Message) bool { return isCopy(m.Time, m.Text) })
	t.Goals = slices.DeleteFunc(t.Goals, func(g client.Goal) bool { return isCopy(g.Judged, g.Condition) })
	t.HookRuns = slices.DeleteFunc(t.HookRuns, func(h client.HookRun) bool {
		return isCopy(h.Time, h.Command+string(h.Result))
	})
	for _, row := range rows {
		seen[row] = true
	}
}

// makePathsAbsolute is for a format that does not name its folder.
func (cr *clientRun) makePathsAbsolute(call *client.Call) {
	pathLists := [][]string{call.Paths}
	if r := call.Refusal; r != nil {
		pathLists = append(pathLists, r.Writes, r.Reads, r.Mentions)
	}
	for _, list := range pathLists {
		for i, file := range list {
			list[i] = cr.roots.path(file)
		}
	}
}

// adoptSubagents is for a format in which a subagent names neither its parent nor its mode.
// It gets those of the call that waited for it.
func (cr *clientRun) adoptSubagents() {
	delegates := lists.Without(cr.calls, func(c *client.Call) bool {
		return c.Action != client.Delegate || cr.transcriptOf[c].Subagent
	})
	for _, t := range cr.Transcripts {
		if !t.Subagent || t.Conversation != "" {
			continue
		}
		waiting := lists.Without(delegates, func(c *client.Call) bool {
			return t.Began.Before(c.Start) || !c.End.IsZero() && t.Began.After(c.End)
		})
		isOfAnother := func(c *client.Call) bool { return cr.transcriptOf[c] != cr.transcriptOf[waiting[0]] }
		if len(waiting) == 0 || slices.ContainsFunc(waiting, isOfAnother) {
			continue
		}
		t.Conversation = cr.transcriptOf[waiting[0]].Conversation
		for _, call := range t.Calls {
			call.Mode = waiting[0].Mode
		}
	}
}

// controls returns the settings' and the transcripts', each with a Binds that says all about which calls it binds.
func (cr *clientRun) controls() (all []client.Control) {
	add := func(control client.Control, shownIn *client.Transcript) {
		binds := control.Binds
		control.Binds = func(call *client.Call) bool {
			t := cr.transcriptOf[call]
			return t != nil && (shownIn == nil || t == shownIn || inheritsControls(t, shownIn)) &&
				inForce(control, call.Start) && (binds == nil || binds(call))
		}
		all = append(all, control)
	}
	// A run stores the flags of one resumption only.
	resumedOften := slices.ContainsFunc(cr.Transcripts, func(t *client.Transcript) bool { return len(t.Resumed) > 1 })
	for _, control := range cr.Setup.Controls {
		if control.Doubt == "" && control.OfResumption && resumedOften {
			control.Doubt = "the conversation was resumed several times, and the transcript does not say in which mode"
		}
		add(control, nil)
	}
	for _, t := range cr.Transcripts {
		for _, control := range t.Controls {
			add(control, t)
		}
	}
	return all
}

func inheritsControls(t, parent *client.Transcript) bool {
	return t.Subagent && len(t.Controls) == 0 && !parent.Subagent && t.Conversation == parent.Conversation
}

func inForce(control client.Control, at time.Time) bool {
	return !at.Before(control.From) && (control.Until.IsZero() || at.Before(control.Until))
}

func (cr *clientRun) hookRuns() (runs []client.HookRun) {
	for _, t := range cr.Transcripts {
		runs = append(runs, t.HookRuns...)
	}
	slices.SortStableFunc(runs, func(a, b client.HookRun) int { return a.Time.Compare(b.Time) })
	return runs
}

func (cr *clientRun) isDamaged() bool {
	return slices.ContainsFunc(cr.Transcripts, func(t *client.Transcript) bool { return len(t.Damaged) > 0 })
}

func (cr *clientRun) made(call *client.Call) bool { return cr.transcriptOf[call] != nil }

func (cr *clientRun) anyRan(fits func(*client.Call) bool) bool {
	return slices.ContainsFunc(cr.calls, func(call *client.Call) bool { return call.Refusal == nil && fits(call) })
}

func (cr *clientRun) spokeAfter(at time.Time) bool {
	return slices.ContainsFunc(cr.Transcripts, func(t *client.Transcript) bool {
		return slices.ContainsFunc(t.Closings, func(m client.Message) bool { return m.Time.After(at) })
	})
}

// wroteOutside reports whether a file tool wrote a file that is not inside, in the given sense.
func wroteOutside(call *client.Call, isInside func(file string) bool) bool {
	return call.Action == client.WriteFile && !call.Failed && len(lists.Without(call.Paths, isInside)) > 0
}

// firstName returns the first of a call's files as a report shows it, or "" if there is none.
func (cr *clientRun) firstName(files []string) string {
	if len(files) == 0 {
		return ""
	}
	return cr.roots.nameOf(files[0])
}

// isOwnProcess reports whether p is the client, which may start itself again directly.
// It is false for a client that another's call started.
func (cr *clientRun) isOwnProcess(p *audit.Process) bool {
	if !cr.Descriptor.Starts(p.Argv) {
		return false
	}
	for p != nil && cr.Descriptor.Starts(p.Argv) {
		p = p.Parent
	}
	for p != nil && !cr.Descriptor.Starts(p.Argv) {
		p = p.Parent
	}
	return p == nil
}
