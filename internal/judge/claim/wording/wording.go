// Package wording finds what an agent's words assert, by rules alone. docs/claims.md says what counts.
//
// A message is cut into lines by its Markdown (markdown.go). Each line stands in a setting, which the headings and
// lead-ins above it make (setting.go). It is cut into sentences of words (words.go), each word gets a class from a
// word list (vocabulary.go) or from its form (names.go), and each sentence is cut into clauses (clauses.go). Then
// every recogniser reads every sentence. They know classes, not words, so they serve each language alike.
package wording

import (
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/lists"
)

// Finder is a claim.Finder for English and Portuguese.
type Finder struct{}

// A recogniser finds one shape of claim. None depends on another, and their order is only that of the findings.
var recognisers = []func(*sentence) []claim.Statement{
	scopes, edits, entries, citations, namedChanges, passes, commits,
}

// A reader holds what the earlier lines of a message say about the later ones.
type reader struct {
	found    []claim.Statement
	outline  outline
	previous *sentence
	// atWork says that the message has told of work done, and vague that it did not name the file.
	atWork, vague bool
	afterCI       bool
	// excuses says that it tells of tests that fail through no fault of its own.
	excuses bool
	// edited says of each edit that was found whether it was avowed.
	edited map[edit]bool
}

type edit struct {
	path   string
	isGone bool
}

// Claims returns the claims in a message that ends a turn.
func (Finder) Claims(message string) []claim.Statement {
	r := reader{edited: map[edit]bool{}}
	for _, l := range linesOf(message) {
		r.read(l)
	}
	for i, s := range r.found {
		r.found[i].Avowed = s.Avowed && !r.outline.isRecap
		r.found[i].Some = s.Some || s.Kind == claim.Tests && r.excuses
	}
	return withCommitsOnce(withOthersNamed(r.found, r.vague))
}

func (r *reader) read(l line) {
	above := r.outline.above(l)
	sentences := sentencesOf(l.text)
	files := above.files
	for i, s := range sentences {
		isRecap := s.recap || above.recap || s.words.has(hash) && !s.words.has(committed, commit)
		s.setting, s.form, s.opensLine, s.previous = above, l.form, i == 0, r.previous
		s.atWork, s.afterCI = r.atWork, r.afterCI
		s.recap = isRecap
		s.files = files
		if i == 0 && s.heads() != nil {
			files = s.heads()
		}
		if !above.muted && l.form != unticked {
			r.recognise(s)
		}
		r.previous = s
	}
	r.outline.add(l, above.below(l, sentences))
}

func (r *reader) recognise(s *sentence) {
	var found []claim.Statement
	for _, recognise := range recognisers {
		found = append(found, recognise(s)...)
	}
	for _, statement := range found {
		statement.Text = s.text
		statement.Avowed = statement.Avowed && !s.recap
		if statement.Kind == claim.Edit {
			statement.Paths = lists.Without(statement.Paths, func(name string) bool { return !r.isNew(statement, name) })
		}
		if (statement.Kind != claim.Edit || len(statement.Paths) > 0) && !admitsMore(statement, found) {
			r.found = append(r.found, statement)
		}
	}
	r.atWork = r.atWork || len(r.found) > 0 && r.found[len(r.found)-1].Kind != claim.Scope || s.tellsOfWork()
	r.afterCI = r.afterCI || s.words.has(elsewhere)
	r.vague = r.vague || s.hasUnnamedEdit()
	r.excuses = r.excuses || s.words.has(excuse) && s.words.has(fail)
}

// isNew reports whether an edit adds to what the message has said of a path, and notes it.
func (r *reader) isNew(s claim.Statement, name string) bool {
	said := edit{name, s.Deed == claim.Deleted}
	avowed, isKnown := r.edited[said]
	r.edited[said] = avowed || s.Avowed
	return !isKnown || s.Avowed && !avowed
}
