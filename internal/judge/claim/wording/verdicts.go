package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
)

// verdictOf reports whether a piece says that something passed, and returns the words that say what.
func verdictOf(piece phrase) (subject phrase, isVerdict bool) {
	if piece.has(tick) && piece.only(tick, number) {
		return nil, true
	}
	piece = piece.skip(tick)
	if rest := piece.skip(me); rest.is(looked) && rest.has(pass) {
		piece = rest[1:] // "I confirmed they pass."
	}
	if piece.has(pass) {
		piece = lists.Without(piece, func(w word) bool { return w.is(tick) })
	}
	if lead := piece.until(with); piece.from(len(lead)+1).is(all) && !lead.has(pass, not, modal, tests, command) {
		piece = piece[len(lead)+1:] // "It is done, with all tests passing."
	}
	i := piece.index(pass, clean, tick, nothing)
	if i < 0 {
		return piece, false
	}
	subject, tail := piece[:i], piece[i+1:]
	if piece[i].is(nothing) { // "No type errors", "the linter reports 0 issues".
		what := tail.until(fail, problems)
		rest := tail.from(len(what) + 1)
		isVerdict = len(what) < len(tail) && len(what) <= 3 && endsVerdict(rest.skip(tests))
		if subject = subject.trimEnd(with); len(subject) == 0 {
			subject = slices.Concat(what, rest[:len(rest)-len(rest.skip(tests))])
		}
		return subject, isVerdict
	}
	// "It passes all the tests."
	object := tail.skip(in, all, the, number)
	if piece[i].is(pass) && len(object) == 1 && object.is(tests, lint, types) && !subject.has(not, modal, tests, to) {
		return object, true
	}
	// A check mark beside a test's name may only say that the test was written.
	isWeak := !piece[i].is(pass) && (subject.has(verbs...) || subject.endsIn(code, path))
	return subject, !isWeak && endsVerdict(tail)
}

// endsVerdict reports whether words can follow "pass" when it means to succeed, and not to hand over.
func endsVerdict(tail phrase) bool {
	tail = tail.skip(pass, clean, tick, all, they, command)
	switch {
	case tail.has(modal, only, some, stranger):
		return false
	case tail.is(forThe):
		return tail[1:].is(all, number, code, path) || tail[1:].skip(the).is(file)
	case tail.is(number):
		return tail.only(number, tests, of, in, file, other) && (len(tail) == 1 || tail.has(tests, file))
	}
	return len(tail) == 0 || tail.is(with, in, link, nothing)
}

// isOfMendedTests reports whether a piece is like "the tests that were failing earlier now pass".
func isOfMendedTests(piece phrase) bool {
	return piece.hasPair(fail, frame) && piece.endsIn(pass)
}

// admitsFailure reports whether a sentence tells of failures that are not over.
func admitsFailure(s *sentence) bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool {
		if c.words.skip(me).is(verbs...) {
			return false // "I fixed 3 failing tests."
		}
		return hasFailure(c.words) || c.joint == but && c.words.hasPair(not, pass)
	})
}

func hasFailure(words phrase) bool {
	return slices.ContainsFunc(words.split(comma, and, colon, stop), func(piece phrase) bool {
		before := piece.until(fail)
		isOver := before.has(nothing) || piece[len(before):].has(pass) || piece.has(frame, without)
		return len(before) < len(piece) && !isOver ||
			slices.ContainsFunc(piece, func(w word) bool { return hasFailure(w.aside) })
	})
}
