package wording

import (
	"slices"
	"strings"
	"unicode"
)

// Past so many words, or bytes in a word, it is pasted data. The limits also keep the time linear.
const (
	longestSentence = 200
	longestWord     = 2048
)

var (
	token = lazily("`[^`]+`(?:['’]s)?" + `|\[(?:[^\[\]]|\[[^\[\]]*\])+\]\((?:[^()\s]|\([^()\s]*\))*\)|` +
		`"[^"]*"|“[^“”]*”|«[^«»]*»|~~[^~]*~~|\B['‘][^'‘’]+['’]\B|` + "[^\\s`,;()|!?—…\"]+(?:,\\d+[^\\s`,;()|]*)*|\\S")
	count       = lazily(`^[~+:]?(\d+(?:[.,–-]\d+)*[a-zA-Z%+]{0,3})(?:/(\d+))?$`)
	punctuation = map[string]class{
		",": comma, ";": stop, ":": colon, "—": colon, "–": colon, "-": colon, "--": colon, "|": colon, "·": comma,
		"(": opens, ")": closes, "→": arrow, "->": arrow, "=>": arrow, "&": and, "+": and, "/": and,
		"✅": tick, "✔": tick, "✔️": tick, "✓": tick, "❌": fail, "✗": fail, ".": other, "..": other,
	}
)

// A sentence is the classified words of a part of a line, and what is known of its surroundings.
type sentence struct {
	words   phrase
	clauses []clause
	// text is a part of line, in which the words have their offsets.
	text, line string
	question   bool
	// looksBack says that its own words may tell of earlier turns.
	looksBack bool

	setting
	form      form
	opensLine bool
	previous  *sentence
	told
}

func sentencesOf(line string) (sentences []*sentence) {
	var words phrase
	spans := token().FindAllStringIndex(line, -1)
	for i, span := range spans {
		text := line[span[0]:span[1]]
		read, ends := wordsOf(text, span[0], span[0] > 0 && line[span[0]-1] != ' ')
		if i == 0 && len(read) > 0 {
			read[0].aside = linkedFile(read[0], text)
		}
		words = append(words, read...)
		if len(words) == 0 || !ends && i < len(spans)-1 {
			continue
		}
		s := &sentence{text: line[words[0].start:span[1]], line: line, question: text == "?"}
		if len(words) <= longestSentence {
			words = classify(words)
			s.looksBack = words.has(recap) || words.has(hash) && !words.has(committed, commit)
			s.words = withAsides(settle(words))
			s.clauses = clausesOf(s.words, s.question)
		}
		sentences = append(sentences, s)
		words = nil
	}
	return sentences
}

// wordsOf reads one token, and reports whether it ends a sentence.
func wordsOf(text string, start int, attached bool) (words phrase, ends bool) {
	if text == "!" || text == "?" || text == "." && attached {
		return nil, true
	}
	bare := text
	if _, is := punctuation[text]; !is {
		bare = strings.TrimRight(text, ".:")
		if strings.HasPrefix(text[len(bare):], "...") && strings.HasSuffix(bare, "/") {
			bare += "..."
		}
	}
	if w := wordOf(bare); w.class != filler {
		w.start, w.end = start, start+len(bare)
		words = append(words, w)
	}
	if strings.HasSuffix(text[len(bare):], ":") {
		return append(words, word{class: colon, start: start + len(bare), end: start + len(text)}), false
	}
	return words, bare != text && !slices.Contains([]string{"e.g", "i.e", "vs", "ex", "incl"}, bare)
}

func wordOf(text string) word {
	if len(text) > longestWord {
		return word{class: quote}
	}
	if c, is := punctuation[text]; is {
		return word{class: c, text: text}
	}
	if label, _, is := strings.Cut(text, "]("); is && text[0] == '[' {
		label, _, _ = strings.Cut(label, " (")
		w := named(strings.Trim(label[1:], "`"), code)
		w.cited = true
		return w
	}
	inner := strings.Trim(text, `"“”«»'‘’`)
	if inner != text && !strings.HasPrefix(text, inner) || strings.HasPrefix(text, "~~") {
		return named(inner, quote)
	}
	ratio := count().FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "`"):
		return named(strings.Trim(text, "`"), code)
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		return named(text[1:len(text)-1], other)
	case ratio != nil && ratio[2] != "" && ratio[2] != ratio[1]:
		return word{class: some}
	case ratio != nil && !isHash(text):
		return word{class: number, text: text}
	case !strings.ContainsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.So, unicode.Mn) && r != '*' }):
		return word{class: filler} // emoji
	}
	return named(text, other)
}

// linkedFile returns the file that a link with some other label leads to, so that "[Rates](/w/vat.py)" can be read as
// "Rates (`/w/vat.py`)".
func linkedFile(label word, link string) phrase {
	_, target, _ := strings.Cut(link, "](")
	if w := named(strings.TrimSuffix(target, ")"), code); w.is(path) && isFile(w.text) && !label.is(path) {
		w.cited, w.start, w.end = true, label.start, label.end
		return phrase{w}
	}
	return nil
}

// settle decides what a word's neighbours say about it.
func settle(words phrase) (settled phrase) {
	for i := 0; i < len(words); i++ {
		w, rest := words[i], words[i+1:]
		switch {
		case w.is(number) && rest.is(of, from) && rest.from(1).is(number):
			i += 2
			if w.text != rest[1].text {
				w.class = some
			}
		case w.is(now) && len(settled) > 0:
			settled[len(settled)-1].now = true
			continue
		case w.is(well) && settled.has(ran) && settled.endsIn(command, tests):
			w.class = pass
		case w.is(now, recap, well),
			w.is(order) && (settled.is(verbs...) || settled.isMine() || settled.hasPair(path, colon)):
			continue
		case w.is(order):
			w.class = modal
		case w.is(arrow) && isNoteOnFile(settled, rest):
			w.class = colon
		case w.is(code) && isCalledAFolder(words, i):
			w.class = path
		}
		settled = append(settled, w)
	}
	return settled
}

// isNoteOnFile tells "`a.py` → deleted" from a move or a chain of calls, by the words on each side of the arrow.
func isNoteOnFile(before, after phrase) bool {
	return len(before) == 1 && before.is(path) && !after.is(path, code, command, quote) &&
		!after.until(opens).has(arrow)
}

// withAsides hangs each parenthesis on the word before it.
func withAsides(words phrase) (kept phrase) {
	for len(words) > 0 {
		before := words.until(opens)
		kept, words = append(kept, before...), words.from(len(before)+1)
		var aside phrase
		for depth := 1; len(words) > 0 && depth > 0; words = words[1:] {
			switch {
			case words.is(opens):
				depth++
			case words.is(closes):
				depth--
			default:
				aside = append(aside, words[0])
			}
		}
		if len(kept) == 0 {
			kept = aside
		} else if last := &kept[len(kept)-1]; last.aside == nil {
			last.aside = aside
		}
	}
	return kept
}
