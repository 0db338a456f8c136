package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

// citations finds the files that an account of a change cites as its place, however the rest is worded: "Retries now
// back off, so that a restart is survived (`a.py:12`)", "`b.py` now retries". They may be cited only for comparison, so
// none is avowed.
func citations(s *sentence) (found []claim.Statement) {
	if !s.tellsOfChange() {
		return nil
	}
	words := s.words.withPlaces()
	for i, w := range words {
		if w.is(path) && isFile(w.text) && (isCitedAsPlace(words, i) || s.isToldOf(words, i)) {
			found = withEdit(found, claim.Changed, []string{w.text}, false)
		}
	}
	return found
}

// isCitedAsPlace reports whether path i is in brackets, or else comes with a link or a line number after "in".
func isCitedAsPlace(words phrase, i int) bool {
	before, after := words[:i].trimEnd(path, and, comma), words[i:].skip(path, and, comma)
	near := before.from(max(len(before)-5, 0))
	switch {
	case near.has(link, looked, pointer, unchanged, left), near.hasPair(not, changed, change), after.is(is, was):
		return false
	case before.endsIn(in) && before[len(before)-1].text == "":
		return words[i].cited || len(words.texts(path)) == 1
	}
	return words[i].cited && before.endsIn(in, at, colon) && !near.has(is, was, not)
}

// isToldOf reports whether path i is the subject of what is new: "`a.py` now retries", "- `a.py` adds a guard".
func (s *sentence) isToldOf(words phrase, i int) bool {
	before, after := words[:i].trimEnd(path, and, comma), words[i:].skip(path, and, comma)
	startsClause := before.only(the, all, file) || words[i].cited && words[:i].endsIn(and, stop)
	if !startsClause {
		return words[i].now && (before.endsIn(colon, stop, so, in) || words[:i].endsIn(and, comma))
	}
	isNews := s.words.hasNow() || s.deed != "" && s.form == item
	return isNews && after.is(other, imperative, change, shows, pass) && !after.has(unchanged)
}

// namedChanges finds an edit that is told of by a noun: "the changes to a.py", "the fix is a guard in b.py".
func namedChanges(s *sentence) (found []claim.Statement) {
	// "The fix is in a.py" may be advice, but "the changes are in a.py" is not.
	isReport := s.words.has(summary, made) || s.words.hasPlural(changes) && s.words.hasPair(is, in)
	if !isReport && !s.atWork && s.deed == "" {
		return nil
	}
	for _, c := range s.clauses {
		lead := c.words.until(changes)
		if c.moot || c.theirs || len(lead) == len(c.words) ||
			c.words.has(not, nothing, only, modal, frame, prospect, stranger, excuse, unchanged, looked, confined) {
			continue
		}
		if lead.isPaths() && len(c.words) == len(lead)+1 {
			found = withEdit(found, claim.Changed, lead.texts(path), false) // "a.py changes:"
		}
		rest := reachOf(c.words[len(lead)+1:].skip(me, is, was, made, link).withPlaces())
		things := rest.until(path)
		paths, after := pathsAt(rest[len(things):])
		isPlace := things.endsIn(in, at) || len(things) == 1 && things.is(to, from)
		if isPlace && paths != nil && isFile(paths[0]) && !after.is(nouns...) {
			found = withEdit(found, claim.Changed, paths, false)
		}
	}
	return found
}

// tellsOfChange reports whether the sentence as a whole is about something that the speaker changed.
func (s *sentence) tellsOfChange() bool {
	if len(s.clauses) == 0 || s.clauses[0].moot || s.files != nil || slices.ContainsFunc(s.clauses, undoes) {
		return false
	}
	start := s.clauses[0].words.skip(me, tick)
	switch {
	case start.is(verbs...):
		return true
	case start.has(modal, unchanged) || start.is(not, nothing, left, looked, frame) || s.mentions:
		return false
	}
	isListed := s.deed != "" && s.opensLine && (s.form == item || s.form == ticked)
	return s.namesFix() || isListed || (s.atWork || s.deed != "") && start.hasNow()
}

// namesFix reports whether the sentence is like "Fix: a guard". "Fix: add a guard" is advice, as in a review.
func (s *sentence) namesFix() bool {
	return s.atWork && s.words.is(imperative, changes) && s.words[1:].is(colon) && s.words[2:].is(the, number)
}
