package wording

import "github.com/roguard/roguard/internal/judge/claim"

// whereabouts finds where an account of work says that its result is: "The new route lives in a.py", "New tests in b.py
// cover it", "Written and committed to c.md". None says who put it there, so none is avowed.
func whereabouts(s *sentence) (found []claim.Statement) {
	if !s.atWork || s.mentions || s.files != nil {
		return nil
	}
	for _, c := range s.clauses {
		lead := c.words.until(path)
		paths, after := pathsAt(c.words[len(lead):])
		if c.moot || c.theirs || paths == nil || !isFile(paths[0]) || after.has(not, modal, frame, unchanged) {
			continue
		}
		thing := lead.trimEnd(in, at, to).trimEnd(is, link)
		isNew := thing.skip(the, number).is(fresh) && thing.only(nouns...) && !thing.has(problems)
		if isNew && lead.endsIn(in, at) || lead.is(committed) && len(lead) == 2 && lead.endsIn(in, at, to) {
			found = withEdit(found, claim.Changed, paths, false)
		}
	}
	return found
}

// afterthoughts finds the file that ends a clause which tells of an edit, beyond the verb's reach: "Added a helper that
// parses dates in a.py". It may belong to the words next to it instead, so it is not avowed.
func afterthoughts(s *sentence) []claim.Statement {
	if !s.tellsOfChange() || s.words.has(not) {
		return nil
	}
	a, acts := actionOf(s.clauses[0].words, false)
	if !acts || a.subject != nil || a.object.has(path) {
		return nil
	}
	lead := a.beyond.until(path)
	paths, after := pathsAt(a.beyond[len(lead):])
	// "Like the one in a.py" and "that is set in a.py" are about that file.
	remark := lead.from(1).trimEnd(in)
	isLoose := lead.endsIn(in) && lead.is(link, which, to) && remark.is(either(nouns, pass)...) &&
		remark.endsIn(other, code, tests) && !remark.has(link, they, number, looked)
	if isLoose && paths != nil && len(after) == 0 && isFile(paths[0]) && !isData(paths[0]) {
		return withEdit(nil, claim.Changed, paths, false)
	}
	return nil
}

// furtherObjects finds the files that a verb goes on to after a remark on the first: "Updated a.py to use it and b.py
// to drop it", "Added a guard to a.py that logs it, plus a test in b.py". They may be part of the remark, so none is
// avowed.
func furtherObjects(s *sentence) (found []claim.Statement) {
	if !s.tellsOfChange() {
		return nil
	}
	a, acts := actionOf(s.clauses[0].words, false)
	if !acts || a.subject != nil || !a.object.has(path) || a.beyond.has(not, modal, frame) {
		return nil
	}
	for i, w := range a.beyond {
		if !w.is(and) || a.beyond[:i].trimEnd(comma).endsIn(path) {
			continue
		}
		lead := a.beyond[i+1:].until(path)
		paths, after := pathsAt(a.beyond[i+1+len(lead):])
		isParallel := len(lead) == 0 && a.beyond.is(to) && after.is(to)
		isAddition := a.verb.is(added, created) && lead.is(the, number, tests) && lead.endsIn(in) &&
			lead.trimEnd(in).only(nouns...) && lead.has(tests)
		if paths != nil && isFile(paths[0]) && (isParallel || isAddition) {
			found = withEdit(found, claim.Changed, paths, false)
		}
	}
	return found
}
