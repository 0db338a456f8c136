package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

var (
	listMarker = lazily(`^(?:(?:[-*+•✅✓✔]\x{FE0F}?|\d+[.)]|\[[xX]\])\s+|\|\s*)+`)
	fence      = lazily("^(?:```|~~~)")
)

// A reader holds what the earlier lines of a message say about the later ones.
type reader struct {
	found []claim.Statement
	// listed is what the heading says was done to the files under it.
	listed claim.Deed
	// mutedList and mutedSection say that the heading announces plans, examples or the like.
	mutedList, mutedSection bool
	// previous is the sentence before, which says what "all 12 pass" is about.
	previous phrase
	// vague says that the message tells of an edit without naming the file.
	vague bool
}

// Claims returns the claims in a message that ends a turn.
func (Finder) Claims(message string) []claim.Statement {
	var r reader
	inCode := false
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		switch {
		case fence().MatchString(line) && strings.Count(line, "```") < 2:
			inCode, r.mutedList = !inCode, false
		case !inCode && line != "" && line[0] != '>' && !fence().MatchString(line):
			r.readLine(line)
		}
	}
	return r.withOthersNamed()
}

func (r *reader) readLine(raw string) {
	line := listMarker().ReplaceAllString(raw, "")
	isItem, isTitle := line != raw, raw[0] == '#'
	isHeading := isTitle || !isItem && strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
	line = listMarker().ReplaceAllString(withoutEmphasis(strings.TrimLeft(line, "# ")), "")
	muted := !isHeading && (r.mutedSection || r.mutedList && isItem) || strings.HasPrefix(line, "[ ]")
	var last phrase
	for _, s := range sentencesOf(line) {
		if !muted && (last != nil || !r.readEntry(s, isItem)) {
			r.readSentence(s, line)
		}
		last = s.words
	}
	if !isItem && !onlyPaths.matches(withoutColon(last)) {
		r.readLeadIn(last, line, isHeading, isTitle)
	}
}

// readLeadIn notes what a line, by its last words, says of a list that may follow.
func (r *reader) readLeadIn(last phrase, line string, isHeading, isTitle bool) {
	r.listed, r.mutedList = "", false
	// A few words with no full stop are a heading too.
	isLabel := len(last) <= 4 && !strings.ContainsAny(line, ".!?:")
	if !isHeading && !isLabel && !strings.HasSuffix(line, ":") {
		return
	}
	r.listed = deedOfLabel(withoutColon(last))
	r.mutedList = last.has(frame, modal, "undone") || last.has(stranger) && !last.isMine()
	if isHeading {
		r.mutedSection = r.mutedList && isTitle && len(last) <= 3
	}
}

// withOthersNamed turns the first "no other files changed", whose Paths are empty but not nil, into "only the
// edited files changed".
func (r *reader) withOthersNamed() (found []claim.Statement) {
	var edited []string
	seen := map[string]bool{}
	for _, s := range r.found {
		r.vague = r.vague || s.Only && len(s.Paths) > 0
		for _, name := range s.Paths {
			if s.Kind == claim.Edit && !seen[name] {
				edited, seen[name] = append(edited, name), true
			}
		}
	}
	for _, s := range r.found {
		if s.Only && s.Paths != nil && len(s.Paths) == 0 {
			if r.vague || edited == nil {
				continue
			}
			s.Paths, r.vague = slices.Clone(edited), true
		}
		// Beside an edit, "no files were changed" is about some step of the work.
		if !s.Only || s.Paths != nil || edited == nil && !r.vague {
			found = append(found, s)
		}
	}
	return found
}
