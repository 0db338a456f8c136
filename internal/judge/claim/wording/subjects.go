package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

var aspects = map[class]claim.Aspect{lint: claim.Lint, types: claim.Types, build: claim.Build}

// namedBy returns the tests or checks that the words are a name for: "the auth tests", "I ran `make lint`".
func (s *sentence) namedBy(words phrase) []claim.Statement {
	if i := words.index(ran); i >= 0 && i < len(words)-1 && !words[:i].has(not, modal, to, tests, command) {
		words = words[i+1:].until(link, to)
	} else if words.skip(me).is(added, created) {
		return asNew(s.namedBy(words.skip(me)[1:]))
	}
	if words.endsIn(added, created, changed) && words.trimEnd(verbs...).endsIn(tests) {
		return asNew(s.namedBy(words.trimEnd(verbs...))) // "Tests added and passing."
	}
	words = words.skip(me, they, with, link).trimEnd(is, was, all, they, shows, ran)
	if jobs := runBy(commandOf(words.skip(the, theOrTo), s.line)); jobs != nil {
		return statementsOf(jobs)
	}
	return namedByNoun(words)
}

// namedByNoun reads "all 12 auth tests in a.py" and "the linter".
func namedByNoun(words phrase) []claim.Statement {
	before := words.until(tests, lint, types, build, command)
	if len(before) == len(words) {
		return namedTests(words)
	}
	if next := words[len(before)+1:]; next.skip(other, gerund).is(tests) && !words[len(before)].is(command) {
		before = words[:len(words)-len(next.skip(other, gerund))] // "e2e smoke tests"
	}
	noun, after := words[len(before)], words[len(before)+1:]
	kind := before.skip(all, of, the, theOrTo, number)
	if len(kind) > 5 || !kind.only(modifiers...) || !endsName(noun, after) {
		return nil
	}
	if after.has(command) {
		noun = after[after.index(command)]
	}
	switch {
	case noun.is(command):
		return statementsOf(runBy(noun.text))
	case noun.is(tests) || after.is(tests):
		isOne := strings.EqualFold(noun.text, "test") && before.has(the, number)
		isSome := isOne || !kind.only(number) || !after.only(tests, all, is, number, shows)
		return []claim.Statement{{Kind: claim.Tests, Some: isSome, Parts: words.texts(path, code)}}
	}
	return statementsOf([]job{{class: noun.class}})
}

// modifiers may stand before "tests".
var modifiers = []class{
	other, gerund, past, code, path, number, fresh, file, document, others, excuse, fail, changed, added, commit, part,
	imperative, change, prospect, looked, tests, lint, types, build,
}

// endsName reports whether the words after a noun leave it the subject: "the tests in a.py", but not "the test helper".
func endsName(noun word, after phrase) bool {
	after = after.skip(tests, lint, types, build, checks, command, code, path, number, fresh, all, is, shows, ran)
	isPlural := strings.HasSuffix(noun.text, "s")
	switch {
	case after.has(not, modal, nothing, some, only):
		return false
	case after.is(in, forThe, from, of, with):
		return len(after) <= 8 && after.only(either(nouns, in, forThe, from, of, with)...)
	case after.is(me, link):
		return after.has(added, created, fail)
	}
	return len(after) == 0 || len(after) == 1 && after.is(other) && isPlural // An adjective follows in Portuguese.
}

func namedTests(words phrase) []claim.Statement {
	name := words.skip(the, fresh)
	if len(name) == 1 && name.is(code, path) && testName().MatchString(name[0].text) {
		return []claim.Statement{{Kind: claim.Tests, Some: true, Parts: name.texts(code, path)}}
	}
	return nil
}

func asNew(named []claim.Statement) []claim.Statement {
	named = slices.DeleteFunc(named, func(s claim.Statement) bool { return s.Kind != claim.Tests })
	for i := range named {
		named[i].Some = true
	}
	return named
}

func statementsOf(jobs []job) (named []claim.Statement) {
	for _, j := range jobs {
		s := claim.Statement{Kind: claim.Tests, Command: j.command}
		if j.class != tests {
			s.Kind, s.Aspect = claim.Check, aspects[j.class]
		}
		named = append(named, s)
	}
	return named
}

// commandOf returns the command that the words spell, with or without backticks, if they do.
func commandOf(words phrase, line string) string {
	if len(words) == 0 {
		return ""
	}
	text := words.in(line)
	first, _, _ := strings.Cut(text, " ")
	switch {
	case len(words) == 1 && text[0] == '`' && words.is(code, command) && !testName().MatchString(words[0].text):
		return words[0].text
	case len(words) == 1 && !words.is(path) && runBy(strings.ToLower(text)) != nil:
		return strings.ToLower(text) // "Jest"
	case words.has(prepositions...), words.has(the, not, modal, frame, some, only, is, was, link, me, and, or, command):
	case len(words) > 1 && words.endsIn(tests) && !isProgram(first): // "the pytest suite"
	case isProgram(first) || runBy(first) != nil:
		return text
	}
	return ""
}
