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

// riskRow is a risk on one line, which holds the command to look or to recover.
func riskRow(r crosscheck.Risk) row {
	return row{Label: string(crosscheck.Review), Text: riskFinding(r).cited()}
}

// risks has each risk with its evidence. One screen has no room to say again what the lead has said.
func (f formatter) risks(lead []concern) section {
	if f.max != oneScreen || lead == nil {
		return sectionOf(phrasef("Risks: %v", len(f.Risks)), f.Risks, f.max.findings, func(r crosscheck.Risk) row {
			return f.inFull(riskFinding(r), f.max.fewestSteps)
		})
	}
	var rest []crosscheck.Risk
	for i, r := range f.Risks {
		if !slices.ContainsFunc(lead, func(c concern) bool { return c.risk == &f.Risks[i] }) {
			rest = append(rest, r)
		}
	}
	return sectionOf(phrasef("More risks: %v", len(rest)), rest, 4*maxRows, riskRow)
}

// risksInBrief counts the risks, and names their kinds.
func risksInBrief(f *crosscheck.Findings) string {
	kinds := mapped(f.Risks, func(r crosscheck.Risk) string { return string(r.Kind) })
	slices.Sort(kinds)
	return Count(len(f.Risks), "risk") + " to look at (" + strings.Join(slices.Compact(kinds), ", ") + ")"
}

// Risks has a line for each of the first few risks, for the end of a run.
func Risks(f *crosscheck.Findings) string {
	var p page
	concerns := filtered(formatter{f, oneScreen}.concerns(nil), func(c concern) bool { return c.risk != nil })
	if len(concerns) > 1 {
		concerns = lead(concerns)
	}
	for _, c := range concerns {
		if c.risk != nil {
			p.line("risk: %s", riskTitle(*c.risk))
		} else {
			p.line("and %s: %s", c.Label, c.Text)
		}
	}
	return p.String()
}
