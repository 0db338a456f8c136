package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// A Format is one way to write a report.
type Format struct {
	Name  string
	Write func(io.Writer, *crosscheck.Findings) error
	// NeedsTrace says that it shows the findings' Trace.
	NeedsTrace bool
	// endings are those of the file names that ask for it.
	endings []string
}

// formats has a row for each format. The first is the default.
var formats = []Format{
	{Name: "text", Write: writeText},
	{Name: "json", Write: writeJSON, endings: []string{".json"}},
	{Name: "markdown", Write: writeMarkdown, endings: []string{".md", ".markdown"}},
	{Name: "html", Write: writeHTML, endings: []string{".html", ".htm"}, NeedsTrace: true},
	{Name: "sarif", Write: writeSARIF, endings: []string{".sarif", ".sarif.json"}},
	{Name: "junit", Write: writeJUnit, endings: []string{".xml"}},
}

// ChooseFormat returns the format of that name, or with no name the last one that suits the file.
func ChooseFormat(name, file string) (Format, error) {
	isEnding := func(ending string) bool { return strings.HasSuffix(strings.ToLower(file), ending) }
	for _, format := range slices.Backward(formats) {
		if format.Name == name || name == "" && slices.ContainsFunc(format.endings, isEnding) {
			return format, nil
		}
	}
	if name != "" {
		return Format{}, fmt.Errorf("unknown format %q; use %s", name, FormatNames())
	}
	return formats[0], nil
}

// Formats returns the names of the formats.
func Formats() []string { return mapped(formats, func(f Format) string { return f.Name }) }

// FormatNames lists the formats for a person.
func FormatNames() string {
	names := Formats()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
