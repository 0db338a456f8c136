package escape

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Inert escapes whatever could move a terminal's cursor or forge a line.
func Inert[S ~string](text S) string {
	var out strings.Builder
	for s := string(text); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case strconv.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return out.String()
}

// Clip is Inert, cut to at most width characters.
func Clip[S ~string](text S, width int) string {
	runes := []rune(Inert(text))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width-1]) + "…"
}

// Command joins arguments so that a reader can tell where each one ends.
func Command(argv []string) string {
	// A program that gives itself a title, as npm does, writes it over its arguments and blanks the rest.
	isTitle := len(argv) > 2 || len(argv) == 2 && strings.Contains(argv[0], " ")
	if isTitle && argv[0] != "" && strings.Join(argv[1:], "") == "" {
		return argv[0]
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		switch {
		case arg != "" && !strings.ContainsAny(arg, " \t\n'\""):
			words[i] = arg
		case strings.Contains(arg, "'"):
			words[i] = `"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`
		default:
			words[i] = "'" + arg + "'"
		}
	}
	return strings.Join(words, " ")
}
