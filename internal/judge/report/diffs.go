package report

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/redact"
)

// openLines is the most lines that a diff may change and start unfolded, and openDiffs how many do.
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

func (t teller) diffs() (views []diffView, notes []phrase) {
	leaked := t.MayHaveLeaked()
	if leaked && len(t.Trace.Diffs) > 0 {
		notes = append(notes, say("no content is shown: a file that a rule keeps from being read may have been copied into any of these"))
	}
	for i, d := range t.Trace.Diffs {
		view := diffView{Kind: d.Kind, Name: escape.Inert(movedName(d.From, d.Path)), Added: d.Added, Removed: d.Removed, Notes: mapped(d.Notes, prose)}
		switch {
		case t.ClientHides(d.Path) || t.ClientHides(d.From):
			view.Notes = append(view.Notes, say("its content is not shown: the client's rules keep it from being read"))
		case !leaked:
			view.Blocks = blocksOf(d.Hunks)
		}
		view.Open = i < openDiffs && d.Added+d.Removed <= openLines
		views = append(views, view)
	}
	return views, append(notes, mapped(t.Trace.DiffNotes, prose)...)
}

// blocksOf masks a block as a whole and without its signs, since a key spans lines.
func blocksOf(hunks string) (blocks []diffBlock) {
	for lines := slices.Collect(strings.Lines(hunks)); len(lines) > 0; {
		sign := lines[0][:1]
		var plain, shown strings.Builder
		for ; len(lines) > 0 && lines[0][:1] == sign; lines = lines[1:] {
			plain.WriteString(lines[0][1:])
		}
		for line := range strings.Lines(redact.Mask(plain.String())) {
			shown.WriteString(escape.Inert(sign+strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")) + "\n")
		}
		blocks = append(blocks, diffBlock{sign, shown.String()})
	}
	return blocks
}
