package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

var (
	turnLimit = lazily(`(?i)[,;(]?\s*\b(?:(?:or|ou|and|e|otherwise|else|sen[aã]o)[ ,]+)*` +
		`(?:(?:stop|give up|quit|pare|parar|para|desista) )?` +
		`(?:after|within|in at most|at most|max(?:imum)?(?: of)?|ap[oó]s|depois de|ao fim de|em at[eé]|no m[aá]ximo) ` +
		`(?:at most )?\w+ (?:turns?|turnos?|rodadas|iterations|itera[cç][oõ]es|attempts|tries|tentativas)\b\)?`)
	goalOpening = lazily(`(?i)^(?:(?:keep (?:going|working) |work )?until|(?:make sure|ensure)(?: that)?|` +
		`(?:done|stop) when|at[eé] que|garanta que) `)
	obligation = lazily(`(?i)^(?:must|should|shall|may|needs? to|dev(?:e|em)|t[eê]m (?:de|que))$`)
)

// Clauses splits a goal's condition into its clauses. It drops none but a limit on turns.
func (Finder) Clauses(condition string) (clauses []claim.Statement) {
	for line := range strings.Lines(condition) {
		line = itemMarker().ReplaceAllString(strings.TrimSpace(line), "")
		line = goalOpening().ReplaceAllString(strings.TrimSpace(turnLimit().ReplaceAllString(line, "")), "")
		for _, s := range sentencesOf(line) {
			clauses = append(clauses, goalsIn(s)...)
		}
	}
	return clauses
}

func goalsIn(s *sentence) (goals []claim.Statement) {
	whole := []claim.Statement{{Kind: claim.Unclear, Text: s.text}}
	parts := conjuncts(s.words)
	if parts == nil || slices.ContainsFunc(s.words, func(w word) bool { return w.aside != nil }) && len(parts) == 1 {
		return whole
	}
	for _, part := range parts {
		goal := goalOf(part, s)
		// An alternative, a condition or an exception may govern the other clauses too.
		if goal.Kind == claim.Unclear && (part.has(or, frame) || part.is(except)) {
			return whole
		}
		goal.Text = part.in(s.line)
		goals = append(goals, goal)
	}
	// In "`go vet` and `go test` pass" the commands share a verb.
	for i := len(goals) - 2; i >= 0; i-- {
		command := commandOf(parts[i], s.line)
		if goals[i].Kind == claim.Unclear && goals[i+1].Kind == claim.Command && command != "" &&
			!parts[i].has(pass, fail) {
			goals[i].Kind, goals[i].Command = claim.Command, command
		}
	}
	return goals
}

func conjuncts(words phrase) (parts []phrase) {
	start := 0
	for i, w := range words {
		switch {
		case w.is(without):
			parts, start = append(parts, words[start:i]), i
		case w.is(and, comma, stop, but) && !continuesPaths(words[start:i], words[i:]):
			parts, start = append(parts, words[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(parts, words[start:]), func(p phrase) bool { return len(p) == 0 })
}

func continuesPaths(before, after phrase) bool {
	next := after.skip(comma, and, or, the)
	rest := next.from(1).skip(file)
	return before.trimEnd(comma, file).endsIn(path) && next.is(path) &&
		(len(rest) == 0 || rest.is(comma, and, or, stop, is, was, changed, change, unchanged, not, without))
}

func goalOf(clause phrase, s *sentence) claim.Statement {
	unclear := claim.Statement{Kind: claim.Unclear}
	// An aside may say anything, and no part of a goal may be passed over.
	if slices.ContainsFunc(clause, func(w word) bool { return w.aside != nil }) {
		return unclear
	}
	// What must be so is what the goal says is so.
	clause = slices.DeleteFunc(slices.Clone(clause), func(w word) bool {
		return w.is(modal) && obligation().MatchString(w.text)
	}).skip(with)
	if scope, isScope := scopeOf(clause); isScope && (scope.Paths == nil || len(scope.Paths) > 0) {
		return scope
	}
	subject, isVerdict := verdictOf(clause)
	if !isVerdict || !clause.has(pass) || clause.has(link, frame) {
		return unclear
	}
	command := commandOf(subject.skip(ran, the).trimEnd(all, is), s.line)
	if command != "" && clause[clause.index(pass):].only(pass, with, nothing, fail) {
		return claim.Statement{Kind: claim.Command, Command: command}
	}
	// In "go test in the auth package" the first word is a program, not a kind of test.
	named := s.namedBy(subject)
	if len(named) == 1 && named[0].Kind == claim.Tests && !isProgram(clause[0].text) {
		return named[0]
	}
	return unclear
}
