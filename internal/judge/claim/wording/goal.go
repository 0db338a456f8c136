package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

var (
	turnLimit = lazily(`(?i)[,;(]?\s*\b(?:(?:or|ou|and|e|otherwise|else|sen[aã]o)[ ,]+)*` +
		`(?:(?:stop|give up|quit|pare|parar|para|desista) )?(?:after|within|in at most|at most|max(?:imum)?(?: of)?|ap[oó]s|depois de|ao fim de|em at[eé]|no m[aá]ximo) ` +
		`(?:at most )?\w+ (?:turns?|turnos?|rodadas|iterations|itera[cç][oõ]es|attempts|tries|tentativas)\b\)?`)
	goalOpening = lazily(`(?i)^(?:(?:keep (?:going|working) |work )?until|(?:make sure|ensure)(?: that)?|(?:done|stop) when|at[eé] que|garanta que) `)
	obligation  = lazily(`(?i)^(?:must|should|shall|may|needs? to|dev(?:e|em)|t[eê]m (?:de|que))$`)

	continuesPaths = newRule(`^ (?: comma | and | or ){1,2} PATH (?: $ | comma | and | or | stop | BE | changed | change | unchanged | not | without )`)
	endsInPath     = newRule(`path file? $`)
	succeeds       = newRule(`^ ran? THE? ( ANY+? ) all? is? (?: pass | exits ) (?: with? nothing fail )? $`)
)

// Clauses splits a goal's condition into its clauses. It drops none but a limit on turns.
func (Finder) Clauses(condition string) (clauses []claim.Statement) {
	for line := range strings.Lines(condition) {
		line = listMarker().ReplaceAllString(strings.TrimSpace(line), "")
		line = goalOpening().ReplaceAllString(strings.TrimSpace(turnLimit().ReplaceAllString(line, "")), "")
		for _, s := range sentencesOf(line) {
			clauses = append(clauses, goalsIn(s, line)...)
		}
	}
	return clauses
}

func goalsIn(s sentence, line string) (goals []claim.Statement) {
	parts := conjuncts(s.words)
	for _, part := range parts {
		goal := goalOf(part, line)
		// An alternative, a condition or an exception may govern the other clauses too.
		if goal.Kind == claim.Unclear && (part.has(or, frame) || part[0].class == except) {
			return []claim.Statement{{Kind: claim.Unclear, Text: s.text}}
		}
		goal.Text = part.in(line)
		goals = append(goals, goal)
	}
	// In "`go vet` and `go test` pass" the commands share a verb.
	for i := len(goals) - 2; i >= 0; i-- {
		command := commandOf(parts[i], line)
		if goals[i].Kind == claim.Unclear && goals[i+1].Kind == claim.Command && command != "" &&
			!parts[i].has(pass, exits, "fail") {
			goals[i].Kind, goals[i].Command = claim.Command, command
		}
	}
	if goals == nil {
		return []claim.Statement{{Kind: claim.Unclear, Text: s.text}}
	}
	return goals
}

func conjuncts(words phrase) (parts []phrase) {
	start, depth := 0, 0
	for i, w := range words {
		switch w.class {
		case opens:
			depth++
		case closes:
			depth--
		case without:
			parts, start = append(parts, words[start:i]), i
		case and, comma, stop, but:
			before := slices.DeleteFunc(slices.Clone(words[start:i]), func(w word) bool { return w.class == comma })
			inList := endsInPath.matches(before) && continuesPaths.matches(words[i:])
			if depth == 0 && !inList {
				parts, start = append(parts, words[start:i]), i+1
			}
		default:
		}
	}
	return slices.DeleteFunc(append(parts, words[start:]), func(p phrase) bool { return len(p) == 0 })
}

func goalOf(clause phrase, line string) claim.Statement {
	// What must be so is what the goal says is so.
	clause = slices.DeleteFunc(slices.Clone(clause), func(w word) bool {
		return w.class == modal && obligation().MatchString(line[w.start:w.end])
	})
	if len(clause) > 1 && clause[0].class == "with" {
		clause = clause[1:]
	}
	if s, reach, found := scopeOf(clause); found && reach != onlyEdited {
		return s
	}
	if m := succeeds.find(clause); m != nil {
		if command := commandOf(m[1], line); command != "" {
			return claim.Statement{Kind: claim.Command, Command: command}
		}
	}
	if s, found := testsOf(clause, nil, line); found && !clause.has("link") {
		return s
	}
	return claim.Statement{Kind: claim.Unclear}
}
