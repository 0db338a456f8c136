// Package glob matches clean, relative, slash-separated paths against patterns,
// one name at a time. Besides "does it match" it answers "could anything below
// this folder match". The path "." is the root. Matching does not allocate.
package glob

import (
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Pattern is immutable. The zero Pattern names the root.
type Pattern struct {
	segments []segment
	pairs    Pairs
}

func newPattern(segments []segment) Pattern {
	p := Pattern{segments: segments}
	for i, s := range segments {
		if s.kind == wildcard {
			segments[i].choices = choicesOf(s.text)
		}
		p.pairs.require(s)
	}
	return p
}

type segment struct {
	text string
	kind segmentKind
	// choices are a wildcard's text with its braces spelled out.
	choices []string
}

// matches also takes a wildcard's own text, so that app/[id] means the folder of that name.
func (s *segment) matches(name string) bool {
	return s.text == name || slices.ContainsFunc(s.choices, func(choice string) bool {
		return doublestar.MatchUnvalidated(choice, name)
	})
}

type segmentKind uint8

const (
	literal segmentKind = iota
	wildcard
	anyDepth
)

// states has bit i set when the names seen so far can match the first i segments.
type states uint64

const (
	maxSegments = 63
	special     = `*?[]{}\`
)

var escaped = regexp.MustCompile(`\\(.)`)

// Compile parses a clean, relative pattern.
func Compile(text string) (Pattern, error) {
	var p Pattern
	if text == "." {
		return p, nil
	}
	for name := range strings.SplitSeq(text, "/") {
		plain := name
		if strings.Contains(name, `\`) {
			plain = escaped.ReplaceAllString(name, "$1")
		}
		switch {
		case name == "**":
			p.segments = append(p.segments, segment{text: name, kind: anyDepth})
		case Escape(plain) == name:
			p.segments = append(p.segments, segment{text: plain, kind: literal})
		case doublestar.ValidatePattern(name):
			p.segments = append(p.segments, segment{text: name, kind: wildcard})
		case doublestar.ValidatePattern(text):
			return p, errors.New("a [ ] or { } cannot hold a slash; write one pattern for each path")
		default:
			return p, errors.New(`a [ ] or { } is empty or unbalanced; close it, or put \ before it`)
		}
	}
	if len(p.segments) > maxSegments {
		return p, fmt.Errorf("it is more than %d folders deep; name a folder nearer the root", maxSegments)
	}
	return newPattern(p.segments), nil
}

// IsBare reports whether a pattern, as the user wrote it, has no slash but at its end.
func IsBare(text string) bool { return !strings.Contains(strings.TrimRight(text, "/"), "/") }

// Escape returns the pattern text that matches path alone.
func Escape(path string) string {
	var out []byte
	for _, b := range []byte(path) {
		if strings.IndexByte(special, b) >= 0 {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return string(out)
}

// Respell returns p with each of its names, plain or not, put through spell.
func (p Pattern) Respell(spell func(string) string) Pattern {
	segments := slices.Clone(p.segments)
	for i := range segments {
		segments[i].text = spell(segments[i].text)
	}
	return newPattern(segments)
}

// Matches reports whether p names path itself.
func (p Pattern) Matches(path string) bool {
	end, _ := p.run(path)
	return end&p.accept() != 0
}

// Covers reports whether p names path or a folder above it.
func (p Pattern) Covers(path string) bool {
	_, seen := p.run(path)
	return seen&p.accept() != 0
}

// Leads reports whether p could name something below dir.
func (p Pattern) Leads(dir string) bool {
	end, _ := p.run(dir)
	return end&^p.accept() != 0
}

// Holds reports whether p could name something directly in dir.
func (p Pattern) Holds(dir string) bool {
	end, _ := p.run(dir)
	for end &^= p.accept(); end != 0; end &= end - 1 {
		if p.enter(bits.TrailingZeros64(uint64(end))+1)&p.accept() != 0 {
			return true
		}
	}
	return false
}

// Passes reports whether p spells out dir and goes on below it, as a/b/* does for a and for a/b.
func (p Pattern) Passes(dir string) bool {
	for i, s := range p.segments {
		name, rest, more := strings.Cut(dir, "/")
		if s.kind != literal || s.text != name {
			return false
		}
		if !more {
			return i < len(p.segments)-1
		}
		dir = rest
	}
	return false
}

// Spells reports whether every plain name in other stands in p, in order: a/.git/hooks/x spells **/.git/hooks.
func (p Pattern) Spells(other Pattern) bool {
	rest := p.segments
	for _, want := range other.segments {
		if want.kind != literal {
			continue
		}
		i := slices.IndexFunc(rest, func(s segment) bool { return s.kind == literal && s.text == want.text })
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

// Prefix returns the plain names that p starts with, as a path.
func (p Pattern) Prefix() string {
	var names []string
	for _, s := range p.segments {
		if s.kind != literal {
			break
		}
		names = append(names, s.text)
	}
	if names == nil {
		return "."
	}
	return strings.Join(names, "/")
}

func (p Pattern) accept() states { return 1 << len(p.segments) }

// run returns the states after the whole of path, and all met on the way.
func (p Pattern) run(path string) (end, seen states) {
	end = p.enter(0)
	seen = end
	for more := path != "."; more && end != 0; seen |= end {
		var name string
		name, path, more = strings.Cut(path, "/")
		end = p.step(end, name)
	}
	return end, seen
}

func (p Pattern) step(from states, name string) (to states) {
	for from &^= p.accept(); from != 0; from &= from - 1 {
		i := bits.TrailingZeros64(uint64(from))
		switch s := &p.segments[i]; {
		case s.kind == anyDepth:
			to |= p.enter(i)
		case s.matches(name):
			to |= p.enter(i + 1)
		}
	}
	return to
}

// enter returns state i and those that follow it because ** may match nothing.
func (p Pattern) enter(i int) states {
	set := states(1) << i
	for ; i < len(p.segments) && p.segments[i].kind == anyDepth; i++ {
		set |= 1 << (i + 1)
	}
	return set
}
