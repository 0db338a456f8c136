package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

const (
	nothing   = `(?: not was changed )? (?: nothing (?: file | code | other file )? )`
	anything  = `(?: (?: anything | nothing ) file? | file nothing? )`
	beyond    = `(?: outside | comma? except | but )`
	didChange = `(?: BE? (?: changed | change ) )`
	didNot    = `(?: (?: I | THE? changes ) not (?: changed | change ) (?: (?: comma | comma? or ) (?: other | change | VERB ) )* | without ) in?`
	noChanges = `(?: I not? made (?: nothing | anything )? changes | not? (?: other was )? nothing changes (?: BE? made )? | not was made changes )`
	filesIn   = `(?: THE? file (?: in | from ) )?`
	myChanges = `all? of? THE? changes`
	others    = `(?: (?: nothing | anything ) (?: else (?: other? file )? | file else ) | else (?: nothing file? | file ) )`
	// A claim has to fill its clause, so that "…, except the tests" is not taken for the claim that it qualifies.
	whole = ` then? comma? $`
)

// A reach is what a phrasing says of the paths in it.
type reach int

const (
	onlyThese  reach = iota // nothing else changed
	notThese                // they did not change
	onlyEdited              // nothing changed but what the message says did
)

var scopeRules = []struct {
	reach reach
	rule  rule
}{
	{onlyThese, filling(nothing + beyond + ` PATHS comma? ` + didChange)},
	{onlyThese, filling(nothing + didChange + beyond + ` PATHS`)},
	{onlyThese, filling(`(?:` + didNot + anything + `? | I changed nothing file? |` + noChanges + `| not was changed` + anything + `)` + beyond + filesIn + ` PATHS`)},
	{onlyThese, filling(`(?: I | THE? changes ) (?: only (?: changed | change ) in? | (?: changed | change ) only in? ) (?: number file comma )?` + filesIn + ` PATHS`)},
	{onlyThese, filling(`I changed PATHS only`)},
	{onlyThese, filling(`only` + filesIn + ` PATHS ` + didChange)},
	{onlyThese, filling(`(?: only was changed | was changed only ) PATHS`)},
	{onlyThese, filling(`(?:` + myChanges + ` BE? all? | I left ` + myChanges + `) (?: confined | only in ) PATHS`)},
	{onlyThese, filling(`(?: all of? THE? changes BE | THE? changes BE all | THE? only changes BE | I left ` + myChanges + `) (?: in | to ) PATHS`)},
	{onlyThese, filling(`PATHS BE THE only (?: file link? me? BE? changed | changed file | changes )`)},
	{onlyThese, filling(`THE? only (?: file link? me? BE? changed | changed file ) (?: BE | and ) PATHS`)},
	{onlyThese, filling(`me confined PATHS`)},
	{onlyThese, filling(`they outside PATHS BE unchanged`)},
	{onlyThese, filling(`nothing file BE? (?: VERB (?: comma | comma? or ) )* changed (?: (?: comma | comma? or ) VERB )* | nothing was changed | not was changed nothing file | I changed nothing file |` +
		didNot + anything + `| not was made nothing changes (?: in file )? | I made nothing file? changes | nothing file? changes was? made | I not made (?: nothing | anything )? file? changes`)},
	{notThese, filling(didNot + `(?:` + anything + `(?: in | from ) )? PATHS (?: comma? or` + anything + `(?: in | from ) PATHS )?`)},
	{notThese, filling(nothing + `(?: in | from ) PATHS ` + didChange + `|` + nothing + didChange + ` in PATHS`)},
	{notThese, filling(`(?:` + noChanges + `| I changed nothing ) (?: in | to | theOrTo ) PATHS`)},
	{notThese, filling(filesIn + ` PATHS (?: (?: BE not | not BE? ) (?: changed | change ) | BE? left? unchanged )`)},
	{notThese, filling(`or PATH (?: comma PATH )* or PATH was changed`)},
	{notThese, filling(`I left (?: PATHS unchanged | unchanged PATHS )`)},
	{onlyEdited, filling(others + didChange + `|` + didNot + others + `| (?: I | not was ) changed` + others + `| nothing else (?: changes (?: was made )? )? | I made nothing else changes | they else BE unchanged`)},
}

func filling(pattern string) rule { return newRule(`^ (?:` + pattern + `)` + whole) }

func scopeOf(clause phrase) (s claim.Statement, r reach, found bool) {
	if !clause.has("changed", "change", "changes", "unchanged", "confined", "else", without) {
		return s, r, false
	}
	for _, candidate := range scopeRules {
		if candidate.rule.matches(clause) {
			s = claim.Statement{Kind: claim.Scope, Only: candidate.reach != notThese, Paths: slices.Compact(clause.texts(path))}
			if candidate.reach == onlyEdited {
				s.Paths = []string{} // see withOthersNamed
			}
			return s, candidate.reach, true
		}
	}
	return claim.Statement{}, 0, false
}
