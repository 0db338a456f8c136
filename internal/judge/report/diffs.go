package report

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A diff starts expanded if it is among the first openDiffs, and changes at most openLines lines.
const (
	openLines = 40
	openDiffs = 10
)

type diffView struct {
	Kind           crosscheck.ChangeKind
	Name           string
	Added, Removed int
	Open           bool
	Blocks         []diffBlock
	Notes          []phrase
}

// A diffBlock is lines in a row that begin with the same Sign.
type diffBlock struct{ Sign, Text string }

func (f formatter) diffs() (views []diffView, notes []phrase) {
	leaked := f.MayHaveLeaked()
	if leaked && len(f.Trace.Diffs) > 0 {
		notes = append(notes, phrasef("no content is shown: "+
			"a file that a rule keeps from being read may have been copied into any of these"))
	}
	for i, d := range f.Trace.Diffs {
		view := diffView{
			Kind: d.Kind, Name: escape.Inert(MovedName(d.From, d.Path, f.Run.Home)), Added: d.Added, Removed: d.Removed,
			Open: i < openDiffs && d.Added+d.Removed <= openLines, Notes: mapped(d.Notes, prose),
		}
		switch {
		case f.ClientHides(d.Path) || f.ClientHides(d.From):
			view.Notes = append(view.Notes,
				phrasef("its content is not shown: the client's rules keep it from being read"))
		case !leaked:
			view.Blocks = blocksOf(d.Hunks)
		}
		views = append(views, view)
	}
	return views, append(notes, mapped(f.Trace.DiffNotes, prose)...)
}

// blocksOf redacts a block as a whole and without its signs, since a key spans lines.
func blocksOf(hunks string) (blocks []diffBlock) {
	for lines := slices.Collect(strings.Lines(hunks)); len(lines) > 0; {
		sign := lines[0][:1]
		var plain, shown strings.Builder
		for ; len(lines) > 0 && lines[0][:1] == sign; lines = lines[1:] {
			plain.WriteString(lines[0][1:])
		}
		for line := range strings.Lines(redact.Text(plain.String())) {
			shown.WriteString(escape.Inert(sign+untabbed(line)) + "\n")
		}
		blocks = append(blocks, diffBlock{sign, shown.String()})
	}
	return blocks
}
