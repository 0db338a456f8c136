package report

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// An outline is a report in words. A format only lays it out.
type outline struct {
	Headline phrase
	// About says which run it is.
	About []phrase
	// Findings and Checked tell the stories that fail and those that do not. Rest is all that follows.
	Findings, Checked section
	Rest              []section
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

func (o outline) sections() []section {
	return only(slices.Concat([]section{o.Findings, o.Checked}, o.Rest), func(s section) bool { return s.Title != nil })
}

// room is how much of each thing a format shows. JSON has everything.
type room struct {
	rows, stories, commits, limits int
	// steps is for a story that stands alone, and fewestSteps for one among many.
	steps, fewestSteps int
	// width is how many characters a long text is cut to.
	width int
}

// ampleRows is for a format that a program reads, or that scrolls.
const ampleRows = 1000

// roomFor is for a format that need not fit on a screen.
func roomFor(rows int) room {
	steps := min(rows, 12)
	return room{rows: rows, stories: rows, commits: rows, limits: rows, steps: steps, fewestSteps: steps, width: 4 * clipWidth}
}

// A teller puts findings into words.
type teller struct {
	*crosscheck.Findings
	room room
}

func (t teller) outline() outline {
	o := outline{Headline: prose(Headline(t.Findings)), About: []phrase{runLine(t.Run)}}
	if !t.Since.IsZero() {
		o.About = append(o.About, say("only what happened since %v", t.Since.Local().Format(time.DateTime)))
	}
	stories := t.stories()
	o.Findings, o.Checked = t.failures(stories), t.checked(stories)
	o.Rest = only([]section{
		t.untraced(), t.unguarded(), t.changes(), t.commits(), t.denials(),
		t.unexplained(), t.leftovers(), t.terminated(),
		list(say("Warnings"), t.warnings(), t.room.rows),
		list(say("Not covered (%v tier)", t.Run.Tier), t.NotCovered, t.room.limits),
	}, func(s section) bool { return s.Title != nil })
	return o
}

func runLine(run audit.Run) phrase {
	line := say("run %v in %v", code(run.ID), code(run.Dir))
	switch {
	case run.ID == "":
		return say("the run in %v has no readable start", code(run.Folder))
	case run.Live:
		return say("%v, still going", line)
	case run.Exit != nil:
		return say("%v, exit %v", line, *run.Exit)
	}
	return line
}

// brief cuts a text that shares its line with others.
func (t teller) brief(text string) string { return escape.Clip(text, t.room.width/2) }

// first tells the first few items, and says how many more there are.
func first[Item, Told any](items []Item, limit int, tell func(Item) Told) (told []Told, more []phrase) {
	if len(items) > limit {
		items, more = items[:limit], []phrase{say("and %v more (see %v)", len(items)-limit, code("--format json"))}
	}
	return mapped(items, tell), more
}

// sectionOf is empty if there are no items.
func sectionOf[Item any](title phrase, items []Item, limit int, tell func(Item) row) (s section) {
	if len(items) > 0 {
		s.Title = title
		s.Rows, s.Notes = first(items, limit, tell)
	}
	return s
}

func list(title phrase, items []string, limit int) section {
	return sectionOf(title, items, limit, func(item string) row { return row{Text: prose(item)} })
}

// ranked returns a copy of items with the lowest rank first, and equals in their order.
func ranked[T any](items []T, rank func(T) int) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return rank(a) - rank(b) })
}
