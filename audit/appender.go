package audit

import (
	"strconv"
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
)

// An appender is the codec that writes.
type appender struct {
	line []byte
	// hasEscapedWord says that the line must be left to encoding/json, which escapes a word in its own way.
	hasEscapedWord bool
}

// with returns the line, continued up to key's value.
func (a *appender) with(key string) []byte {
	return append(append(append(a.line, `,"`...), key...), `":`...)
}

func (a *appender) word(key string, value *string) {
	if *value != "" {
		a.line = escape.String(*value).Append(a.with(key))
		a.hasEscapedWord = a.hasEscapedWord || !escape.IsPlain(*value)
	}
}

func (a *appender) text(key string, value *escape.String) {
	if *value != "" {
		a.line = value.Append(a.with(key))
	}
}

func (a *appender) texts(key string, value *[]escape.String) {
	if len(*value) == 0 {
		return
	}
	line := append(a.with(key), '[')
	for _, text := range *value {
		line = append(text.Append(line), ',')
	}
	line[len(line)-1] = ']'
	a.line = line
}

func (a *appender) flag(key string, value *bool) {
	if *value {
		a.line = append(a.with(key), "true"...)
	}
}

func (a *appender) seq(key string, value *uint64) {
	if *value != 0 {
		a.line = strconv.AppendUint(a.with(key), *value, 10)
	}
}

func (a *appender) number(key string, value *int) {
	if *value != 0 {
		a.line = strconv.AppendInt(a.with(key), int64(*value), 10)
	}
}

func (a *appender) time(key string, value *timestamp) {
	if !time.Time(*value).IsZero() {
		a.line = append(value.appendTo(append(a.with(key), '"')), '"')
	}
}
