package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/patch"
)

// maxDiffFile bounds the memory that comparing one file takes.
const maxDiffFile = 64 << 20

func diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [RUN] [PATH...]",
		Short: "Print what a run changed, as a patch, with the calls that did it",
		Example: `  roguard diff --stat
  roguard diff src/auth
  roguard diff ./run > run.patch && git apply run.patch`,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := selectionOf(cmd, args)
			if err != nil {
				return err
			}
			return diff(chosen, stat)
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "print one line for each path instead")
	return cmd
}

func diff(chosen selection, stat bool) error {
	progress := beginProgress("comparing")
	defer progress.End()
	run, entries, err := chosen.load()
	if err != nil {
		return err
	}
	defer run.Close()
	findings, err := evidence.Judge(run.Folder, evidence.Options{})
	if err != nil {
		return err
	}
	// All of it first, so that damage leaves no half of a patch.
	var files []patch.File
	for file, err := range patch.Files(run, entries, maxDiffFile) {
		if err != nil {
			return withDamageStatus(err)
		}
		files = append(files, file)
		progress.Set(len(files), 0)
	}
	progress.End()

	out := bufio.NewWriter(os.Stdout)
	page := diffPage{out, term.For(os.Stdout), term.IsTerminal(os.Stdout), report.Touches(findings)}
	if stat {
		page.stat(files)
	} else {
		page.patch(files)
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if run.Unfinished {
		inform("note: the run has not ended, or not cleanly, so this compares with %s as it is now", run.Dir)
	} else if len(files) == 0 {
		inform("no changes to show")
	}
	noteLeftOut(entries)
	chosen.noteUncovered(run)
	return nil
}

func noteLeftOut(entries []*changes.Entry) {
	var tops []string
	for _, e := range entries {
		if top, _, _ := strings.Cut(e.Path, "/"); e.Changed() && patch.LeavesOut(e) {
			tops = append(tops, top)
		}
	}
	if slices.Sort(tops); len(tops) > 0 {
		inform("note: git's data and new build output, in %s, are left out; undo covers them", someOf(slices.Compact(tops)))
	}
}

// A diffPage leaves errors to whoever flushes out.
type diffPage struct {
	out     io.Writer
	painter term.Painter
	// toBeRead says that content is escaped and binary data left out. Otherwise the bytes are exact.
	toBeRead bool
	touches  func(path string) []string
}

func (p diffPage) line(style term.Style, text string) {
	_, _ = fmt.Fprintln(p.out, p.painter.Paint(style, text))
}

func (p diffPage) patch(files []patch.File) {
	for _, f := range files {
		// git skips what stands between the sections of a patch.
		p.line(term.Yellow, escape.Inert(fmt.Sprintf("# %s: %s", titleOf(f), f.Kind)))
		for _, touch := range p.touches(f.Path) {
			p.line(term.Yellow, "#   by "+escape.Inert(touch))
		}
		for _, note := range f.Notes {
			p.line(term.Yellow, "#   "+note)
		}
		if p.toBeRead {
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
		if inHunks = inHunks || line[0] == '@'; inHunks {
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

func titleOf(f patch.File) string {
	if f.From != "" {
		return f.From + " -> " + f.Path
	}
	return f.Path
}

func (p diffPage) stat(files []patch.File) {
	var added, removed int
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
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
		p.line(term.Plain, fmt.Sprintf("%-8s %s %s  %s  %s", f.Kind, count(term.Green, "+", f.Added), count(term.Red, "-", f.Removed),
			escape.Inert(titleOf(f)), p.painter.Paint(term.Faint, "("+escape.Inert(strings.Join(details, "; "))+")")))
	}
	if len(files) > 0 {
		p.line(term.Plain, fmt.Sprintf("%s changed, %s added, %d removed", report.Count(len(files), "path"), report.Count(added, "line"), removed))
	}
}
