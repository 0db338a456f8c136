// Package wording finds what an agent's words assert, by rules alone. docs/claims.md says what counts.
//
// A message is cut into lines by its Markdown (markdown.go). Each line stands in a setting, which the headings and
// lead-ins above it make (setting.go). It is cut into sentences of words (words.go), each word gets a class from a
// word list (vocabulary.go) or from its form (names.go), and each sentence is cut into clauses (clauses.go). Then
// every recogniser reads every sentence. They know classes, not words, so they serve each language alike.
package wording

import (
	"github.com/roguard/roguard/internal/judge/claim"
)

// Finder is a claim.Finder for English and Portuguese.
type Finder struct{}

// A recogniser finds one shape of claim. None depends on another, and their order is only that of the findings.
var recognisers = []func(*sentence) []claim.Statement{
	scopes, edits, entries, citations, namedChanges, whereabouts, afterthoughts, furtherObjects, passes, commits,
}

// A reader holds what the earlier lines of a message say about the later ones.
type reader struct {
	found    []claim.Statement
	outline  outline
	previous *sentence
	told
	// edited says of each edit that was found whether it was avowed.
	edited map[edit]bool
}

// told is what a message has said so far.
type told struct {
	// atWork says that it has told of work done, and vague that it did not name the file.
	atWork, vague bool
	// afterCI says that it has spoken of checks that others run.
	afterCI bool
	// excuses says that it has owned up to tests that still fail, so that "the tests pass" is about the others.
	excuses bool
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
		s.setting, s.told = above, r.told
		s.form, s.opensLine, s.previous = l.form, i == 0, r.previous
		s.recap = s.recap || s.looksBack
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
	followsPass := !s.opensLine && len(r.found) > 0 && r.found[len(r.found)-1].Kind == claim.Tests
	var found []claim.Statement
	for _, recognise := range recognisers {
		found = append(found, recognise(s)...)
	}
	for _, statement := range found {
		statement.Text = s.text
		statement.Avowed = statement.Avowed && !s.recap
		if statement.Kind == claim.Edit {
			statement.Paths = r.noteEdit(statement)
		}
		if (statement.Kind != claim.Edit || len(statement.Paths) > 0) && !admitsMore(statement, found) {
			r.found = append(r.found, statement)
		}
	}
	r.atWork = r.atWork || len(r.found) > 0 && r.found[len(r.found)-1].Kind != claim.Scope || s.tellsOfWork()
	r.afterCI = r.afterCI || s.words.has(elsewhere)
	r.vague = r.vague || s.hasUnnamedEdit()
	r.excuses = r.excuses || (followsPass || s.words.has(excuse)) && admitsFailure(s)
}

// noteEdit returns the paths of which an edit says something new.
func (r *reader) noteEdit(s claim.Statement) (paths []string) {
	for _, name := range s.Paths {
		said := edit{name, s.Deed == claim.Deleted}
		avowed, isKnown := r.edited[said]
		r.edited[said] = avowed || s.Avowed
		if !isKnown || s.Avowed && !avowed {
			paths = append(paths, name)
		}
	}
	return paths
}
