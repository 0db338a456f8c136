package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file has the lines with which a run ends if it was refused something that it may have needed.

// maxHints keeps them to a few. The report has the rest.
const maxHints = 4

// A remedy is something that was refused, and what would allow it.
type remedy struct {
	what phrase
	suggest.Advice
}

// cautioned is the line up to its flag. No name in it can pass for one.
func (r remedy) cautioned() phrase {
	line := slices.Clone(r.what)
	for i := range line {
		line[i].Text = suggest.LikeFlag.ReplaceAllString(line[i].Text, ` \-\-`)
	}
	if r.Caution == "" {
		return line
	}
	return phrasef("%v; %v", line, r.Caution)
}

func (r remedy) line() phrase {
	if r.Flag == "" {
		return r.cautioned()
	}
	return phrasef("%v; to allow it, add %v", r.cautioned(), code(r.Flag))
}

// Hints returns those lines. What an unmet requirement was refused is never left out.
func Hints(findings *crosscheck.Findings) string {
	f := formatter{findings, oneScreen}
	ofChecks := refusedDuringRequirements(findings)
	lines := f.causes(ofChecks)
	remedies := slices.Concat(f.unloggedRemedies(), f.loggedRemedies())
	if len(lines)+len(remedies) == 0 && f.Unheard {
		remedies = f.guesses()
	}
	isTold := func(d crosscheck.Denial) bool { return d.Hindered || slices.Contains(ofChecks, d) }
	rest := *findings
	rest.Denials = filtered(f.Denials, func(d crosscheck.Denial) bool { return !isTold(d) })
	remedies = append(remedies, formatter{&rest, oneScreen}.outsideRemedies()...)

	remedies = onePerFlag(remedies)
	lines = append(lines, mapped(remedies[:min(len(remedies), maxHints)], remedy.line)...)
	if more := len(remedies) - maxHints; more > 0 {
		lines = append(lines, phrasef("and %v more; see %v", more, ticked("roguard suggest")))
	}
	var p page
	for _, line := range append(lines, formatter{&rest, oneScreen}.credentialNotes()...) {
		p.line("%s", line)
	}
	return p.String()
}

// onePerFlag keeps the first remedy for each flag, and the first for each reason to have none.
func onePerFlag(all []remedy) (kept []remedy) {
	seen := map[suggest.Advice]bool{}
	for _, r := range all {
		if !seen[r.Advice] {
			kept = append(kept, r)
		}
		seen[r.Advice] = true
	}
	return kept
}

// loggedRemedies has the latest first, since a program gives up after the refusal that it cannot get round.
func (f formatter) loggedRemedies() (remedies []remedy) {
	hindering := filtered(f.Denials, func(d crosscheck.Denial) bool {
		isRisk := func(r crosscheck.Risk) bool { return r.Kind == crosscheck.SecretRisk && r.Path == d.Path }
		return d.Hindered && !slices.ContainsFunc(f.Risks, isRisk) // A risk names its flag itself.
	})
	if len(hindering) == 0 {
		return nil
	}
	advise := f.advice()
	const maxAdvised = 100
	for _, all := range slices.Backward(byFolder(hindering[max(0, len(hindering)-maxAdvised):])) {
		r := remedy{what: f.refusalOf(all), Advice: advise(all[0])}
		if len(all) > 1 && strings.HasPrefix(r.Flag, "--allow ") {
			folder := *all[0].Event
			folder.Path, folder.To, folder.Refused, folder.Target = path.Dir(all[0].Path), "", "", ""
			folder.Op, folder.Purpose = audit.OpWrite, ""
			r.Advice = advise(crosscheck.Denial{Step: crosscheck.Step{Event: &folder}})
		}
		if d := all[0]; d.Actor == crosscheck.MCPServer {
			r.what = phrasef("for the MCP server %v, %v", code(d.Name), r.what)
		}
		remedies = append(remedies, r)
	}
	return remedies
}

// byFolder gathers the files of one of the project's folders, if no rule speaks of them and they are more than a few.
func byFolder(denials []crosscheck.Denial) (sweeps []sweep) {
	const few = 2
	folderOf := func(d crosscheck.Denial) string {
		if path.IsAbs(d.Path) || !d.Event.ByDefault() {
			return "."
		}
		return path.Dir(d.Path)
	}
	within, names := map[string]sweep{}, map[string]map[string]bool{}
	for _, d := range denials {
		folder := folderOf(d)
		within[folder] = append(within[folder], d)
		if names[folder] == nil {
			names[folder] = map[string]bool{}
		}
		names[folder][d.Path] = true
	}
	for _, d := range denials {
		switch folder := folderOf(d); {
		case folder == "." || len(names[folder]) <= few:
			sweeps = append(sweeps, sweep{d})
		case within[folder][0] == d:
			sweeps = append(sweeps, within[folder])
		}
	}
	return sweeps
}

// Unlogged returns the refusals that only an error's text tells of, for `roguard suggest`.
func Unlogged(findings *crosscheck.Findings) []suggest.Unlogged {
	return mapped(formatter{findings, oneScreen}.unloggedRemedies(), func(r remedy) suggest.Unlogged {
		return suggest.Unlogged{What: r.cautioned().String(), Flag: r.Flag}
	})
}

// unloggedRemedies says for each whose word it rests on.
func (f formatter) unloggedRemedies() (remedies []remedy) {
	if len(f.Unlogged) == 0 {
		return nil
	}
	adviser, err := suggest.NewAdviser(f.Run)
	if err != nil {
		return nil
	}
	for _, u := range f.Unlogged {
		var r remedy
		isOurs, isUsers := true, u.Actor == crosscheck.MCPServer
		name := code(escape.Clip(paths.Tilde(u.Name, f.Run.Home), 2*clipWidth))
		switch u.Kind {
		case crosscheck.ReadOnlyPath:
			r.what = phrasef("a write was refused where nothing is logged, to %v", name)
			r.Advice, isOurs = adviser.AdviseWrite(u.Name, isUsers)
		case crosscheck.DeniedPath:
			r.what = phrasef("access was refused where nothing is logged, to %v", name)
			r.Advice, isOurs = adviser.AdviseDenied(u.Name, isUsers)
		case crosscheck.HiddenSocket:
			r.what = phrasef("it may have needed the hidden socket %v", name)
			r.Advice, isOurs = adviser.AdviseSocket(u.Name)
		case crosscheck.WithheldVariable:
			r.what = phrasef("it may have needed the withheld variable %v", name)
			r.Advice = suggest.AdviseVariable(u.Name)
		}
		if r.what = phrasef("by the words of %v, %v", sourceOf(u.Cause), r.what); isOurs || u.Counts {
			remedies = append(remedies, r)
		}
	}
	return remedies
}

func sourceOf(cause crosscheck.Cause) phrase {
	switch cause.Actor {
	case crosscheck.Agent:
		return prose(escape.Clip(fmt.Sprintf("%s call %s", cause.Call.Tool, cause.Call.ID), clipWidth))
	case crosscheck.MCPServer:
		return phrasef("the MCP server %v, which did not start", code(escape.Clip(cause.Name, clipWidth)))
	case crosscheck.OwnCheck:
		return phrasef("%v", ticked(escape.Clip(cause.Name, clipWidth)))
	default:
		return prose("the command")
	}
}

// guesses is for a command that failed on a terminal, where only the user has seen why.
func (f formatter) guesses() (remedies []remedy) {
	if len(f.Transcripts) > 0 || slices.Contains(f.Run.Outside, "/") {
		return nil
	}
	if len(f.Denials) > 0 {
		advise := f.advice()
		isRefusedWrite := func(d crosscheck.Denial) bool {
			return d.Outcome == crosscheck.GuardRefused && !d.Event.Op.Reads()
		}
		for _, d := range filtered(f.Denials, isRefusedWrite) {
			if advice := advise(d); strings.HasPrefix(advice.Flag, "--preset ") {
				what := phrasef("%v, which tools mostly do without", f.refusalOf(sweep{d}))
				remedies = append(remedies, remedy{what, advice})
				break
			}
		}
	}
	return append(remedies, remedy{what: phrasef(
		"if it failed on a path outside the folder, where not all refusals are logged, %v names the flag",
		ticked("roguard explain PATH"))})
}

func (f formatter) outsideRemedies() []remedy {
	return mapped(hintsOf(f.Findings), func(h suggest.Hint) remedy {
		what := phrasef("the rules refuse a write outside the folder, to %v", h.Subject(f.Run.Home))
		return remedy{what, suggest.Advice{Flag: h.Flag}}
	})
}
