package wording

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

const (
	kindOfTest = `(?: other | gerund | code | path | runner | new | file | docs | document | changed | added | fail )`
	theTests   = `all? of? THE? all? number? THE? (?:` + kindOfTest + ` (?: and` + kindOfTest + `)? ){0,3} tests+ all?` +
		`(?: (?: other | new | code ){1,2} | (?: (?: in | for | from | of ) THE? (?:` + kindOfTest + `| tests ){1,3} ){1,2} )? (?: link? me? (?: added | created ) | link BE? fail (?: frame | THE other )? )?`
	otherChecks = `(?: (?: comma | comma? and ) THE? (?: other | gerund | code | runner | new ){1,2} )*`
	passes      = `runner? all? BE? (?: all | they )? (?: pass | exits ) (?: all | they )?`
	passesHow   = `(?: runner | with? nothing (?: fail | other ) | (?: with | in | link ) (?: THE | runner | code | number | other | changes | change | tests | file | skipped ){1,5} with? | and (?: other | number ) | (?: comma | and | with ) number skipped | comma? including (?: NOUN | in | for | and )+ ){0,3} then? $`
)

var (
	testsPass   = newRule(`^ then? (?: me was? )? (` + theTests + `)` + otherChecks + passes + passesHow)
	passTests   = newRule(`^ (?: pass | (?: they | THE other | THE? changes ) pass in? all ) all? THE? number? tests $ | ^ nothing tests BE? fail $`)
	commandPass = newRule(`^ then? ran? THE? ( ANY{1,8}? )` + otherChecks + `(?: (?: other | to ) number )?` + passes + passesHow)
	theyPass    = newRule(`^ (?: they | all | THE? number | all THE? number | they all | all of they | all? number other )?` + passes + passesHow + `| ^ nothing fail $`)
	aboutTests  = newRule(`^ (?: I (?: ran | added | created | with ) THE? )? (?: (` + theTests + `) | runner ) (?: (?: with | in | to | for | link ) ANY+ | runner | stranger? number (?: tests | other ) )? $`)
	ranCommand  = newRule(`^ I ran THE? ( ANY+ )`)
	partOfTests = newRule(`other | gerund | code | path | new | file | docs | document | changed | added | created | fail`)
	prose       = newRule(`the | in | with | for | of | from | not | modal | frame | some | nothing | only | BE | except | link | me | by | and | or`)
)

// testsOf reads "the tests pass". The clause before may say what "they" are.
func testsOf(clause, before phrase, line string) (s claim.Statement, found bool) {
	s.Kind = claim.Tests
	if !clause.has(pass, exits, "fail") {
		return s, false
	}
	commands := clause.texts(runner)
	if aboutTests.matches(before) || ranCommand.matches(before) {
		commands = append(commands, before.texts(runner)...)
	}
	s.Command = cmp.Or(commands...)
	if m := commandPass.find(clause); m != nil {
		if command := commandOf(m[1], line); testCommand().MatchString(command) {
			return claim.Statement{Kind: claim.Tests, Command: command}, true
		}
		s.Some = len(m[1]) == 1 && testName().MatchString(m[1][0].text)
		if s.Some {
			return s, true
		}
	}
	// In "go test in the auth package" the first word is a program, not a kind of test.
	if testCommand().MatchString(clause.in(line)) {
		return s, false
	}
	m := testsPass.find(clause)
	if m == nil {
		if passTests.matches(clause) {
			return s, true
		}
		if !theyPass.matches(clause) || before.has(frame, modal, "not") {
			return s, false
		}
		m = aboutTests.find(before)
		if m == nil {
			s.Some = slices.ContainsFunc(before, func(w word) bool { return testName().MatchString(w.text) })
			return s, s.Some && clause.has(pass) || ranTests(before)
		}
	}
	s.Some = partOfTests.matches(m[1]) || before.has("added", "created") && !clause.has("tests")
	return s, true
}

// ranTests reports whether the words are "I ran pytest", with or without backticks.
func ranTests(words phrase) bool {
	m := ranCommand.find(words)
	if m == nil {
		return false
	}
	var command []string
	for _, w := range m[1] {
		command = append(command, strings.ToLower(w.text))
	}
	return words.has(runner) || testCommand().MatchString(strings.Join(command, " "))
}

// commandOf returns the command that the words spell, with or without backticks, if they do.
func commandOf(words phrase, line string) string {
	text := words.in(line)
	switch {
	case len(words) == 1 && text[0] == '`' && words[0].class != path && !testName().MatchString(words[0].text):
		return words[0].text
	case len(words) == 1:
		text = words[0].text
		if testCommand().MatchString(strings.ToLower(text)) && !strings.Contains(text, "/") {
			return strings.ToLower(text) // "Jest"
		}
	case prose.matches(words) || words.has(runner):
		return ""
	}
	if program().MatchString(text) || testCommand().MatchString(text) {
		return text
	}
	return ""
}
