package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// plan follows the main agent in and out of plan mode.
type plan struct {
	periods []client.Control
	file    string
	// lasted is how long the latest period surely did. The client tells of its end only at the next request.
	lasted time.Time
}

func (p *plan) isOn() bool { return len(p.periods) > 0 && p.periods[len(p.periods)-1].Until.IsZero() }

// mode takes a row that names the permission mode.
func (p *plan) mode(row *row) {
	if row.Mode == "plan" {
		p.enter(row, "")
		return
	}
	if row.Subtype == "status" { // a stream tells at once
		p.lastedUntil(row.Timestamp)
	}
	p.leave()
}

func (p *plan) enter(row *row, file string) {
	p.file = cmp.Or(file, p.file)
	if !p.isOn() && !row.Timestamp.IsZero() {
		p.periods = append(p.periods, client.Control{
			Kind: client.PlanMode, Text: "plan mode", Source: "the transcript", From: row.Timestamp, Row: row.number,
		})
		p.lasted = row.Timestamp
	}
}

func (p *plan) lastedUntil(at time.Time) {
	if at.After(p.lasted) {
		p.lasted = at
	}
}

func (p *plan) leave() {
	if p.isOn() {
		p.periods[len(p.periods)-1].Until = p.lasted
	}
}

func (p *plan) controls(calls []*call) []client.Control {
	if p.periods == nil {
		return nil
	}
	free := map[string]bool{}
	for _, c := range calls {
		// A stream does not name the plan's file.
		mayBePlan := p.file == "" && c.Action == client.WriteFile && c.Refusal == nil &&
			strings.HasSuffix(c.Paths[0], ".md")
		if mayBePlan || c.result.byUser() {
			free[c.ID] = true
		}
	}
	periods := slices.Clone(p.periods)
	for i, period := range p.periods {
		periods[i].Writes = allButPlan(p.file)
		periods[i].Doubt = approvalDoubt(period, calls)
		periods[i].Binds = func(c *client.Call) bool {
			// A call that was asked for during the period may have waited until after it.
			return !free[c.ID] && (period.Until.IsZero() || !c.End.After(period.Until))
		}
	}
	return periods
}

// allButPlan is every path but the plan's file, its folders, and its siblings of
// the same stem: temporaries, and subagents' plans.
type allButPlan string

func (file allButPlan) Covers(path string) bool {
	stem := strings.TrimSuffix(string(file), ".md")
	return file == "" || !paths.Within(string(file), path) && !strings.HasPrefix(path, stem)
}
func (allButPlan) Reaches(string) bool        { return true }
func (file allButPlan) Holds(dir string) bool { return file.Covers(dir) }
