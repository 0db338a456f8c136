package report

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// An outline is a report in words. A format only lays it out.
type outline struct {
	Verdict  crosscheck.Verdict
	Headline phrase
	// Lead has a line for each of the first few reasons not to merge, if there are several.
	Lead []row
	// About says which run it is.
	About []phrase
	// Findings has the findings that fail, and Alarms whatever else decides the verdict. Checked has the other
	// findings, and Rest is all that follows.
	Findings, Risks, Checked section
	Alarms, Rest             []section
}

// A section with no title has nothing to say.
type section struct {
	Title phrase
	Rows  []row
	// Notes say what the rows leave out.
	Notes  []phrase
	Advice phrase
}

// A row is one item, with the steps that led to it.
type row struct {
	Label  string
	Text   phrase
	Steps  []phrase
	Advice phrase
}

func (s section) hasTitle() bool { return s.Title != nil }

func (o outline) sections() []section {
	return filtered(slices.Concat([]section{o.Findings, o.Risks}, o.Alarms, []section{o.Checked}, o.Rest),
		section.hasTitle)
}

// limits say how much of each thing a format shows. JSON has everything.
type limits struct {
	rows, findings, commits, notCovered int
	// steps is for a finding that stands alone, and fewestSteps for one among many.
	steps, fewestSteps int
	// width is how many characters a long text is cut to.
	width int
}

// ampleRows is for a format that a program reads, or that scrolls.
const ampleRows = 1000

// A formatter puts findings into words.
type formatter struct {
	*crosscheck.Findings
	max limits
}

// newFormatter shows up to that many rows in each section. It is for a format that need not fit on a screen.
func newFormatter(f *crosscheck.Findings, rows int) formatter {
	steps := min(rows, 12)
	return formatter{f, limits{
		rows: rows, findings: rows, commits: rows, notCovered: rows,
		steps: steps, fewestSteps: steps, width: 4 * clipWidth,
	}}
}

func (f formatter) outline() outline {
	findings := f.findings()
	failing := failingAmong(findings)
	first := lead(f.concerns(failing))
	o := outline{
		Verdict:  f.Verdict,
		Headline: prose(Headline(f.Findings)),
		Lead:     mapped(first, func(c concern) row { return c.row }),
		About:    f.about(),
		Findings: f.failures(failing),
		Risks:    f.risks(first),
		Checked:  f.checked(findings),
	}
	add := func(isAlarm bool, sections ...section) {
		if sections = filtered(sections, section.hasTitle); isAlarm {
			o.Alarms = append(o.Alarms, sections...)
		} else {
			o.Rest = append(o.Rest, sections...)
		}
	}
	add(true, f.untraced())
	add(f.ProtectedUnguarded() > 0, f.unguarded())
	add(false, f.addedRules(), f.changes(), f.commits())
	add(f.Verdict == crosscheck.Blocked, f.denials())
	add(false, f.credentialReads(), f.unexplained(), f.leftovers(), f.terminated(), f.sharedCaches(),
		list(phrasef("Warnings"), f.warnings(), f.max.rows),
		list(phrasef("Not covered (%v tier)", f.Run.Tier), f.notCovered(), f.max.notCovered))
	return o
}

func (f formatter) about() []phrase {
	lines := []phrase{runLine(f.Run)}
	if !f.Since.IsZero() {
		since := f.Since.Local().Format(time.DateTime)
		lines = append(lines, phrasef("only this one run, and only what happened since %v; for every run, see %v",
			since, ticked("roguard list --since '"+since+"'")))
	}
	if roots := furtherRoots(f.Run.Header); len(roots) > 0 {
		names := mapped(roots, func(root string) string { return string(f.path(root)) })
		lines = append(lines, phrasef("also guarded: %v", code(strings.Join(names, ", "))))
	}
	return lines
}

func runLine(run audit.Run) phrase {
	if run.ID == "" {
		return phrasef("the run in %v has no readable start", code(run.Folder))
	}
	return phrasef("run %v in %v", code(run.ID), code(run.Dir))
}

// furtherRoots leaves out the home folder, which goes without saying.
func furtherRoots(header audit.Header) []string {
	roots := mapped(header.Roots[min(1, len(header.Roots)):], func(root audit.Root) string { return root.Path })
	return filtered(roots, func(root string) bool { return root != header.Home })
}

// unwatched returns what the command could read in a root, or write anywhere, without passing the gate.
func unwatched(header audit.Header) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(header.Unwatched, header.Outside))))
}

// notCovered names what was not watched, where there is room. The run's own limits already say what sort it is.
func (f formatter) notCovered() []string {
	names := mapped(unwatched(f.Run.Header), func(name string) string { return string(f.path(name)) })
	if len(names) == 0 || f.max == oneScreen && len(f.Run.Unwatched) == 0 {
		return f.NotCovered
	}
	return slices.Concat(f.NotCovered, []string{"not watched: " + lists.Abbreviate(names, 4*maxRows)})
}

// path spells one of the log's names for a person.
func (f formatter) path(name string) code { return code(paths.Tilde(name, f.Run.Home)) }

// brief cuts a text that shares its line with others.
func (f formatter) brief(text string) string { return escape.Clip(text, f.max.width/2) }

// sectionOf is empty if there are no items.
func sectionOf[Item any](title phrase, items []Item, limit int, rowOf func(Item) row) (s section) {
	if len(items) > 0 {
		s.Title = title
		s.Rows, s.Notes = firstFew(items, limit, rowOf)
	}
	return s
}

func list(title phrase, items []string, limit int) section {
	return sectionOf(title, items, limit, func(item string) row { return row{Text: prose(item)} })
}
