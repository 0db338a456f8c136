package audit

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/roguard/roguard/internal/lib/escape"
)

// logJSON is how reflection reads and writes the log. Every string keeps its bytes, as an escape.String does.
var logJSON = json.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	json.FormatNilSliceAsNull(false),
	jsontext.EscapeForHTML(false), // Shell commands are full of <, > and &.
	jsontext.EscapeForJS(false),
	json.WithMarshalers(json.JoinMarshalers(
		json.MarshalFunc(func(s string) ([]byte, error) { return escape.String(s).MarshalJSON() }),
		json.MarshalFunc(func(t time.Time) ([]byte, error) { return appendTime(nil, t), nil }),
	)),
	json.WithUnmarshalers(json.UnmarshalFunc(func(data []byte, s *string) error {
		return (*escape.String)(s).UnmarshalJSON(data)
	})),
)

// appendTime writes t in quotes, in UTC and with six decimals, so that times sort as text.
func appendTime(out []byte, t time.Time) []byte {
	out = t.UTC().AppendFormat(append(out, '"'), time.RFC3339) // This is several times as fast as a custom layout.
	point := len(out) - len("Z")
	out = strconv.AppendInt(out[:point], 1e6+int64(t.Nanosecond()/1e3), 10)
	out[point] = '.' // This replaces the 1 that kept the leading zeros.
	return append(out, `Z"`...)
}

// An encoder is the codec that writes. It reuses its memory, since every request waits for it.
type encoder struct{ line []byte }

// body returns a line up to its sum. The result holds until the next call.
func (e *encoder) body(head lineHead, group fields) ([]byte, error) {
	e.line = strconv.AppendUint(append(e.line[:0], `{"seq":`...), head.Seq, 10)
	e.line = appendTime(e.with("time"), head.Time)
	e.word("kind", (*string)(&head.Kind))
	if _, isRare := group.(*rareFields); !isRare {
		group.members(e)
		return e.line, nil
	}
	object, err := json.Marshal(group, logJSON)
	if err == nil && len(object) > len("{}") {
		e.line = append(append(e.line, ','), object[1:len(object)-1]...)
	}
	return e.line, err
}

// with returns the line, continued up to key's value.
func (e *encoder) with(key string) []byte {
	return append(append(append(e.line, `,"`...), key...), `":`...)
}

func (e *encoder) word(key string, value *string) { e.text(key, value) }

func (e *encoder) text(key string, value *string) {
	if *value != "" {
		e.line = escape.String(*value).Append(e.with(key))
	}
}

func (e *encoder) texts(key string, value *[]string) {
	if len(*value) == 0 {
		return
	}
	line := append(e.with(key), '[')
	for _, text := range *value {
		line = append(escape.String(text).Append(line), ',')
	}
	line[len(line)-1] = ']'
	e.line = line
}

func (e *encoder) flag(key string, value *bool) {
	if *value {
		e.line = append(e.with(key), "true"...)
	}
}

func (e *encoder) seq(key string, value *uint64) {
	if *value != 0 {
		e.line = strconv.AppendUint(e.with(key), *value, 10)
	}
}

func (e *encoder) number(key string, value *int) {
	if *value != 0 {
		e.line = strconv.AppendInt(e.with(key), int64(*value), 10)
	}
}

func (e *encoder) time(key string, value *time.Time) {
	if !value.IsZero() {
		e.line = appendTime(e.with(key), *value)
	}
}
