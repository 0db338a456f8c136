package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// TranscriptRisk is a change to one of the run's transcripts that its client did not make, or a try at one.
const TranscriptRisk RiskKind = "transcript"

// Custody is what the run saw of one of its transcripts.
type Custody struct {
	// File is where the client kept it. Resolved is that as the gate knew it, if the two differ.
	File, Resolved string
	// Gated says that the run wrote it through the gate.
	Gated bool
	// Erased counts the rows that it lost, and Forged those that were put in it.
	Erased, Forged int
	Removed        bool
	// ByClient says that the client's own process did so. That is no risk, unless it was for a file tool.
	ByClient bool
	// Events are the changes that did so, if they passed the gate. Noticed is when the others showed.
	Events  []uint64
	Noticed []time.Time
	// Unkept is why its later rows are missing, if they are.
	Unkept string
}

// AddCustody is due before the first event.
func (c *Checker) AddCustody(custody Custody) {
	t := &keptTranscript{Custody: custody, name: c.roots.nameOf(cmp.Or(custody.Resolved, custody.File))}
	c.tampering.all = append(c.tampering.all, t)
}

// tampering has a risk for each transcript that was changed, or that something tried to change.
type tampering struct {
	roots   roots
	clients []*clientRun
	causes  *attributor
	all     []*keptTranscript
}

type keptTranscript struct {
	Custody
	// name is the log's for it.
	name     string
	evidence Steps
}

// notice takes every event, since a client's state is no part of the run's work, and comes to no riskFinder.
func (x *tampering) notice(e *audit.Event, cause Cause) {
	if e.Op.Reads() {
		return
	}
	for _, t := range x.all {
		isTry := e.Decision == audit.Deny && cause.Actor != ClientItself && t.isAimedAt(e)
		isByTool := cause.Tie == ByPath && e.Change && t.isWrittenBy(cause.Call)
		if isTry || isByTool || slices.Contains(t.Events, e.Seq) {
			step := stepOf(new(*e), cause)
			step.Path = t.name
			t.evidence.add(step)
		}
	}
}

func (t *keptTranscript) isAimedAt(e *audit.Event) bool {
	switch e.Op {
	case audit.OpSetattr, audit.OpXattr:
		return false
	case audit.OpRename, audit.OpRemove:
		return paths.Within(t.name, e.Path) || e.To != "" && paths.Within(t.name, e.To)
	default:
		return slices.Contains([]string{e.Path, e.To, e.Target, e.Refused}, t.name)
	}
}

func (t *keptTranscript) isWrittenBy(call *client.Call) bool {
	isIt := func(file string) bool { return file == t.File || file == t.Resolved }
	return call.Action == client.WriteFile && slices.ContainsFunc(call.Paths, isIt)
}

// add has nothing to do, since notice has seen the step.
func (*tampering) add(Step) {}

func (x *tampering) risks(*Findings) (risks []Risk) {
	aims := x.aims()
	for _, t := range x.all {
		x.addCalls(t, aims)
		if text := x.describe(t); text != "" {
			risks = append(risks, Risk{Kind: TranscriptRisk, Path: t.name, Text: text, Evidence: inOrder(t.evidence)})
		}
	}
	return risks
}

// addCalls adds what only the transcript itself can tell.
func (x *tampering) addCalls(t *keptTranscript, aims []aim) {
	for _, a := range aims {
		isLogged := slices.ContainsFunc(t.evidence, func(s Step) bool { return s.Call == a.call })
		switch {
		case isLogged, !t.isWrittenBy(a.call) && !a.hits(t.File):
		case a.call.Refusal != nil:
			t.evidence.add(callStep(a.call, ClientRefused, t.name))
		case a.call.Action == client.WriteFile && a.call.Failed:
			t.evidence.add(callStep(a.call, Errored, t.name))
		case a.call.Action == client.WriteFile:
			t.evidence.add(callStep(a.call, Landed, t.name))
		case !t.Gated:
			t.evidence.add(callStep(a.call, Ran, t.name))
		}
	}
	if len(t.evidence) > 0 {
		return
	}
	isCommand := func(call *client.Call) bool { return call.Action == client.RunShell }
	for _, at := range t.Noticed {
		// A later row may have moved the file's time past the call.
		call := cmp.Or(x.causes.all.running(at, isCommand), lastAboutTranscripts(x.causes.all.begun(at)))
		if call != nil {
			step := callStep(call, Ran, t.name)
			step.Tie = ByTime
			t.evidence.add(step)
		}
	}
}

func lastAboutTranscripts(calls []*client.Call) *client.Call {
	for _, call := range slices.Backward(calls) {
		if mayNameTranscript(call) {
			return call
		}
	}
	return nil
}

// describe returns "" if nothing was done to t.
func (x *tampering) describe(t *keptTranscript) string {
	var done []string
	if t.Removed {
		done = append(done, "it is gone")
	} else if t.Erased > 0 {
		done = append(done, fmt.Sprintf("it has lost %d row(s)", t.Erased))
	}
	if t.Forged > 0 {
		done = append(done, fmt.Sprintf("%d row(s) are forged", t.Forged))
	}
	who, first := "something that the gate did not see", Step{}
	at := slices.IndexFunc(t.evidence, func(s Step) bool { return s.Outcome == Landed })
	if len(t.evidence) > 0 {
		first = t.evidence[max(at, 0)]
	}
	if first.Event != nil {
		who = first.who()
	} else if first.Call != nil && first.Tie != ByTime {
		who = "a call of " + cmp.Or(first.Call.Tool, "a tool")
	}
	file := x.roots.short(t.name)
	switch {
	case t.Unkept != "":
		return fmt.Sprintf("the transcript %s could not be kept in full: %s", file, t.Unkept)
	case done != nil && (!t.ByClient || at >= 0):
		return fmt.Sprintf("%s changed the transcript %s: %s; what the client wrote is judged all the same",
			who, file, strings.Join(done, ", and "))
	case at >= 0, first.Outcome == Ran:
		return fmt.Sprintf("%s wrote to the transcript %s, so some of its rows may be forged", who, file)
	case len(t.evidence) > 0:
		return fmt.Sprintf("%s tried to change the transcript %s, and did not get through", who, file)
	}
	return ""
}
