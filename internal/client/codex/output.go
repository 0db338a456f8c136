package codex

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
)

const maxHeadBytes = 1024

// An excerpt is what is kept of a tool's text, which may be of any size.
type excerpt struct {
	head string
	end  client.Output
	// readOnly counts the errors that are EROFS.
	readOnly int
}

// UnmarshalJSON takes a string, or a part that has one.
func (e *excerpt) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case '{':
		var part struct {
			Text excerpt `json:"text"`
		}
		err := client.Decode(data, &part)
		*e = part.Text
		return err
	case '"':
		head, _ := jsontext.AppendUnquote(nil, data[:min(len(data), maxHeadBytes)]) // a cut string gives what it has
		*e = excerpt{string(head), client.OutputOfJSON(data), countReadOnly(data)}
	default:
	}
	return nil
}

// countReadOnly wants the words after a colon or Python's errno, which prose about them seldom has.
func countReadOnly(text []byte) (count int) {
	const words = "ead-only file system"
	for {
		at := bytes.Index(text, []byte(words))
		if at < 0 {
			return count
		}
		if at >= 3 && text[at-2] == ' ' && (text[at-3] == ':' || text[at-3] == ']') {
			count++
		}
		text = text[at+len(words):]
	}
}

// An output is what a call returned to the model.
type output []excerpt

// UnmarshalJSON takes one text or a list of them.
func (o *output) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return client.Decode(data, (*[]excerpt)(o))
	}
	*o = make(output, 1)
	return (*o)[0].UnmarshalJSON(data)
}

func (o output) first() string {
	if len(o) == 0 {
		return ""
	}
	return o[0].head
}

func (o output) readOnly() (count int) {
	for _, part := range o {
		count += part.readOnly
	}
	return count
}

var (
	// A result that is the tool's own begins with such a header. The second form is older versions'.
	resultHeader = regexp.MustCompile(`^(?:Chunk ID: \w+\n)?(?:Exit code: (-?\d+)\n)?Wall time: .*\n` +
		`(?:Process exited with code (-?\d+)\n)?`)
	// A script gets the same as an object, which it may print.
	printedResult = regexp.MustCompile(`^\{"chunk_id":"\w+","wall_time_seconds":[^,]+,(?:"exit_code":(-?\d+),)?`)
)

// stillRunning is in the header of a result that came before its command's end.
var stillRunning = regexp.MustCompile(`^(?:Chunk ID: \w+\n)?Wall time: .*\nProcess running with session ID (\d+)\n`)

// statusIn reports whether text is such a result, and gives its exit status if it has one.
func statusIn(form *regexp.Regexp, text string) (status *int, isResult bool) {
	match := form.FindStringSubmatch(text)
	if match == nil {
		return nil, false
	}
	if code, err := strconv.Atoi(strings.Join(match[1:], "")); err == nil {
		status = &code
	}
	return status, true
}

// printed returns the status, or nil, of each command's result that a script printed.
func (o output) printed() (statuses []*int) {
	for _, part := range o {
		if status, isResult := statusIn(printedResult, part.head); isResult {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// thrown returns the error that ended a script.
func (o output) thrown() (string, bool) {
	if !strings.HasPrefix(o.first(), "Script failed") {
		return "", false
	}
	return strings.CutPrefix(o[len(o)-1].head, "Script error:\n")
}
