package redact

import "strings"

// A mark says what becomes of one byte. Where secrets overlap, the greater mark holds.
type mark uint8

const (
	kept mark = iota
	// A secret's first byte becomes Mark, and its later ones are dropped. Quotes may lie between them.
	firstOfSecret
	restOfSecret
)

// marked is a text and the secrets that have been found in it.
type marked struct {
	text string
	// marks has a mark for each byte, or is nil while there is no secret.
	marks []mark
}

func (m *marked) hide(from, to int) { m.put(from, to, firstOfSecret) }

// put gives first to the byte at from, and drops the others before to.
func (m *marked) put(from, to int, first mark) {
	if from >= to {
		return
	}
	if m.marks == nil {
		m.marks = make([]mark, len(m.text))
	}
	m.marks[from] = max(m.marks[from], first)
	for i := from + 1; i < to; i++ {
		m.marks[i] = restOfSecret
	}
}

// hideIn hides the end of one of the text's words, from an index into the word's own text.
func (m *marked) hideIn(w word, from int) {
	inner := marked{text: w.text}
	inner.hide(from, len(w.text))
	m.adopt(w, inner)
}

// adopt takes over what was found in one of the text's words.
func (m *marked) adopt(w word, inner marked) {
	for i, found := range inner.marks {
		if found != kept {
			from, to := w.source(i)
			m.put(from, to, found)
		}
	}
}

func (m *marked) String() string {
	if m.marks == nil {
		return m.text
	}
	var redacted strings.Builder
	for i, found := range m.marks {
		switch {
		case found == kept:
			redacted.WriteByte(m.text[i])
		case found == firstOfSecret && (i == 0 || m.marks[i-1] == kept):
			redacted.WriteString(Mark)
		}
	}
	return redacted.String()
}
