package wording

// A clause is a part of a sentence, with the word that joins it to the part before.
type clause struct {
	words phrase
	joint class
}

var (
	// After "and" or a comma, these begin a new clause rather than go on with a list.
	clauseStart = newRule(`^ (?: and | but | so | then? (?: me | only? VERB | undone | left | ran | made | not | nothing | only | else nothing | modal | frame | they | except | was )
		| (?: all | of | THE | number | other | code | runner | new | file | tests | changes | some | from | in | else ){1,7} (?: BE | pass | exits | modal | confined )
		| number ANY? fail | pass | is (?: all | they ) pass | (?: all | THE | number | other )* tests (?: in | from ) PATH BE? pass )`)
	namesMore    = newRule(`^ and (?: THE | other | tests | docs | file | new | PATH )+ $`)
	pathSubject  = newRule(`^ PATHS (?: BE | not | unchanged | modal | pass )`)
	predicate    = newRule(`VERB | BE | change | left | pass | ran`)
	fronted      = newRule(`^ (?: in PATH |` + namedAs + `comma PATHS ) $`)
	checksList   = newRule(`^ (?: all | THE | number | other | new )* (?: tests | runner ) new? (?: comma other+ )* $`)
	leftSome     = newRule(`left PATHS $`)
	circumstance = newRule(`^ link (?: THE | other | gerund ){2,} $`)
)

func clausesOf(words phrase) (clauses []clause) {
	start, joint := 0, stop
	for i, w := range words {
		before, after := words[start:i], words[i+1:]
		switch w.class {
		case and, comma:
			if len(before) > 0 && !partsClauses(before, after) {
				continue
			}
		case but:
			if onlyPaths.matches(after) {
				continue
			}
		case without, me:
			if len(before) > 0 && (w.class == without || circumstance.matches(before)) {
				clauses, start, joint = append(clauses, clause{before, joint}), i, w.class
			}
			continue
		case so, colon, stop, means:
		default:
			continue
		}
		if len(before) > 0 {
			clauses = append(clauses, clause{before, joint})
		}
		start, joint = i+1, w.class
	}
	if start < len(words) {
		clauses = append(clauses, clause{words[start:], joint})
	}
	return clauses
}

// partsClauses reports whether "and" or a comma stands between two clauses, and not in a list.
func partsClauses(before, after phrase) bool {
	starts := clauseStart.matches(after[:min(len(after), 12)]) && !namesMore.matches(after) ||
		after.has("was", "is", "not", "unchanged", modal, pass) && pathSubject.matches(after) &&
			predicate.matches(before) && !leftSome.matches(before)
	return starts && !fronted.matches(before) && (!checksList.matches(before) || after[0].class == except)
}
