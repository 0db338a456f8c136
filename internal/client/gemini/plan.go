package gemini

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// The values of Call.Mode. Only the launch's settings say what the first two are.
const (
	asLaunched, asResumed = "as-launched", "as-resumed"
	planMode              = "plan"
	// yoloMode is what an unattended client leaves plan mode for.
	yoloMode = "yolo"
)

// plan follows a conversation in and out of plan mode. A user may change the mode
// with a key, which leaves no row, so no period lasts beyond their next message.
type plan struct {
	mode    string
	periods []client.Control
	// reached is the time of the latest message or result.
	reached time.Time
}

func planControl(source string, binds func(*client.Call) bool) client.Control {
	control := client.Control{Kind: client.PlanMode, Text: "plan mode", Source: source, Writes: client.AllBut{}}
	control.Binds = func(call *client.Call) bool {
		// Plans are Markdown files, in a folder that settings may put in the project.
		isPlan := call.Action == client.WriteFile && call.Refusal == nil &&
			slices.ContainsFunc(call.Paths, func(file string) bool { return strings.HasSuffix(file, ".md") })
		return !isPlan && binds(call)
	}
	return control
}

// follow takes a call that has just ended, one of all those so far.
func (p *plan) follow(call *client.Call, output string, all []*client.Call) {
	switchTo := func(mode string) {
		p.mode = mode
		// Those that were made along with it may have run before or after it.
		for i := len(all) - 1; i >= 0 && all[i].Row == call.Row; i-- {
			all[i].Mode = ""
		}
	}
	switch {
	case call.Tool == enterPlanTool && strings.HasPrefix(output, "Switching to Plan mode"):
		switchTo(planMode)
		p.beginPeriod(call, call.End)
	case call.Tool == exitPlanTool && strings.HasPrefix(output, "Plan approved"):
		switchTo(yoloMode)
		p.reached = call.Start
		p.endPeriod()
	case call.Refusal == nil || call.Refusal.By != client.PlanMode:
	case len(p.periods) == 0 && (p.mode == asLaunched || p.mode == asResumed):
		p.beginPeriod(call, time.Time{}) // with no start, it is one with the period that the launch asked for
	default:
		p.beginPeriod(call, call.Start)
	}
	p.reached = call.End.Add(time.Millisecond)
}

func (p *plan) isOn() bool { return len(p.periods) > 0 && p.periods[len(p.periods)-1].Until.IsZero() }

func (p *plan) beginPeriod(shownBy *client.Call, from time.Time) {
	if !p.isOn() {
		isLater := func(call *client.Call) bool { return !call.Start.Before(shownBy.Start) }
		period := planControl("the transcript", isLater)
		period.From = from
		period.Row = shownBy.Row
		p.periods = append(p.periods, period)
	}
}

func (p *plan) endPeriod() {
	if p.isOn() {
		p.periods[len(p.periods)-1].Until = p.reached
	}
}

func (p *plan) resume() {
	p.mode = asResumed
	p.endPeriod()
}
