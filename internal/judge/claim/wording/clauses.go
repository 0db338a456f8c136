package wording

import "slices"

// A clause is a part of a sentence.
type clause struct {
	words phrase
	// joint is the word that joins it to the part before.
	joint class
	// moot says that it is asked, or stands under an earlier clause's condition.
	moot bool
	// theirs says that it goes on from a clause in which somebody else acts.
	theirs bool
}

// openers begin a new clause after "and" or a comma.
var openers = either(verbs, me, they, which, past, looked, ran, left, undone, committed, pushed,
	not, nothing, only, modal, frame, except, but, so)

func clausesOf(words phrase, question bool) (clauses []clause) {
	start, joint := 0, stop
	for i, w := range words {
		before, after := words[start:i], words[i+1:]
		if !partsClauses(before, w, after) {
			continue
		}
		if len(before) > 0 {
			clauses = append(clauses, clause{words: before, joint: joint})
		}
		start, joint = i+1, w.class
		if w.is(without, me) {
			start = i
		}
	}
	if start < len(words) {
		clauses = append(clauses, clause{words: words[start:], joint: joint})
	}
	markMoods(clauses, question)
	return clauses
}

// partsClauses reports whether a word stands between two clauses, and not in a list or a name.
func partsClauses(before phrase, w word, after phrase) bool {
	switch w.class {
	case so, colon, stop, means:
		return true
	case but:
		return !after.isPaths()
	case without:
		return len(before) > 0
	case me: // "After reading the logs I patched it."
		return before.is(link) && len(before) > 2 && before[1:].only(nouns...)
	case and, comma:
		isFronted := before.is(in) && before[1:].isPaths()
		if after.is(or) {
			return false
		}
		if after = after.skip(and); len(before) == 0 || after.is(openers...) {
			return !isFronted
		}
		// A list of subjects shares its verb, and so does "I left a.py and b.py alone".
		sharesVerb := before.only(either(nouns, comma, and)...) || before.has(left) && !before.has(unchanged)
		next := after.until(comma, and, colon, stop, so, but, link, which, to, frame)
		return !sharesVerb && (next.has(is, was, modal, pass, clean, unchanged, confined, committed) ||
			next.has(nothing) || next.hasPair(number, fail) || next.endsIn(verbs...))
	default:
		return false
	}
}

func markMoods(clauses []clause, question bool) {
	moot, theirs := false, false
	for i := range clauses {
		c, isLast := &clauses[i], i == len(clauses)-1
		moot = moot && !slices.Contains([]class{stop, but, so}, c.joint)
		startsAfresh := c.joint == stop || c.joint == colon && (i == 0 || !clauses[i-1].words.has(stranger))
		theirs = theirs && !startsAfresh && !c.words.isMine()
		c.moot, c.theirs = moot || question && (isLast || !c.words.has(me)), theirs

		// In "I added a check for when it is empty", the condition ends with its clause.
		if !c.words.skip(me).is(verbs...) {
			isLabel := !isLast && clauses[i+1].joint == colon
			moot = moot || c.words.has(frame, except) || c.words.hasPair(prospect, is) ||
				isLabel && c.words.has(prospect) && !c.words.has(verbs...)
		}
		theirs = theirs || c.words.has(modal) || c.hasOtherDoer()
	}
}

// hasOtherDoer reports whether the clause is like "the formatter ran" or "Maria changed the module".
func (c clause) hasOtherDoer() bool {
	doer := c.words.until(either(verbs, past, ran, looked)...)
	if len(doer) == 0 || len(doer) == len(c.words) || doer.isMine() || doer.has(was, is, not, nothing, only) {
		return false
	}
	deed := c.words[len(doer):]
	return deed.is(ran) || doer.is(they) || deed[1:].is(the, path, number, they, other, code)
}

// qualified reports whether the next clause takes back some of clause i, as ", except on Windows" does.
func (s *sentence) qualified(i int) bool {
	if i+1 == len(s.clauses) {
		return false
	}
	next := s.clauses[i+1]
	if next.joint == so && next.words.only(the, number) {
		return true // "since 2019"
	}
	limits := next.words.skip(only).is(frame, except) || len(next.words) == 2 && next.words.hasPair(me, frame)
	return limits && (next.joint == comma || next.joint == but || next.words.has(except))
}

// takesBack reports whether an aside makes the claim before it less than whole.
func takesBack(aside phrase) bool {
	return aside.is(but, not, only, some, modal) || aside.has(except, undone) ||
		aside.is(frame) && !aside.has(fail) // "(previously failing)" takes nothing back.
}
