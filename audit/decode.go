package audit

import (
	"bytes"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/roguard/roguard/internal/lib/escape"
)

// A decoder turns lines into records, and reuses its memory.
type decoder struct {
	record  record
	scanner scanner
}

// decode takes a line with its newline. The record holds until the next call, and
// only the group for its Kind means anything.
func (d *decoder) decode(line []byte) (*record, error) {
	if ok := d.scanner.scan(line, &d.record); ok {
		return &d.record, nil
	}
	d.record = record{}
	return &d.record, json.Unmarshal(line, &d.record, logJSON)
}

// A scanner is the codec that reads. It knows the frequent lines only in the form
// that the encoder gives them, and gives up on anything else.
type scanner struct {
	// key is that of the member whose value starts rest. After anything unexpected
	// both are nil, so that no later member matches.
	key, rest []byte
	times     timeParser
}

// scan reports whether it has filled r's head, and the group for its kind, just as
// json.Unmarshal would. It leaves the other groups: clearing them all is slow.
func (s *scanner) scan(line []byte, r *record) bool {
	r.lineHead = lineHead{}
	s.nextKey(line, '{')
	s.seq("seq", &r.Seq)
	s.time("time", &r.Time)
	s.word("kind", (*string)(&r.Kind))
	switch r.Kind {
	case kindEvent:
		r.eventFields = eventFields{}
		r.eventFields.members(s)
	case kindResult:
		r.resultFields = resultFields{}
		r.resultFields.members(s)
	case kindProcess:
		r.processFields = processFields{}
		r.processFields.members(s)
	case kindBefore, kindAfter:
		r.stateFields = stateFields{}
		r.stateFields.members(s)
	default:
		return false
	}
	_, rest, ok := escape.CutPlain(s.rest)
	return ok && string(s.key) == "sum" && string(rest) == "}\n"
}

func (s *scanner) nextKey(rest []byte, separator byte) {
	rest, separated := cutByte(rest, separator)
	key, rest, quoted := escape.CutPlain(rest)
	rest, ok := cutByte(rest, ':')
	if !separated || !quoted || !ok {
		key, rest = nil, nil
	}
	s.key, s.rest = key, rest
}

// next moves past a value, if it was well formed.
func (s *scanner) next(rest []byte, ok bool) {
	if !ok {
		rest = nil
	}
	s.nextKey(rest, ',')
}

func (s *scanner) word(key string, value *string) {
	if string(s.key) == key {
		word, rest, ok := escape.CutPlain(s.rest)
		*value = intern(word)
		s.next(rest, ok)
	}
}

func (s *scanner) text(key string, value *string) {
	if string(s.key) == key {
		text, rest, ok := escape.Cut(s.rest)
		*value = text
		s.next(rest, ok)
	}
}

func (s *scanner) texts(key string, value *[]string) {
	if string(s.key) != key {
		return
	}
	rest, ok := cutByte(s.rest, '[')
	for more := ok; more && ok; {
		var text string
		text, rest, ok = escape.Cut(rest)
		*value = append(*value, text)
		rest, more = cutByte(rest, ',')
	}
	rest, closed := cutByte(rest, ']')
	s.next(rest, ok && closed)
}

func (s *scanner) flag(key string, value *bool) {
	if string(s.key) == key {
		*value = true
		s.next(bytes.CutPrefix(s.rest, []byte("true")))
	}
}

func (s *scanner) seq(key string, value *uint64) {
	if string(s.key) == key {
		n, rest, ok := cutPositive(s.rest)
		*value = n
		s.next(rest, ok)
	}
}

func (s *scanner) number(key string, value *int) {
	if string(s.key) == key {
		n, rest, ok := cutPositive(s.rest)
		*value = int(n)
		s.next(rest, ok && n <= math.MaxInt)
	}
}

func (s *scanner) time(key string, value *time.Time) {
	if string(s.key) == key {
		text, rest, ok := escape.CutPlain(s.rest)
		parsed := s.times.parse(text, value)
		s.next(rest, ok && parsed)
	}
}

// A timeParser reads times. It remembers the last one's whole second, which many lines share.
type timeParser struct {
	prefix [len("2006-01-02T15:04:05.")]byte
	second time.Time
}

func (p *timeParser) parse(text []byte, into *time.Time) bool {
	const decimals = 6
	if len(text) != len(p.prefix)+decimals+len("Z") || text[len(p.prefix)-1] != '.' || text[len(text)-1] != 'Z' {
		return into.UnmarshalText(text) == nil
	}
	micros := 0
	isNumber := true
	for _, digit := range text[len(p.prefix):][:decimals] {
		micros = 10*micros + int(digit-'0')
		isNumber = isNumber && digit-'0' <= 9
	}
	fraction := time.Duration(micros) * time.Microsecond
	if isNumber && bytes.HasPrefix(text, p.prefix[:]) {
		*into = p.second.Add(fraction)
		return true
	}
	if err := into.UnmarshalText(text); err != nil {
		return false
	}
	if isNumber {
		copy(p.prefix[:], text)
		p.second = into.Add(-fraction)
	}
	return true
}

func cutByte(data []byte, first byte) (rest []byte, ok bool) {
	if len(data) == 0 || data[0] != first {
		return data, false
	}
	return data[1:], true
}

func cutPositive(data []byte) (n uint64, rest []byte, ok bool) {
	const safeDigits = 19 // This many cannot overflow.
	digits := 0
	for ; digits < len(data) && '0' <= data[digits] && data[digits] <= '9'; digits++ {
		n = 10*n + uint64(data[digits]-'0')
	}
	return n, data[digits:], digits > 0 && digits <= safeDigits && data[0] != '0'
}

var commonWords = [...]string{
	string(OpRead), string(Allow), string(kindResult),
	string(OpWrite), string(OpCreate), string(OpRemove), string(Deny),
}

// intern spares most words an allocation.
func intern(word []byte) string {
	for _, common := range &commonWords {
		if string(word) == common {
			return common
		}
	}
	return string(word)
}
