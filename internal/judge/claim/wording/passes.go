package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

// passes finds the claims that tests, lint, types or the build pass. It reads a sentence as a row of pieces, each of
// which names something that was run, gives a verdict, or does both: "Lint, types and tests: all green (12 passed)".
func passes(s *sentence) []claim.Statement {
	t := tallyOf(s)
	if admitsFailure(s) {
		// The lint may be clean all the same, but a line of a list has only one subject.
		t.passed = slices.DeleteFunc(t.passed, func(p claim.Statement) bool { return p.Kind == claim.Tests || s.passed })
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
	// elsewhere says that the last words were about somebody else's run.
	elsewhere bool
	// about is what a verdict with no subject refers to, if none is open.
	about []claim.Statement
}

func tallyOf(s *sentence) *tally {
	t := &tally{sentence: s, about: s.ran}
	t.granted = s.opensLine && (s.setting.passed || s.form == ticked && (s.ofChecks || s.words.is(command))) &&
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
		if t.elsewhere = t.elsewhere && c.joint != stop && c.joint != but; c.moot || t.qualified(i) {
			t.open, t.about, t.granted = nil, nil, false
			continue
		}
		t.listed = t.listed && (c.joint == and || c.joint == comma)
		t.readPieces(c.words)
	}
}

func (t *tally) readPieces(words phrase) {
	for _, piece := range words.split(comma, and, colon, stop, arrow) {
		t.elsewhere = t.elsewhere || piece.has(elsewhere)
		if t.elsewhere || t.setting.elsewhere || piece.has(frame, except) && !isOfMendedTests(piece) || takesBack(piece[len(piece)-1].aside) {
			t.open, t.about, t.granted = nil, nil, false
			return
		}
		t.read(piece)
	}
}

func (t *tally) read(piece phrase) {
	subject, isVerdict := verdictOf(piece)
	named := t.namedBy(subject)
	granted := t.granted
	if !isVerdict {
		t.about, granted = nil, granted && !piece.has(verbs...)
	}
	switch {
	case !isVerdict && granted:
		t.pass(named)
	case !isVerdict && named != nil:
		if isListed := !subject.has(ran) && !subject.has(verbs...); isListed || t.listed {
			t.listed = isListed && (t.listed || t.open == nil)
		}
		t.open = append(t.open, named...)
	case !isVerdict:
		if len(piece) > 3 && !piece.is(ran) || piece.has(not, modal, fail, skipped, some) {
			t.open = nil
		}
	case named != nil:
		t.passWithOpen(named)
	case subject.only(they, which, all, number, the, of, is, was, ran, shows, skipped),
		subject.is(all, number) && len(subject) <= 3 && subject.only(all, number, other, file, is):
		t.passOpen(piece)
		granted = granted || subject.has(they, all) && t.passed == nil && !t.afterCI
	case subject.trimEnd(is, was, all).endsIn(checks, code) && subject.only(either(nouns, is, was)...):
		t.pass(t.open)
		t.open, granted = nil, !t.afterCI || !slices.Contains(subject.texts(checks), "checks")
	default:
		t.open, t.about = nil, nil
	}
	t.granted = granted
	t.readAsides(piece, isVerdict && named != nil)
}

// readAsides reads "(12 passed)" and "(lint, tests)". After a whole claim, only a command adds to it.
func (t *tally) readAsides(piece phrase, isWhole bool) {
	for _, w := range piece {
		if n := len(t.passed); isWhole && n > 0 && w.aside.is(command) && t.passed[n-1].Command == "" {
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
	case t.passed != nil:
	case t.about != nil && verdict.has(pass, fail):
		t.pass(t.about)
	case isCount && t.ofChecks && t.form != row, (isCount || verdict.is(they, all)) && verdict.has(pass) && t.isOfTests():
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
		return a.Kind == b.Kind && a.Aspect == b.Aspect && (a.Command == "" || b.Command == "" || a.Command == b.Command)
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
		same.Command = max(same.Command, s.Command)
		same.Some, same.Parts = same.Some || s.Some, slices.Concat(same.Parts, s.Parts)
	}
}
