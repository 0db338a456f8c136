// Package term adds what only a terminal should get: colour, and a line of progress.
package term

import (
	"cmp"
	"io"
	"os"

	xterm "golang.org/x/term"
)

// A Style is the parameter of an SGR sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Painter colours text for one stream. The zero Painter leaves it as it is.
type Painter struct{ on bool }

// For returns the Painter for w, which colours only on a terminal, and not under NO_COLOR.
func For(w io.Writer) Painter {
	_, capable := columns(w)
	return Painter{capable && os.Getenv("NO_COLOR") == ""}
}

// Paint returns text in a style. Escape and pad it first.
func (p Painter) Paint(style Style, text string) string {
	if !p.on || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[m"
}

// IsTerminal is false of other devices, such as the /dev/null that cron gives a job.
func IsTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }

// columns returns the width of w, if it is a terminal that knows escape sequences.
func columns(w io.Writer) (width int, capable bool) {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := xterm.GetSize(int(file.Fd()))
	// A pseudo-terminal whose size nobody has set has no columns.
	return cmp.Or(width, 80), err == nil
}
