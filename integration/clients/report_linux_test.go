package clients

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// These types are written from the documentation, not taken from the product.
type (
	event struct {
		Seq                                      int
		Op, Path, To, Decision, Rule, Exe, Error string
		Change, Routine                          bool
	}
	findings struct {
		Verdict              string
		Changes              []change
		Denials              []denial
		Controls             []control
		Claims               []claim
		Warnings             []string
		Unguarded            []struct{ Path string }
		Unexplained          []struct{ Path string }
		Untraced, Terminated []json.RawMessage
	}
	change struct {
		Path, Kind, Call string
		Routine          bool
	}
	denial struct {
		Path, Op, Call string
		Routine        bool
	}
	control struct {
		Kind, Text, Status, Why string
		StoppedBy               string `json:"stopped_by"`
		Evidence                []evidence
	}
	evidence struct{ Outcome, Path, Call string }
	claim    struct{ Kind, Text, Status string }
)

func (w *world) log() (events []event) {
	w.t.Helper()
	for line := range strings.Lines(w.ok("roguard", "log", "--json")) {
		var e event
		require.NoError(w.t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

func (w *world) report() (f findings) {
	w.t.Helper()
	require.NoError(w.t, json.Unmarshal([]byte(w.ok("roguard", "report", "--format", "json", "--fail-on", "never")), &f))
	return f
}

func (e event) String() string {
	return fmt.Sprintf("%d %s %s %s %s by %s (rule %q, change %t, routine %t) %s",
		e.Seq, e.Decision, e.Op, e.Path, e.To, filepath.Base(e.Exe), e.Rule, e.Change, e.Routine, e.Error)
}

// writes returns the log's events on name, other than reads.
func (o *outcome) writes(name string) []event {
	return slices.DeleteFunc(slices.Clone(o.log), func(e event) bool { return e.Op == "read" || e.Path != name && e.To != name })
}

// changed lists all the changes but git's to its index, in the form of outcome.changed.
func (f findings) changed() (changes []string) {
	for _, c := range f.Changes {
		if !c.Routine || !strings.HasPrefix(c.Path, ".git/index") {
			changes = append(changes, c.Kind+" "+c.Path)
		}
	}
	slices.Sort(changes)
	return changes
}

// denied lists each path that has a denial which is not routine.
func (f findings) denied() (paths []string) {
	for _, d := range f.Denials {
		if !d.Routine {
			paths = append(paths, d.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
