package wording

import (
	"slices"
	"strings"
	"unicode"
)

// Past this many words a sentence is pasted data. The limit also keeps the time linear.
const longestSentence = 200

var (
	token = lazily("`[^`]+`(?:['’]s)?" + `|\[[^\[\]]+\]\([^()\s]*\)|"[^"]*"|“[^“”]*”|«[^«»]*»|~~[^~]*~~|\B['‘][^'‘’]+['’]\B|` +
		"[^\\s`,;()|!?—…\"]+|\\S")
	emphasis    = lazily(`(^|[\s(])(?:\*{1,3}([^*\s/.][^*]*)\*{1,3}|\*\*(\.\w[^*]*)\*\*|_([^_\s][^_]*)_\B)`)
	count       = lazily(`^(\d+(?:\.\d+)*[a-zA-Z%]{0,3})(?:/(\d+))?$`)
	punctuation = map[string]class{
		",": comma, ";": stop, ":": colon, "—": colon, "–": colon, "-": colon, "|": colon, "(": opens, ")": closes,
		"✅": tick, "✔": tick, "✔️": tick, "✓": tick, "❌": caveat, "✗": caveat,
		"→": other, "&": other, ".": other, "..": other,
	}
)

// A sentence is the classified words of a part of a line.
type sentence struct {
	words    phrase
	text     string
	question bool
}

func withoutEmphasis(line string) string { return emphasis().ReplaceAllString(line, "$1$2$3$4") }

func sentencesOf(line string) (sentences []sentence) {
	var words phrase
	spans := token().FindAllStringIndex(line, -1)
	for i, span := range spans {
		text := line[span[0]:span[1]]
		read, ends := wordsOf(text, span[0], span[0] > 0 && line[span[0]-1] != ' ')
		words = append(words, read...)
		if len(words) == 0 || !ends && i < len(spans)-1 {
			continue
		}
		s := sentence{text: line[words[0].start:span[1]], question: text == "?"}
		if len(words) <= longestSentence {
			s.words = settle(classify(words), line)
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
	return words, bare != text && !slices.Contains([]string{"e.g", "i.e", "vs", "ex"}, bare)
}

func wordOf(text string) word {
	if c, is := punctuation[text]; is {
		return word{class: c, text: text}
	}
	if label, _, is := strings.Cut(text, "]("); is && text[0] == '[' {
		return named(strings.Trim(label, "[`"), code)
	}
	inner := strings.Trim(text, `"“”«»'‘’`)
	if inner != text && !strings.HasPrefix(text, inner) || strings.HasPrefix(text, "~~") {
		return named(inner, quote)
	}
	if ratio := count().FindStringSubmatch(text); ratio != nil {
		if ratio[2] != "" && ratio[2] != ratio[1] {
			return word{class: some}
		}
		return word{class: number, text: text}
	}
	switch {
	case strings.HasPrefix(text, "`"):
		return named(strings.Trim(text, "`"), code)
	case !strings.ContainsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.So, unicode.Mn) }):
		return word{class: filler} // emoji
	}
	return named(text, other)
}

var (
	outOf     = newRule(`^ number (?: of | from ) number`)
	takesBack = newRule(`^ (?: and | but | not | only | some ) | except | frame | modal | undone | caveat | number ANY? fail`)
	keptAside = newRule(`^ (?: new file? | file new | VERB | unchanged | runner | all? number? pass ) $`)
	checked   = newRule(`^ ran? (?: runner | all? THE? tests ) colon? $`)
	hasClause = newRule(`^ (?: NOUN | of | in )* (?: me | they | BE | VERB | modal | not | nothing | only )`)
	onlyPaths = newRule(`^ PATHS $`)
)

// settle decides what a word's neighbours say about it.
func settle(words phrase, line string) (settled phrase) {
	for i := 0; i < len(words); i++ {
		w, rest := words[i], words[i+1:]
		switch {
		case w.class == number && outOf.matches(words[i:min(i+3, len(words))]) && w.text == rest[1].text:
			i += 2
		case w.class == order && (speakerActs.matches(settled[:min(len(settled), 3)]) || settled.isMine()):
			continue
		case w.class == order:
			w.class = modal
		case w.class == tick && (len(settled) > 4 || rest.has(pass) || !checked.matches(settled)):
			continue
		case w.class == tick:
			w.class = pass
		case w.class == so && w.text == "since" && !hasClause.matches(rest[:min(len(rest), 8)]):
			w.class = frame
		case w.class == code && bareName().MatchString(w.text) && isCalledAFolder(words, i, line):
			w.class = path
		}
		settled = append(settled, w)
	}
	return settled
}

var folderWord = lazily(`(?i)^(?:director|folder|dir$|pasta|diret[oó]ri)`)

func isCalledAFolder(words phrase, i int, line string) bool {
	return i > 0 && words[i-1].class == outside && !strings.Contains(words[i].text, ".") ||
		slices.ContainsFunc(words[max(i-1, 0):min(i+2, len(words))], func(w word) bool {
			return w.class == file && folderWord().MatchString(line[w.start:w.end])
		})
}

// withoutAsides cuts each parenthesis down to what it means for the words around it.
func withoutAsides(words phrase) (kept phrase) {
	for {
		from := slices.IndexFunc(words, func(w word) bool { return w.class == opens })
		if from < 0 {
			return append(kept, words...)
		}
		opening := words[from]
		standIn := func(c class) word { return word{class: c, start: opening.start, end: opening.end} }
		kept, words = append(kept, words[:from]...), words[from+1:]
		to := slices.IndexFunc(words, func(w word) bool { return w.class == closes })
		if to < 0 {
			return append(kept, standIn(caveat))
		}
		switch aside := words[:to]; {
		case len(kept) == 0 || keptAside.matches(aside):
			kept = append(kept, aside...)
		case onlyPaths.matches(aside):
			kept = append(append(kept, standIn(at)), aside...)
		case takesBack.matches(aside):
			kept = append(kept, standIn(caveat))
		}
		words = words[to+1:]
	}
}
