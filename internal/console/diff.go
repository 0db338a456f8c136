package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/patch"
)

// WriteDiff writes a patch, or if stat is set one line for each path. The findings tell which calls changed a path.
func WriteDiff(to *os.File, files []patch.File, findings *crosscheck.Findings, stat bool) error {
	out := bufio.NewWriter(to)
	page := diffPage{
		out: out, painter: term.For(to), isTerminal: term.IsTerminal(to),
		touches: report.Touches(findings), home: findings.Run.Home,
	}
	if stat {
		page.stat(files)
	} else {
		page.patch(files)
	}
	return out.Flush()
}

// A diffPage leaves errors to whoever flushes out.
type diffPage struct {
	out     io.Writer
	painter term.Painter
	// isTerminal says that content is escaped and binary data left out. Otherwise the bytes are exact.
	isTerminal bool
	touches    func(path string) []string
	home       string
}

func (p diffPage) line(style term.Style, text string) {
	_, _ = fmt.Fprintln(p.out, p.painter.Paint(style, text))
}

func (p diffPage) patch(files []patch.File) {
	for _, f := range files {
		// git skips what stands between the sections of a patch.
		p.line(term.Yellow, escape.Inert(fmt.Sprintf("# %s: %s", report.MovedName(f.From, f.Path, p.home), f.Kind)))
		for _, touch := range p.touches(f.Path) {
			p.line(term.Yellow, "#   by "+escape.Inert(touch))
		}
		for _, note := range f.Notes {
			p.line(term.Yellow, "#   "+note)
		}
		if p.isTerminal {
			p.show(f.Patch)
		} else {
			_, _ = io.WriteString(p.out, f.Patch)
		}
	}
}

var hunkStyles = map[byte]term.Style{'+': term.Green, '-': term.Red, '@': term.Cyan}

func (p diffPage) show(text string) {
	var inHunks, inBinary bool
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "diff --git ") {
			inHunks, inBinary = false, false
		}
		style := term.Bold
		inHunks = inHunks || line[0] == '@'
		if inHunks {
			style = hunkStyles[line[0]]
		}
		if line == patch.BinaryMark {
			inBinary = true
			p.line(term.Faint, "(binary; a pipe or a file gets the data)")
		} else if !inBinary {
			p.line(style, inertButTabs(strings.TrimSuffix(line, "\n")))
		}
	}
}

func inertButTabs(line string) string {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = escape.Inert(cell)
	}
	return strings.Join(cells, "\t")
}

func (p diffPage) stat(files []patch.File) {
	var added, removed int
	for _, f := range files {
		added += f.Added
		removed += f.Removed
		count := func(style term.Style, sign string, n int) string {
			if n == 0 {
				return strings.Repeat(" ", 6)
			}
			return p.painter.Paint(style, fmt.Sprintf("%6s", fmt.Sprint(sign, n)))
		}
		details := f.Notes
		if f.Binary {
			details = append(details, "binary")
		}
		for _, touch := range p.touches(f.Path) {
			details = append(details, "by "+touch)
		}
		p.line(term.Plain, fmt.Sprintf("%-8s %s %s  %s  %s", f.Kind,
			count(term.Green, "+", f.Added), count(term.Red, "-", f.Removed),
			escape.Inert(report.MovedName(f.From, f.Path, p.home)),
			p.painter.Paint(term.Faint, "("+escape.Inert(strings.Join(details, "; "))+")")))
	}
	if len(files) > 0 {
		p.line(term.Plain, fmt.Sprintf("%s changed, %s added, %d removed",
			report.Count(len(files), "path"), report.Count(added, "line"), removed))
	}
}
