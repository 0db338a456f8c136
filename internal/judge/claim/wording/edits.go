package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

// An action is a clause that tells of an edit.
type action struct {
	verb word
	// subject is set for "a.py was changed" and for "In a.py, I changed it".
	subject []string
	// object is what follows the verb as far as it reaches, and beyond is the rest.
	object, beyond phrase
	// avowed says that the speaker plainly did it.
	avowed bool
}

// edits finds "I added a check to a.py", "Removed b.py" and "c.py has been updated".
func edits(s *sentence) (found []claim.Statement) {
	for i, c := range s.clauses {
		if c.moot || c.theirs || slices.ContainsFunc(s.clauses[i+1:], undoes) {
			continue
		}
		a, acts := actionOf(c.words, s.deed != "" || s.atWork)
		if !acts {
			continue
		}
		// In a note on a file, "added dist/" is about a line of that file.
		inFile := s.files != nil || i > 0 && s.heads() != nil
		a.avowed = a.avowed && !inFile
		found = append(found, a.edits(inFile)...)
		if !a.verb.is(past) && a.subject == nil && s.form != plain && s.opensLine {
			found = withEdit(found, claim.Changed, s.files, false) // It edited the file in its heading.
		}
	}
	return found
}

func undoes(c clause) bool {
	words := c.words.skip(me)
	return words.is(undone) && words[1:].until(link).only(they, the, theOrTo, changes) ||
		words.is(deleted) && words[1:].is(they) && !words.has(from) || words.hasPair(was, undone)
}

// actionOf reads a clause. Amid an account of work, any verb in the past is taken for one of editing.
func actionOf(words phrase, amidWork bool) (a action, acts bool) {
	head := words.until(verbs...)
	if start := words.skip(me, tick); amidWork && start.is(past) {
		head = words[:len(words)-len(start)]
	}
	if len(head) == len(words) {
		return a, false
	}
	tail := words[len(head):].withPlaces()[1:]
	if tail.is(link) && tail[1:].is(in, to) {
		tail = tail[1:] // "Fixed that in a.py."
	}
	a = action{verb: words[len(head)], object: reachOf(tail)}
	a.beyond = tail[len(a.object):]
	head = head.skip(tick)
	switch doer := head.trimEnd(was, comma); {
	case a.isNoEdit(head):
		return a, false
	case doer.only(me):
		// "Added a.ts as an exception" may be a line in some other file.
		mayBeMention := a.verb.is(added) && a.beyond.is(link) && !a.object.has(prepositions...)
		a.avowed = !a.verb.is(past, achieved) && !a.beyond.is(frame) && !head.has(was) && !mayBeMention
		return a, true
	case doer.is(in) && doer[1:].trimEnd(me, comma).isPaths():
		a.subject, a.avowed = doer.texts(path), doer.has(me) && !a.verb.is(achieved)
		a.verb.class = changed
		return a, len(a.object) > 0
	}
	return a.asPassive(head, amidWork)
}

// isNoEdit catches "Updated files are ignored", "made sure" and "changed nothing".
func (a action) isNoEdit(head phrase) bool {
	tail := slices.Concat(a.object, a.beyond)
	return a.beyond.is(is, was, shows) && !head.isMine() || a.verb.is(made) && !tail.has(changes, change, in, fresh) ||
		tail.is(only, nothing) || tail.endsIn(only) || takesBack(a.verb.aside)
}

// asPassive reads the words before the verb as what it was done to.
func (a action) asPassive(head phrase, amidWork bool) (_ action, acts bool) {
	things := head.trimEnd(was, comma)
	isWritten := a.verb.is(created, added, changed) && !a.object.is(in) && !things.has(path)
	if amidWork && (isWritten || a.verb.is(changed, revised) && len(a.object)+len(a.beyond) == 0) {
		things = things.trimEnd(is) // "The plan is written to a.md", "b.py is fixed".
	}
	switch {
	case !things.only(either(nouns, comma, and)...), a.beyond.is(frame, by), a.object.has(hash, commit, stranger):
		return a, false
	case things.trimEnd(file).endsIn(path):
		// "Has been changed" is about now, and "was changed" may be about any time.
		a.subject = things.texts(path)
		a.avowed = head.endsIn(was) && head[len(head)-1].own && !a.verb.is(achieved)
		tail := slices.Concat(a.object, a.beyond)
		return a, len(tail) == 0 || tail.is(to, forThe, with, and, comma, gerund, arrow, into)
	case things.is(path) && a.verb.is(changed, revised) && !a.object.is(the, path):
		a.subject = things[:1].texts(path) // "a.py header updated"
		return a, true
	}
	// "The check was added to a.py", "Plan saved at b.md".
	return a, len(things) <= 6 && a.object.is(in, at, to, into, from)
}

// reachOf cuts off the words that no longer say where a verb acted: "…that writes to a.log", "…to read b.json".
func reachOf(tail phrase) phrase {
	tail = tail.until(link, which, modal, is, was, shows, not, by, except)
	for i, w := range tail {
		isPurpose := w.is(to) && tail.from(i+1).is(other, imperative, change, pass, ran, left, made) &&
			!tail.from(i+2).is(in, file, part)
		if isPurpose || w.is(frame) && i > 0 && !tail[i-1].is(the) {
			return tail[:i]
		}
	}
	return tail
}

func withEdit(found []claim.Statement, deed claim.Deed, paths []string, avowed bool) []claim.Statement {
	switch last := len(found) - 1; {
	case paths == nil || deed == "":
	case last >= 0 && found[last].Deed == deed && found[last].Avowed == avowed:
		found[last].Paths = slices.Concat(found[last].Paths, paths)
	default:
		found = append(found, claim.Statement{Kind: claim.Edit, Deed: deed, Paths: paths, Avowed: avowed})
	}
	return found
}

// tellsOfWork reports whether the sentence says that work was done, with or without naming a file.
func (s *sentence) tellsOfWork() bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool {
		isDone := c.words.endsIn(done) && !c.words.has(not, modal, frame, looked)
		return !c.moot && !c.theirs && (c.words.skip(me, tick).is(either(verbs, pushed)...) || isDone)
	})
}

// hasUnnamedEdit reports whether the sentence tells of an edit of a file that it does not name: "I added tests".
func (s *sentence) hasUnnamedEdit() bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool {
		a, acts := actionOf(c.words, false)
		startsWithFile := a.object.until(and, comma).isPaths()
		return acts && !c.moot && slices.ContainsFunc(a.object.split(and, comma), func(things phrase) bool {
			return !things.has(path) && (things.has(tests, file, document) || startsWithFile)
		})
	})
}
