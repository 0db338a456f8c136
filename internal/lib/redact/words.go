package redact

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// The text is split here, and not by a shell's parser, because it need not be a valid script: it may be
// cut short, or be prose or a program with commands in it. A quote that is never closed runs to the end.

// A word is one argument, with one level of quoting taken off.
type word struct {
	text  string
	start int
	// offsets say where each byte of text was written. They are nil if it stands at start just as it is.
	offsets []span
	// isInput says that the word is a here-string.
	isInput bool
}

type span struct{ from, to int }

// source returns where byte i of the word was written, with any backslash before it.
func (w word) source(i int) (from, to int) {
	if w.offsets == nil {
		return w.start + i, w.start + i + 1
	}
	return w.offsets[i].from, w.offsets[i].to
}

// A command is the words between two of the shell's separators.
type command struct {
	words []word
	// isPiped says that the next command reads its output.
	isPiped bool
}

func (c command) argv() []string {
	argv := make([]string, len(c.words))
	for i, w := range c.words {
		argv[i] = w.text
	}
	return argv
}

// input returns the words that the script itself puts on c's standard input.
func (c command) input(previous command) []word {
	input := slices.DeleteFunc(slices.Clone(c.words), func(w word) bool { return !w.isInput })
	printer := slices.IndexFunc(previous.words, func(w word) bool {
		return path.Base(w.text) == "echo" || path.Base(w.text) == "printf"
	})
	if !previous.isPiped || printer < 0 {
		return input
	}
	for _, w := range previous.words[printer+1:] {
		if w.text != "-n" && w.text != "-e" && !strings.HasPrefix(w.text, "%s") {
			input = append(input, w)
		}
	}
	return input
}

const (
	separators = "\n;&|()`"
	blanks     = " \t\r<>"
)

func commandsIn(text string) iter.Seq[command] {
	return func(yield func(command) bool) {
		var c command
		for at := 0; at < len(text); {
			switch rest := text[at:]; {
			case strings.HasPrefix(rest, "\\\n"):
				at += 2
			case strings.HasPrefix(rest, "$("):
				at++
			case strings.IndexByte(blanks, rest[0]) >= 0, opensList(rest), followsQuote(text, at, ','):
				at++
			case strings.IndexByte(separators, rest[0]) >= 0, followsQuote(text, at, ']'):
				c.isPiped = rest[0] == '|' && !strings.HasPrefix(rest, "||")
				if c.words != nil && !yield(c) {
					return
				}
				c = command{}
				at++
			default:
				var w word
				w, at = readWord(text, at)
				c.words = append(c.words, w)
			}
		}
		if c.words != nil {
			yield(c)
		}
	}
}

// Other languages write a command as a list of strings: ["mysql", "-pPW"].
func opensList(rest string) bool {
	return strings.HasPrefix(rest, `["`) || strings.HasPrefix(rest, `['`)
}

// followsQuote reports whether the byte at is the given one, and is the list's and not part of a word.
func followsQuote(text string, at int, punctuation byte) bool {
	return text[at] == punctuation && at > 0 && (text[at-1] == '"' || text[at-1] == '\'')
}

// readWord returns the word that begins at start, and its end.
func readWord(text string, start int) (word, int) {
	isInput := strings.HasSuffix(strings.TrimRight(text[:start], " "), "<<<")
	end := start + 1
	for end < len(text) && !endsWord(text, end) && !isQuoting(text[end-1]) {
		end++
	}
	switch {
	case isQuoting(text[end-1]):
		w, end := unquote(text, start)
		w.isInput = isInput
		return w, end
	case text[start:end] == "#":
		return readComment(text, end)
	}
	return word{text: text[start:end], start: start, isInput: isInput}, end
}

func isQuoting(b byte) bool { return b == '\'' || b == '"' || b == '\\' }

func endsWord(text string, at int) bool {
	return strings.IndexByte(separators+blanks, text[at]) >= 0 || strings.HasPrefix(text[at:], "$(") ||
		opensList(text[at:]) || followsQuote(text, at, ',') || followsQuote(text, at, ']')
}

// readComment takes the rest of the line for one word, so that an apostrophe in it opens no quote beyond it.
func readComment(text string, start int) (word, int) {
	line, _, _ := strings.Cut(text[start:], "\n")
	w := word{text: line, offsets: make([]span, len(line))}
	for i := range w.offsets {
		w.offsets[i] = span{from: start + i, to: start + i + 1}
	}
	return w, start + len(line)
}

func unquote(text string, start int) (word, int) {
	var plain strings.Builder
	var offsets []span
	var quote byte
	at := start
	for ; at < len(text) && (quote != 0 || at == start || !endsWord(text, at)); at++ {
		from := at
		switch b := text[at]; {
		case quote == 0 && (b == '\'' || b == '"'):
			quote = b
			continue
		case quote != 0 && b == quote:
			quote = 0
			continue
		case b == '\\' && at+1 < len(text) && isEscapable(text[at+1], quote):
			at++
			if text[at] == '\n' {
				continue
			}
		}
		plain.WriteByte(text[at])
		offsets = append(offsets, span{from: from, to: at + 1})
	}
	return word{text: plain.String(), offsets: offsets}, at
}

func isEscapable(b, quote byte) bool {
	return quote == 0 || quote == '"' && strings.IndexByte("\"\\$`\n", b) >= 0
}
