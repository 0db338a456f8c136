package wording

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	//go:embed vocabulary/english.txt
	english string
	//go:embed vocabulary/portuguese.txt
	portuguese string

	vocabularies = sync.OnceValue(func() []vocabulary {
		return []vocabulary{parseVocabulary(english), parseVocabulary(portuguese)}
	})
)

const longestPhrase = 6

// A vocabulary gives the meaning of a language's phrases.
type vocabulary map[string]meaning

type meaning struct {
	classes []class
	own     bool
}

func parseVocabulary(table string) vocabulary {
	v := vocabulary{}
	for label, phrase := range rowsOf(table) {
		var m meaning
		label, m.own = strings.CutPrefix(label, "my ")
		for name := range strings.FieldsSeq(label) {
			m.classes = append(m.classes, class(name))
		}
		v[phrase] = m
	}
	return v
}

// rowsOf yields each phrase of a word list, with the label of its line.
func rowsOf(table string) iter.Seq2[string, string] {
	return func(yield func(label, phrase string) bool) {
		for line := range strings.Lines(table) {
			label, patterns, found := strings.Cut(strings.TrimSpace(line), ": ")
			if !found || strings.HasPrefix(line, "#") {
				continue
			}
			for pattern := range strings.SplitSeq(patterns, "; ") {
				for _, phrase := range expandBraces(pattern) {
					if !yield(label, phrase) {
						return
					}
				}
			}
		}
	}
}

func expandBraces(pattern string) (phrases []string) {
	head, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, tail, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		phrases = append(phrases, expandBraces(head+choice+tail)...)
	}
	return phrases
}

// classify reads a sentence in the language that knows the most of it: "no", "do" and "as" are in both.
func classify(sentence phrase) (best phrase) {
	keys := make([]string, len(sentence))
	for i, w := range sentence {
		keys[i] = "\x00"
		if w.is(other, number) || w.is(code) && w.end-w.start == len(w.text) {
			keys[i] = normalise(w.text)
		}
	}
	most := -1
	for _, v := range vocabularies() {
		if read, known := v.read(sentence, keys); known > most {
			best, most = read, known
		}
	}
	return best
}

// read also returns how many letters it knew, since a long word says more about the language than a short one.
func (v vocabulary) read(sentence phrase, keys []string) (read phrase, known int) {
	for i := 0; i < len(sentence); {
		w := sentence[i]
		m, length := v.longest(keys[i:])
		if length == 0 {
			switch {
			case !w.is(other):
			case strings.HasSuffix(keys[i], "ing"), strings.HasSuffix(keys[i], "ndo"):
				w.class = gerund
			case strings.HasSuffix(keys[i], "ed") && !strings.HasSuffix(keys[i], "eed"):
				w.class = past
			}
			read = append(read, w)
			i++
			continue
		}
		i += length
		w.end, w.own = sentence[i-1].end, m.own
		w.text = strings.Join(keys[i-length:i], " ")
		known += w.end - w.start
		for _, w.class = range m.classes {
			if w.class != filler {
				read = append(read, w)
			}
		}
	}
	return read, known
}

func (v vocabulary) longest(keys []string) (m meaning, length int) {
	for length = min(longestPhrase, len(keys)); length > 0; length-- {
		if m, found := v[strings.Join(keys[:length], " ")]; found {
			return m, length
		}
	}
	return meaning{}, 0
}

// normalise drops case and accents, but for the one that tells "is" from "and" in Portuguese.
func normalise(text string) string {
	text = strings.ToLower(text)
	if text == "é" {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		return r
	}, norm.NFD.String(text))
}
