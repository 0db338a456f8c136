package report

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// riskWidth leaves room for a long path and a flag that repeats it.
const riskWidth = 4 * clipWidth

type jsonRisk struct {
	Kind     crosscheck.RiskKind `json:"kind"`
	Path     escape.String       `json:"path"`
	Text     escape.String       `json:"text"`
	Evidence []jsonStep          `json:"evidence"`
}

func riskJSON(r crosscheck.Risk) jsonRisk {
	return jsonRisk{
		Kind: r.Kind, Path: escape.String(r.Path), Text: escape.String(r.Text), Evidence: mapped(r.Evidence, stepJSON),
	}
}

func riskTitle(r crosscheck.Risk) phrase {
	return phrasef("%v: %v", r.Kind, escape.Clip(r.Text, riskWidth))
}

// riskFinding is for a format that lists risks among the other findings.
func riskFinding(r crosscheck.Risk) finding {
	return finding{
		subject: ofRisk, status: string(crosscheck.Review), fails: true,
		title: riskTitle(r), stopper: "the client", steps: r.Evidence, file: r.Path,
	}
}

func (f formatter) risks() section {
	return sectionOf(phrasef("Risks: %v", len(f.Risks)), f.Risks, f.max.findings, func(r crosscheck.Risk) row {
		return f.inFull(riskFinding(r), f.max.fewestSteps)
	})
}

// risksInBrief counts the risks, and names their kinds.
func risksInBrief(f *crosscheck.Findings) string {
	kinds := mapped(f.Risks, func(r crosscheck.Risk) string { return string(r.Kind) })
	slices.Sort(kinds)
	return Count(len(f.Risks), "risk") + " to look at (" + strings.Join(slices.Compact(kinds), ", ") + ")"
}

// Risks has a line for each of the first few risks, for the end of a run.
func Risks(f *crosscheck.Findings) string {
	const shown = 3
	var p page
	for _, r := range f.Risks[:min(shown, len(f.Risks))] {
		p.line("risk: %s", riskTitle(r))
	}
	if more := len(f.Risks) - shown; more > 0 {
		p.line("and %s", Count(more, "more risk"))
	}
	return p.String()
}
