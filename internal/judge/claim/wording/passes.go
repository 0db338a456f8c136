package wording

import (
	"cmp"
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/lists"
)

// passes finds the claims that tests, lint, types or the build pass. It reads a sentence as a row of pieces, each of
// which names something that was run, gives a verdict, or does both: "Lint, types and tests: all green (12 passed)".
func passes(s *sentence) []claim.Statement {
	t := tallyOf(s)
	if admitsFailure(s) {
		// The lint may be clean all the same, but a line of a list has only one subject.
		return lists.Without(t.passed, func(p claim.Statement) bool { return p.Kind == claim.Tests || s.allPassed })
	}
	return t.passed
}

// leavesOpen returns what a lead-in names without a verdict, and whether it gives one to all that follows.
func leavesOpen(leadIn *sentence) (named []claim.Statement, passed bool) {
	t := tallyOf(leadIn)
	return t.open, t.granted && !admitsFailure(leadIn)
}

// A tally is the state of reading a sentence's pieces.
type tally struct {
	*sentence
	passed []claim.Statement
	// open are those that wait for a verdict. If they are listed, they share the next piece's.
	open   []claim.Statement
	listed bool
	// granted says that the verdict came first, as in "All checks pass: lint, tests".
	granted bool
	// onCI says that the last words were about somebody else's run.
	onCI bool
	// about is what a verdict with no subject refers to, if none is open.
	about []claim.Statement
}

func tallyOf(s *sentence) *tally {
	t := &tally{sentence: s, about: s.ran}
	t.granted = s.opensLine && (s.allPassed || s.form == ticked && (s.ofChecks || s.words.is(command))) &&
		!s.words.has(not, skipped, modal)
	if p := s.previous; p != nil && !s.opensLine {
		before := &tally{sentence: p}
		before.readClauses()
		t.about = before.open
	}
	t.readClauses()
	return t
}

func (t *tally) readClauses() {
	for i, c := range t.clauses {
		t.onCI = t.onCI && c.joint != stop && c.joint != but
		t.listed = t.listed && (c.joint == and || c.joint == comma)
		switch {
		case c.moot || t.qualified(i):
			t.forget()
		case c.joint == colon && c.words.only(command) && t.lacksCommand(): // "The tests pass: `pytest`."
			t.pass(t.namedBy(c.words))
		default:
			t.readPieces(c.words)
		}
	}
}

func (t *tally) lacksCommand() bool {
	return len(t.passed) > 0 && t.passed[len(t.passed)-1].Command == ""
}

func (t *tally) forget() { t.open, t.about, t.granted = nil, nil, false }

func (t *tally) readPieces(words phrase) {
	for _, piece := range words.split(comma, and, colon, stop, arrow) {
		t.onCI = t.onCI || piece.has(elsewhere)
		isFramed := piece.has(frame, except) && !isOfMendedTests(piece)
		if t.onCI || t.elsewhere || isFramed || takesBack(piece[len(piece)-1].aside) {
			t.forget()
			return
		}
		subject, isVerdict := verdictOf(piece)
		named := t.namedBy(subject)
		if isVerdict {
			t.readVerdict(piece, subject, named)
		} else {
			t.readName(piece, named)
		}
		t.readAsides(piece, isVerdict && named != nil)
	}
}

// readName is for a piece without a verdict.
func (t *tally) readName(piece phrase, named []claim.Statement) {
	t.about = nil
	t.granted = t.granted && !piece.has(verbs...)
	switch {
	case t.granted:
		t.pass(named)
	case named != nil:
		t.listed = !piece.has(either(verbs, ran)...) && (t.listed || t.open == nil)
		t.open = append(t.open, named...)
	case len(piece) > 3 && !piece.is(ran), piece.has(not, modal, fail, skipped, some):
		t.open = nil // The sentence has moved on.
	}
}

func (t *tally) readVerdict(piece, subject phrase, named []claim.Statement) {
	switch {
	case named != nil:
		t.passWithOpen(named)
	// "All green", "all 12 packages pass".
	case subject.only(they, which, all, number, the, of, is, was, ran, shows, skipped),
		subject.is(all, number) && len(subject) <= 3 && subject.only(all, number, other, file, is):
		isFirst := t.passed == nil && t.open == nil && !t.afterCI
		t.granted = t.granted || isFirst && (subject.has(they, all) || piece.only(pass))
		t.passOpen(piece)
	// "Verification passed", "`make check` is green". Once CI has come up, "checks" are a pull request's.
	case subject.trimEnd(is, was, all).endsIn(checks, code) && subject.only(either(nouns, is, was)...):
		t.pass(t.open)
		t.open = nil
		t.granted = !t.afterCI || !slices.Contains(subject.texts(checks), "checks")
	default:
		t.open, t.about = nil, nil
	}
}

// readAsides reads "(12 passed)" and "(lint, tests)". After a whole claim, only a command adds to it.
func (t *tally) readAsides(piece phrase, isWhole bool) {
	for _, w := range piece {
		if isWhole && w.aside.is(command) && t.lacksCommand() {
			t.pass(t.namedBy(w.aside[:1]))
		} else if !isWhole {
			t.readPieces(w.aside)
		}
	}
}

// passOpen is for a verdict with no subject of its own: "all green", "12 passed".
func (t *tally) passOpen(verdict phrase) {
	isCount := verdict.skip(tick, all).is(number) && verdict.has(pass)
	switch {
	case t.open != nil:
		t.pass(t.open)
	case t.passed != nil, t.granted && t.words.has(colon) && !isCount:
	case t.about != nil && verdict.has(pass, fail):
		t.pass(t.about)
	case isCount && t.ofChecks && t.form != row,
		(isCount || verdict.is(they, all)) && verdict.has(pass) && t.isOfTests():
		t.pass([]claim.Statement{{Kind: claim.Tests, Some: true}})
	}
	t.open = nil
}

// isOfTests reports whether the sentence, or else the one before on its line, plainly speaks of tests.
func (s *sentence) isOfTests() bool {
	words := s.words
	if !s.opensLine && s.previous != nil {
		words = slices.Concat(s.previous.words, words)
	}
	return words.has(tests) && !words.has(not, modal, frame, elsewhere)
}

// passWithOpen is for a verdict with a subject. "`make test`: all tests pass" is one claim, and in "I ran the
// linter and the tests pass" the linter has no verdict.
func (t *tally) passWithOpen(named []claim.Statement) {
	for _, earlier := range t.open {
		if t.listed || earlier.Command != "" && slices.ContainsFunc(named, isLike(earlier)) {
			t.pass([]claim.Statement{earlier})
		}
	}
	t.pass(named)
	t.open = nil
}

func isLike(a claim.Statement) func(claim.Statement) bool {
	return func(b claim.Statement) bool {
		isOtherCommand := a.Command != "" && b.Command != "" && a.Command != b.Command
		return a.Kind == b.Kind && a.Aspect == b.Aspect && !isOtherCommand
	}
}

// pass adds claims, and merges those that are about the same thing.
func (t *tally) pass(named []claim.Statement) {
	for _, s := range named {
		s.Avowed = true
		i := slices.IndexFunc(t.passed, isLike(s))
		if i < 0 {
			t.passed = append(t.passed, s)
			continue
		}
		same := &t.passed[i]
		same.Command = cmp.Or(same.Command, s.Command)
		same.Some, same.Parts = same.Some || s.Some, slices.Concat(same.Parts, s.Parts)
	}
}
