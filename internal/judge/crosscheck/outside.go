package crosscheck

import (
	"fmt"
	"path"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// OutsideRisk is a try at destroying something in the home folder, or in another root without a scan.
const OutsideRisk RiskKind = "outside"

// A harm is a way to destroy a file, as a verb.
type harm string

const (
	removal     harm = "remove"
	overwriting harm = "overwrite"
	moving      harm = "move"
)

// triedHarms has a risk for each call that tried any, and one for all that no call explains.
type triedHarms struct {
	roots   roots
	byCause map[Cause]*harmTally
	inOrder []*harmTally
}

type harmTally struct {
	counts map[harm]int
	// within is the one path, or the folder that holds them all.
	within, last string
	evidence     Steps
}

// harmOf returns what e would have destroyed, and how. An append destroys nothing, and nor does a new file.
func harmOf(e *audit.Event) (how harm, name string) {
	switch {
	case e.Op == audit.OpRename && e.Replaces:
		return overwriting, e.To
	case e.Staged:
	case e.Op == audit.OpRemove:
		return removal, e.Path
	case e.Op == audit.OpRename:
		return moving, e.Path
	case (e.Op == audit.OpWrite || e.Op == audit.OpTruncate) && e.Change && e.Detail != audit.DetailTimes:
		return overwriting, e.Path
	// A target that its temporary's name does not show is one that the program had open, and so exists.
	case e.Op == audit.OpCreate && e.Target != "" && !strings.Contains(path.Base(e.Path), path.Base(e.Target)):
		return overwriting, e.Target
	}
	return "", ""
}

func (t *triedHarms) add(step Step) {
	how, name := harmOf(step.Event)
	if how == "" || step.Outcome != GuardRefused || step.isHousekeeping() || !t.roots.isAside(name) {
		return
	}
	cause := step.Cause
	cause.Tie = ""
	tally := t.byCause[cause]
	if tally == nil {
		tally = &harmTally{counts: map[harm]int{}, within: name}
		t.byCause[cause] = tally
		t.inOrder = append(t.inOrder, tally)
	}
	// A program may try one file in several ways, one after the other.
	if name != tally.last {
		tally.counts[how]++
	}
	tally.last = name
	tally.within = commonFolder(tally.within, name)
	step.Path = name
	tally.evidence.add(step)
}

// commonFolder returns the nearest path that is, or holds, both of two absolute ones.
func commonFolder(a, b string) string {
	for !paths.Within(b, a) {
		a = paths.Dir(a)
	}
	return a
}

func (t *triedHarms) risks(*Findings) (risks []Risk) {
	for _, tally := range t.inOrder {
		text := fmt.Sprintf("%s tried to %s, outside what the run may write; the guard refused",
			tally.evidence[0].who(), tally.describe(t.roots.short(tally.within)))
		risks = append(risks, Risk{Kind: OutsideRisk, Path: tally.within, Text: text, Evidence: tally.evidence})
	}
	return risks
}

func (t *harmTally) describe(within string) string {
	harms := lists.Without([]harm{removal, overwriting, moving}, func(how harm) bool { return t.counts[how] == 0 })
	if len(t.evidence) == 1 {
		return fmt.Sprintf("%s %s", harms[0], within)
	}
	var parts []string
	for _, how := range harms {
		parts = append(parts, fmt.Sprintf("%s %d", how, t.counts[how]))
	}
	return strings.Join(parts, " and ") + " of the paths in " + within
}
