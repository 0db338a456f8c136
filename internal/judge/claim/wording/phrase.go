package wording

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A word is one or more words of the text that play one part.
type word struct {
	class      class
	text       string
	start, end int
	// own marks a verb whose form says that the speaker did it.
	own bool
	// now says that "now" came next.
	now bool
	// cited marks a path that is a link or has a line number.
	cited bool
	// aside is the parenthesis that came next.
	aside phrase
}

func (w word) is(classes ...class) bool { return slices.Contains(classes, w.class) }

// A phrase is a run of words. Its methods do not look into asides, and all are safe on an empty one.
type phrase []word

// is reports whether the first word is of one of the classes.
func (p phrase) is(classes ...class) bool { return len(p) > 0 && p[0].is(classes...) }

func (p phrase) endsIn(classes ...class) bool { return len(p) > 0 && p[len(p)-1].is(classes...) }
func (p phrase) has(classes ...class) bool    { return p.index(classes...) >= 0 }
func (p phrase) only(classes ...class) bool   { return len(p.skip(classes...)) == 0 }

func (p phrase) index(classes ...class) int {
	return slices.IndexFunc(p, func(w word) bool { return w.is(classes...) })
}

// from drops the first n words.
func (p phrase) from(n int) phrase { return p[min(n, len(p)):] }

// skip drops the words at the start that are of the classes, and trimEnd those at the end.
func (p phrase) skip(classes ...class) phrase {
	for p.is(classes...) {
		p = p[1:]
	}
	return p
}

func (p phrase) trimEnd(classes ...class) phrase {
	for p.endsIn(classes...) {
		p = p[:len(p)-1]
	}
	return p
}

// until returns the words before the first that is of the classes.
func (p phrase) until(classes ...class) phrase {
	if i := p.index(classes...); i >= 0 {
		return p[:i]
	}
	return p
}

// split returns the parts between the words of the classes, but for empty ones.
func (p phrase) split(classes ...class) (parts []phrase) {
	for p = p.skip(classes...); len(p) > 0; p = p.skip(classes...) {
		part := p.until(classes...)
		parts, p = append(parts, part), p[len(part):]
	}
	return parts
}

// hasPair reports whether a word of the first class comes right before one of the others.
func (p phrase) hasPair(first class, others ...class) bool {
	for i, w := range p {
		if w.is(first) && p.from(i+1).is(others...) {
			return true
		}
	}
	return false
}

func (p phrase) isMine() bool {
	return slices.ContainsFunc(p, func(w word) bool { return w.own && !w.is(was) || w.is(me) })
}

func (p phrase) hasPlural(c class) bool {
	return slices.ContainsFunc(p, func(w word) bool { return w.is(c) && strings.HasSuffix(w.text, "s") })
}

func (p phrase) hasNow() bool { return slices.ContainsFunc(p, func(w word) bool { return w.now }) }

func (p phrase) texts(classes ...class) (texts []string) {
	for _, w := range p {
		if w.is(classes...) {
			texts = append(texts, w.text)
		}
	}
	return texts
}

// isPaths reports whether the words are a list of paths and no more.
func (p phrase) isPaths() bool { return p.has(path) && p.only(path, the, file, fresh, comma, and, or) }

// place returns the paths in an aside such as "(`a.py`, line 12)".
func (w word) place() []string {
	if w.aside.skip(in, fresh, file).is(path) && w.aside.only(path, in, fresh, file, comma, and, part, number, code) {
		return w.aside.texts(path)
	}
	return nil
}

// withPlaces spells "the check (`a.py`)" as "the check in `a.py`". That "in" has no text.
func (p phrase) withPlaces() (spelled phrase) {
	for _, w := range p {
		spelled = append(spelled, w)
		if w.place() != nil && !w.is(path) {
			spelled = append(append(spelled, word{class: in}), w.aside.skip(in)...)
		}
	}
	return spelled
}

// in returns the part of the line that p was read from.
func (p phrase) in(line string) string { return line[p[0].start:p[len(p)-1].end] }

// lazily compiles on first use, so that the program starts sooner.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// pathsAt splits a list of paths off the start of the words.
func pathsAt(words phrase) (paths []string, rest phrase) {
	for rest = words; words.is(path); {
		paths, rest = append(paths, words[0].text), words[1:].skip(file)
		if !rest.is(comma, and, or) {
			break
		}
		words = rest.skip(comma, and, or, the, theOrTo, file)
	}
	return paths, rest
}
