package audit

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"
)

// A timestamp is a time in UTC with six decimals, so that timestamps sort as text.
type timestamp time.Time

func (s timestamp) appendTo(out []byte) []byte {
	t := time.Time(s).UTC()
	out = t.AppendFormat(out, time.RFC3339) // This is several times as fast as a custom layout.
	point := len(out) - len("Z")
	out = strconv.AppendInt(out[:point], 1e6+int64(t.Nanosecond()/1e3), 10)
	out[point] = '.' // This replaces the 1 that kept the leading zeros.
	return append(out, 'Z')
}

func (s timestamp) MarshalText() ([]byte, error)     { return s.appendTo(nil), nil }
func (s *timestamp) UnmarshalText(text []byte) error { return (*time.Time)(s).UnmarshalText(text) }

// fields is one of a record's groups of fields.
type fields interface{ isFields() }

func (startFields) isFields()       {}
func (*processFields) isFields()    {}
func (*eventFields) isFields()      {}
func (*resultFields) isFields()     {}
func (*stateFields) isFields()      {}
func (fileFields) isFields()        {}
func (leftoverFields) isFields()    {}
func (warningFields) isFields()     {}
func (checkFields) isFields()       {}
func (addedRuleFields) isFields()   {}
func (terminationFields) isFields() {}
func (scanFields) isFields()        {}
func (forgetFields) isFields()      {}
func (overflowFields) isFields()    {}
func (sealFields) isFields()        {}

// An encoder turns records into lines. It reuses its memory, since every request waits for it.
type encoder struct {
	object bytes.Buffer
	json   *json.Encoder
	appender
}

func newEncoder() *encoder {
	e := &encoder{}
	e.json = json.NewEncoder(&e.object)
	e.json.SetEscapeHTML(false) // Shell commands are full of <, > and &.
	return e
}

// body returns a line up to its sum. The result holds until the next call.
func (e *encoder) body(head lineHead, group fields) ([]byte, error) {
	line := strconv.AppendUint(append(e.line[:0], `{"seq":`...), head.Seq, 10)
	line = append(head.Time.appendTo(append(line, `,"time":"`...)), '"')
	if head.Kind != kindEvent {
		line = append(append(append(line, `,"kind":"`...), head.Kind...), '"')
	}
	if frequent, ok := group.(frequentFields); ok {
		e.appender = appender{line: line}
		frequent.members(&e.appender)
		if !e.hasEscapedWord {
			return e.line, nil
		}
	}
	e.object.Reset()
	if err := e.json.Encode(group); err != nil {
		return nil, err
	}
	if members := e.object.Bytes()[len("{") : e.object.Len()-len("}\n")]; len(members) > 0 {
		line = append(append(line, ','), members...)
	}
	e.line = line
	return line, nil
}
