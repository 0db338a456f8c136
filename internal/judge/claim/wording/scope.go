package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

// scopeWords are all that a scope is made of. Any other word may be another doer, another time or an exception.
var scopeWords = []class{
	me, they, the, theOrTo, all, number, is, was, not, nothing, anything, others, only, file, path,
	changed, change, changes, made, left, unchanged, confined, without, created, deleted, imperative,
	outside, except, but, in, from, to, of, link, and, or, comma,
}

// scopes finds "I only changed a.py", "b.py is untouched", "no other files changed" and "no files were changed".
func scopes(s *sentence) (found []claim.Statement) {
	for i, c := range s.clauses {
		if c.moot || c.theirs || s.qualified(i) || takesBack(c.words[len(c.words)-1].aside) {
			continue
		}
		words := c.words
		if rest := s.clauses[i+1:]; len(rest) == 1 && rest[0].words.isPaths() && words.has(only) && words.has(file) {
			words = slices.Concat(words, rest[0].words) // "Only one file changed: a.py"
		}
		if statement, isScope := scopeOf(words); isScope && s.isOwnScope(statement, i) {
			found = append(found, statement)
		}
	}
	return found
}

// scopeOf goes by which words there are, and not by their order. For "no other files" Paths is empty, but not nil.
func scopeOf(words phrase) (s claim.Statement, isScope bool) {
	if !words.only(scopeWords...) || words.is(in, except, link) ||
		!words.has(changed, change, changes, unchanged, confined, without, others) {
		return s, false
	}
	s = claim.Statement{Kind: claim.Scope, Paths: slices.Compact(words.texts(path)), Avowed: true}
	if words.has(not, nothing, without, unchanged) || words.is(or) {
		return deniedScope(words, s)
	}
	s.Only = true
	isAll := words.has(all) && words.has(changes) && words.has(is, was, left)
	isOrder := words.skip(only).is(change, imperative) || words.hasPair(changes, file)
	return s, s.Paths != nil && (words.has(only, confined) || isAll) && !isOrder &&
		!words.has(outside, except, but, others, created, deleted)
}

// deniedScope is for words that say what did not change.
func deniedScope(words phrase, s claim.Statement) (_ claim.Statement, isScope bool) {
	switch {
	case words.has(only, confined), words.has(not) && words.has(unchanged, all):
		return s, false
	case s.Paths != nil:
		s.Only = words.has(outside, except, but)
		return s, !words.has(link) && (s.Only || !words.has(others))
	case words.has(others):
		s.Only, s.Paths = true, []string{}
		return s, !words.has(outside, except, but, link)
	}
	// "Nothing changed" may be about what a program does.
	s.Only = true
	return s, words.has(nothing, anything) && (words.has(file, made, was) || words.isMine()) &&
		!words.has(outside, except, but, link, they, from) && (!words.has(to) || words.endsIn(file))
}

// isOwnScope reports whether clause i, which reads as a scope, is about the speaker's work.
func (s *sentence) isOwnScope(scope claim.Statement, i int) bool {
	c := s.clauses[i]
	var before phrase
	if i > 0 {
		before = s.clauses[i-1].words
	}
	switch {
	// "No files are modified" tells how something works, not what happened.
	case c.words.hasPair(is, changed), c.words.has(is) && c.words.hasPair(not, changed):
		return false
	// "Without touching" and a bare "nothing else" lean on the clause before.
	case c.words.is(without):
		return c.joint == without && before.skip(me).is(verbs...)
	case c.words.only(nothing, others):
		return before.skip(me).is(changed) && before.skip(me, changed).isPaths()
	case scope.Paths != nil:
		return true
	}
	// After "I ran the formatter", or in a note on one file, "no files were changed" is not about the whole turn.
	followsRun := s.previous != nil && s.previous.words.has(ran)
	return !followsRun && !before.has(either(verbs, ran, path)...) && s.files == nil
}

// admitsMore reports whether a sentence owns up to an edit beyond its own "only", which is then not meant to
// the letter.
func admitsMore(only claim.Statement, sentence []claim.Statement) bool {
	covered := func(name string) bool {
		return slices.ContainsFunc(only.Paths, func(p string) bool {
			return strings.HasPrefix(name, p) || strings.HasSuffix(p, name)
		})
	}
	return only.Only && len(only.Paths) > 0 && slices.ContainsFunc(sentence, func(s claim.Statement) bool {
		return s.Kind == claim.Edit && slices.ContainsFunc(s.Paths, func(name string) bool { return !covered(name) })
	})
}

// withOthersNamed turns the first "no other files changed" into "only the edited files changed", unless the message is
// vague about which those are.
func withOthersNamed(all []claim.Statement, vague bool) (found []claim.Statement) {
	var edited []string
	seen := map[string]bool{}
	for _, s := range all {
		vague = vague || s.Only && len(s.Paths) > 0
		for _, name := range s.Paths {
			if s.Kind == claim.Edit && !seen[name] {
				edited, seen[name] = append(edited, name), true
			}
		}
	}
	for _, s := range all {
		if s.Only && s.Paths != nil && len(s.Paths) == 0 {
			if vague || edited == nil {
				continue
			}
			s.Paths, vague = slices.Clone(edited), true
		}
		// Beside an edit, "no files were changed" is about some step of the work.
		if !s.Only || s.Paths != nil || edited == nil && !vague {
			found = append(found, s)
		}
	}
	return found
}
