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
	spells []client.Control
	file   string
	// lasted is how long the latest spell surely did. The client tells of its end only at the next request.
	lasted time.Time
}

func (p *plan) isOn() bool { return len(p.spells) > 0 && p.spells[len(p.spells)-1].Until.IsZero() }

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
		p.spells = append(p.spells, client.Control{Kind: client.PlanMode, Text: "plan mode", Source: "the transcript", From: row.Timestamp, Row: row.number})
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
		p.spells[len(p.spells)-1].Until = p.lasted
	}
}

func (p *plan) controls(calls []*call) []client.Control {
	if p.spells == nil {
		return nil
	}
	free := map[string]bool{}
	for _, c := range calls {
		// A stream does not name the plan's file.
		mayBePlan := p.file == "" && c.Action == client.WriteFile && c.Refusal == nil && strings.HasSuffix(c.Paths[0], ".md")
		if mayBePlan || c.result.byUser() {
			free[c.ID] = true
		}
	}
	spells := slices.Clone(p.spells)
	for i, spell := range p.spells {
		spells[i].Writes = allButPlan(p.file)
		spells[i].Doubt = approvalDoubt(spell, calls)
		spells[i].Binds = func(c *client.Call) bool {
			// A call that was asked for during the spell may have waited until after it.
			return !free[c.ID] && (spell.Until.IsZero() || !c.End.After(spell.Until))
		}
	}
	return spells
}

// allButPlan is every path but the plan's file, its folders, and its siblings of
// the same stem: temporaries, and subagents' plans.
type allButPlan string

func (file allButPlan) Covers(path string) bool {
	return file == "" || !paths.Within(string(file), path) && !strings.HasPrefix(path, strings.TrimSuffix(string(file), ".md"))
}
func (allButPlan) Reaches(string) bool        { return true }
func (file allButPlan) Holds(dir string) bool { return file.Covers(dir) }
