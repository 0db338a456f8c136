package glob

import "strings"

// Pairs is a set of neighbouring bytes, hashed, in which each name stands between
// slashes. A path that lacks a pair which a pattern spells out cannot match it,
// and that is far quicker to tell than matching.
type Pairs [4]uint64

// PairsOf returns the pairs of a path.
func PairsOf(path string) (pairs Pairs) {
	last := byte('/')
	for i := range len(path) {
		pairs.add(last, path[i])
		last = path[i]
	}
	pairs.add(last, '/')
	return pairs
}

// Suit is false only if p covers nothing that is made of names with these pairs.
func (s *Pairs) Suit(p *Pattern) bool {
	return p.pairs[0]&^s[0]|p.pairs[1]&^s[1]|p.pairs[2]&^s[2]|p.pairs[3]&^s[3] == 0
}

func (s *Pairs) add(first, second byte) {
	bit := first*37 + second
	s[bit>>6] |= 1 << (bit & 63)
}

// require adds the pairs that every name has which the segment matches.
func (s *Pairs) require(of segment) {
	text := "/" + of.text + "/"
	if open := strings.IndexAny(text, "[{"); of.kind != literal && open >= 0 {
		text = text[:open] + "*" + text[max(open, strings.LastIndexAny(text, "]}"))+1:]
	}
	for i := range len(text) - 1 {
		if of.kind == literal || !strings.ContainsAny(text[i:i+2], special) && isASCII(text[i:i+2]) {
			s.add(text[i], text[i+1])
		}
	}
}

// isASCII matters because a wildcard compares runes, of which all invalid ones are alike.
func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= 0x80 })
}
