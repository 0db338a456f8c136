package codex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A script is one call in code mode: JavaScript that calls the tools. Those inner calls are
// the transcript's. Their items do not name the script, and a call that was refused, that the
// sandbox stopped early or that is still running has none: only the script's text shows it.
type script struct {
	id         string
	row        int
	start, end time.Time
	turn       turn
	sequential bool
	// escalates says that its text asks somewhere for a way out of the sandbox.
	escalates bool
	// planned has a call for each request in its text.
	planned []*call
	// last is the latest that got an item, and free is when the next can have begun.
	last *call
	free time.Time
}

func (r *reader) startScript(row *row) {
	code := row.Payload.Input
	outline := outlineOf(code)
	s := &script{
		id:         row.Payload.CallID,
		row:        row.number,
		start:      row.Time,
		free:       row.Time,
		turn:       r.turn,
		sequential: outline.sequential,
		escalates:  strings.Contains(code, "require_escalated") || strings.Contains(code, "additional_permissions"),
	}
	for _, q := range outline.requests {
		s.planned = append(s.planned, s.call(q))
	}
	r.scripts = append(r.scripts, s)
	r.waits[s.id] = s
}

func (s *script) call(q request) *call {
	q.escalates = q.escalates || s.escalates && (q.command == "" || !s.sequential)
	c := q.call(s.turn)
	c.Start = s.start
	c.Row = s.row
	return c
}

// A command is not left running before it has had this long.
const shortestYield = 250 * time.Millisecond

// callInScript returns the call for an item that is no direct call's.
func (r *reader) callInScript(row *row) *call {
	it := &row.Payload.Item
	started := row.started()
	s, c := r.plannedFor(it, started)
	if s == nil { // the user's own command, or one whose script is on a damaged line
		s = &script{row: row.number, free: started.Add(-shortestYield), turn: r.turn, escalates: true}
	}
	if c == nil {
		c = s.call(request{tool: it.tool()})
	}
	if !c.listed { // or it is a command that outlived its script
		c.Start = s.free
		c.End = cmp.Or(s.end, row.ended())
		r.list(c)
	}
	// Only a command's item gives its start late.
	c.ID = it.ID
	if it.Type != commandItem {
		c.Start = started
	}
	s.last = c
	if s.sequential && (it.Type != commandItem || row.ended().Sub(started) < shortestYield) {
		s.free = row.ended()
	}
	return c
}

func (it *item) tool() string {
	switch it.Type {
	case commandItem:
		return shellTool
	case patchItem:
		return patchTool
	}
	return serverPrefix + serverName(it.Server) + "__" + serverName(it.Tool)
}

// Scripts seldom overlap, so no more than these are searched for one that is still going.
const maxOverlap = 32

// plannedFor returns the script that was running at started, if any, and its request for the item if one fits.
func (r *reader) plannedFor(it *item, started time.Time) (*script, *call) {
	begun, _ := slices.BinarySearchFunc(r.scripts, started.Add(time.Millisecond), func(s *script, at time.Time) int {
		return s.start.Compare(at)
	})
	running := slices.DeleteFunc(slices.Clone(r.scripts[max(0, begun-maxOverlap):begun]), func(s *script) bool {
		return !s.end.IsZero() && s.end.Before(started)
	})
	for _, fits := range []func(*call) bool{it.isExactly, it.mayBe} {
		for _, s := range slices.Backward(running) {
			awaits := func(c *call) bool { return c.status == "" && c.Refusal == nil && fits(c) }
			if at := slices.IndexFunc(s.planned, awaits); at >= 0 {
				return s, s.planned[at]
			}
		}
	}
	if len(running) > 0 {
		return running[0], nil
	}
	return nil, nil
}

func (it *item) isExactly(c *call) bool {
	switch it.Type {
	case commandItem:
		return c.Action == client.RunShell && c.Command == commandOf(it.Command)
	case patchItem:
		return c.Action == client.WriteFile &&
			slices.Equal(slices.Sorted(slices.Values(c.Paths)), slices.Sorted(slices.Values(it.files(c.turn.dir))))
	}
	return c.Tool == it.tool()
}

// mayBe is for a request whose arguments the script works out as it runs.
func (it *item) mayBe(c *call) bool { return c.Tool == it.tool() && c.Command == "" && c.Paths == nil }

func (r *reader) readScriptResult(s *script, row *row) {
	out := row.Payload.Output
	if rest, yielded := strings.CutPrefix(out.first(), "Script running with cell ID "); yielded {
		cell, _, _ := strings.Cut(rest, "\n")
		r.cells[cell] = s
		return
	}
	if !s.end.IsZero() {
		return
	}
	s.end = row.Time
	if text, failed := out.thrown(); failed {
		r.blame(s, text, row)
	}
	r.addUnrecorded(s, out)
}

// addUnrecorded adds the commands that may have run without getting an item, and the calls that were refused.
func (r *reader) addUnrecorded(s *script, out output) {
	var commands []*call
	count, recorded := 0, 0
	for _, c := range s.planned {
		switch {
		case c.status != "":
			recorded++
			continue
		case c.Refusal == nil && c.Action == client.RunShell:
			commands = append(commands, c)
		// A patch that ran has an item, once it has ended.
		case c.Refusal == nil && c.Action != client.ReadFile && !s.end.IsZero():
			continue
		}
		c.ID = s.id
		c.End = s.end
		if count > 0 {
			c.ID = fmt.Sprintf("%s#%d", s.id, count+1)
		}
		count++
		r.list(c)
	}
	printed := out.printed()
	if s.sequential && len(commands) == 1 && recorded == 0 && len(printed) == 1 && printed[0] != nil {
		commands[0].exit(*printed[0], s.end)
	}
	for _, c := range commands {
		c.noteReadOnly(out.readOnly() >= len(commands))
	}
}
