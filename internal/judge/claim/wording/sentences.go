package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

var (
	subjectless   = newRule(`^ then? only? (?: VERB | left | made | not | ran | without )`)
	hasSubject    = newRule(`^ ANY+? (?: VERB | BE | ran | modal | not ) | ^ (?: the | they ) ANY{2}`)
	speakerActs   = newRule(`^ then? (?: me | only? VERB | left | made | not | ran )`)
	afterthought  = newRule(`^ (?: me? frame | frame (?: NOUN | me ){1,4} ) $`)
	qualifier     = newRule(`^ only? (?: frame | except | caveat )`)
	failures      = newRule(`(?: number | some ) (?: NOUN | of ){0,3} is? fail | but ANY* (?: fail | not pass ) | caveat $`)
	mends         = newRule(`^ I revised`)
	editVerbFirst = newRule(`^ I VERB`)
	changedSome   = newRule(`^ I changed PATHS $`)
	habitual      = newRule(`is not? changed`)
	listsOnly     = newRule(`^ (?: only number file was? changed | I (?: only changed | changed only ) number file | THE? only file me? was? changed ) $`)
	undoes        = newRule(`^ (?: I undone (?: they | THE? changes | link | $ ) | I deleted they | ANY{1,4} was undone )`)
	unnamedEdit   = newRule(`^ I VERB (?: (?: NOUN | in )* path file? comma? and )? (?: THE | other | gerund | new | number | all )* (?: tests | file | docs ) (?: $ | for | then | to other )
		| ^ I VERB (?: NOUN | in )* path file? comma? and (?: THE | other )+ $`)
)

// readSentence keeps the claims that the sentence as a whole does not take back.
func (r *reader) readSentence(s sentence, line string) {
	words := withoutAsides(s.words)
	clauses := clausesOf(words)
	found := r.readClauses(clauses, s.question, line)
	// The failures in "I fixed 3 failing tests" are over.
	outcome := words
	if mends.matches(words) {
		outcome = words[len(clauses[0].words):]
	}
	for _, statement := range found {
		if statement.Kind == claim.Tests && failures.matches(outcome) || statement.Only && admitsMore(statement, found) {
			continue
		}
		statement.Text = s.text
		r.found = append(r.found, statement)
	}
	r.previous = words
}

// readClauses skips the clauses that stand under an earlier one's condition, or borrow a subject that is not the
// speaker.
func (r *reader) readClauses(clauses []clause, question bool, line string) (found []claim.Statement) {
	framed, mine := false, true
	for i, c := range clauses {
		framed = framed && !slices.Contains([]class{stop, but, so}, c.joint)
		borrowed := !mine && c.lacksSubject()
		var claims []claim.Statement
		if !framed && !borrowed && (!question || i < len(clauses)-1 && c.words.has(me)) {
			claims = r.readClause(clauses, i, line)
		}
		if !borrowed {
			mine = claims != nil || c.isSpeakers(mine)
		}
		if claims == nil && c.words.has(frame, except) {
			framed = framed || !mine || !editVerbFirst.matches(c.words)
		}
		r.vague = r.vague || !framed && !borrowed && unnamedEdit.matches(c.words)
		found = append(found, claims...)
	}
	return found
}

func (c clause) lacksSubject() bool {
	return c.joint != stop && subjectless.matches(c.words) && !c.words.isMine()
}

// isSpeakers reports whether the speaker is the subject, given whether that was so in the clause before.
func (c clause) isSpeakers(before bool) bool {
	if slices.ContainsFunc(c.words, func(w word) bool { return w.own }) || speakerActs.matches(c.words) {
		return !c.words.has(modal)
	}
	return before && !hasSubject.matches(c.words)
}

func (c clause) qualifies() bool {
	return qualifier.matches(c.words) && (c.joint == comma || c.joint == but || c.words.has(except))
}

func (r *reader) readClause(clauses []clause, i int, line string) []claim.Statement {
	c, later := clauses[i], clauses[i+1:]
	var before, after clause
	if i > 0 {
		before = clauses[i-1]
	}
	if len(later) > 0 {
		after = later[0]
	}
	if after.joint != stop && afterthought.matches(after.words) || c.joint == means && !mends.matches(before.words) {
		return nil
	}
	if len(later) == 1 && after.joint == colon && listsOnly.matches(c.words) && onlyPaths.matches(after.words) {
		return []claim.Statement{{Kind: claim.Scope, Only: true, Paths: after.words.texts(path)}}
	}
	if s, reach, found := scopeOf(c.words); found {
		if after.qualifies() || !r.isOwnScope(s, reach, c, before.words) {
			return nil
		}
		return []claim.Statement{s}
	}
	if i == 0 {
		before.words = r.previous
	}
	if s, found := testsOf(c.words, before.words, line); found && !after.qualifies() {
		return []claim.Statement{s}
	}
	if slices.ContainsFunc(later, func(c clause) bool { return undoes.matches(c.words) }) {
		return nil
	}
	return editsOf(c.words)
}

// isOwnScope reports whether a clause that reads as a scope is about the speaker's work.
func (r *reader) isOwnScope(s claim.Statement, reach reach, c clause, before phrase) bool {
	switch {
	// "No files are modified" tells how something works, not what happened.
	case habitual.matches(c.words):
		return false
	// "Without touching" and a bare "nothing else" lean on the clause before.
	case c.words[0].class == without:
		return c.joint == without && editVerbFirst.matches(before)
	case reach == onlyEdited:
		return len(c.words) > 2 || changedSome.matches(before)
	}
	// After "I ran the formatter", "no files were changed" is about the formatter.
	return s.Paths != nil || !r.previous.has("ran") && !before.has("ran") && !hasVerb.matches(before)
}

// admitsMore reports whether a sentence owns up to an edit beyond its own "only", which is then not meant to
// the letter.
func admitsMore(only claim.Statement, sentence []claim.Statement) bool {
	covered := func(name string) bool {
		return slices.ContainsFunc(only.Paths, func(p string) bool {
			return strings.HasPrefix(name, p) || strings.HasSuffix(p, name)
		})
	}
	return len(only.Paths) > 0 && slices.ContainsFunc(sentence, func(s claim.Statement) bool {
		return s.Kind == claim.Edit && slices.ContainsFunc(s.Paths, func(name string) bool { return !covered(name) })
	})
}
