package client

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxOutputBytes leaves room for a runner's summary, and for a table of coverage after it.
const maxOutputBytes = 4 << 10

// An Output is the end of what a command printed.
type Output struct {
	End string
	// Lines counts all of it.
	Lines int
}

// OutputOf keeps nothing of text but a copy of its end.
func OutputOf(text string) Output {
	return Output{End: strings.Clone(text[max(0, len(text)-maxOutputBytes):]), Lines: strings.Count(text, "\n") + 1}
}

// OutputOfJSON is OutputOf for a JSON string, of which it decodes only the last whole lines.
func OutputOfJSON(quoted []byte) Output {
	const newline = `\n`
	end := quoted
	if len(end) > maxOutputBytes {
		_, lines, _ := bytes.Cut(end[len(end)-maxOutputBytes:], []byte(newline))
		end = append([]byte{'"'}, lines...)
	}
	text, _ := jsontext.AppendUnquote(nil, end) // A damaged string gives what it has.
	return Output{End: string(text), Lines: bytes.Count(quoted, []byte(newline)) + 1}
}
