package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

// A setting is what the headings and lead-ins above a line say about it.
type setting struct {
	// muted says that it is a plan, an example, a condition or somebody else's work, and so claims nothing.
	muted bool
	// recap says that it may tell of earlier turns.
	recap bool
	// deed is what was done to the files that are listed here. If mentions is set, they are only pointed to.
	deed     claim.Deed
	mentions bool
	// files are those that the line is about, as under the heading "`a.py`".
	files []string
	// ofChecks says that what is listed here was run, and allPassed that it passed.
	ofChecks, allPassed bool
	// elsewhere says that somebody else ran it.
	elsewhere bool
	// ran is what a bare "12 passed" would be about.
	ran []claim.Statement
	// ofCommits says that the commits that are listed here were made.
	ofCommits bool
}

// An outline is the lines that still govern, outermost first.
type outline struct {
	open []section
	// isRecap says that a heading, such as "Test plan", shows the whole message to be a document about the work.
	isRecap bool
	// recapping says that a lead-in has shown that of the rest.
	recapping bool
}

type section struct {
	rank int
	setting
}

func (o *outline) above(l line) (s setting) {
	o.open = slices.DeleteFunc(o.open, func(s section) bool { return s.rank >= l.rank })
	if len(o.open) > 0 {
		s = o.open[len(o.open)-1].setting
	}
	s.recap = s.recap || o.recapping
	return s
}

func (o *outline) add(l line, s setting) {
	o.isRecap = o.isRecap || s.recap && !o.recapping && l.form == title && l.rank < paragraphRank
	o.recapping = o.recapping || s.recap && l.rank <= paragraphRank
	o.open = append(o.open, section{l.rank, s})
}

// below returns the setting of what stands under a line.
func (s setting) below(l line, sentences []*sentence) setting {
	if len(sentences) == 0 {
		return s
	}
	first, last := sentences[0], sentences[len(sentences)-1]
	s.allPassed, s.ran = false, nil
	if files := first.heads(); files != nil {
		s.files, s.deed, s.mentions = files, "", true
		return s
	}
	// A few words with no full stop are a heading too.
	isLabel := l.form == plain && len(last.words) <= 4 && !strings.ContainsAny(l.text, ".!?")
	if l.form != title && l.form != header && !isLabel && !strings.HasSuffix(l.text, ":") {
		s.recap = s.recap || last.recap && l.form != plain
		if l.form == item {
			s.ran, _ = leavesOpen(last)
		}
		return s
	}
	s.recap = s.recap || slices.ContainsFunc(sentences, func(s *sentence) bool { return s.recap })
	return s.under(last)
}

// under adds what a heading or a lead-in says.
func (s setting) under(leadIn *sentence) setting {
	words := leadIn.words.trimEnd(colon)
	if len(leadIn.clauses) == 0 {
		return s
	}
	s.muted = s.muted || leadIn.announcesNoFacts()
	switch deed := deedOfLabel(words); {
	case slices.ContainsFunc(words.withPlaces().texts(path), isFile) && words.has(verbs...):
		s.deed, s.mentions = "", true // It has named its file, and the list tells what is in that.
	case deed != "" && (words.has(verbs...) || words.has(changes) || !words.has(looked)):
		s.deed, s.mentions = deed, false
	case words.has(summary) && leadIn.atWork:
		s.mentions = false
	case leadIn.form == header && words.has(change) && leadIn.atWork:
		s.deed, s.mentions = claim.Changed, false
	case words.has(looked, unchanged), s.deed == "" && words.has(problems, not, checks, is, they):
		s.deed, s.mentions = "", true
	}
	s.ofChecks = words.has(checks, tests, ran) || s.ofChecks && !words.has(verbs...)
	s.elsewhere = s.elsewhere || words.has(elsewhere)
	s.ran, s.allPassed = leavesOpen(leadIn)
	s.ofCommits = announcesCommits(leadIn)
	return s
}

// announcesNoFacts reports whether a heading or a lead-in is that of plans, examples or somebody else's work.
func (s *sentence) announcesNoFacts() bool {
	last := s.clauses[len(s.clauses)-1]
	if s.form == header {
		return s.words.has(prospect)
	}
	if _, acts := actionOf(last.words, true); acts && !last.moot && last.words.skip(me).is(verbs...) {
		return false
	}
	isOthers := last.words.skip(the, they, is, what).is(stranger) && !last.words.has(verbs...) ||
		last.words.hasPair(stranger, verbs...) || last.words.endsIn(shows)
	if s.form == title && !strings.HasSuffix(s.line, ":") && !last.moot && !last.words.is(frame) {
		// A title such as "Skip it when empty" names a change, and is no condition.
		return s.question || isOthers || last.words.has(modal, prospect)
	}
	return s.question || last.moot || isOthers || last.words.has(frame, modal, prospect, undone)
}

// deedOfLabel says what was done to the files that follow such words as "New files" or "Here is what I changed".
func deedOfLabel(words phrase) claim.Deed {
	if words.has(not, nothing, only, modal, frame, unchanged, stranger) || words.has(prospect) && !words.has(verbs...) {
		return ""
	}
	isOfFiles := words.has(file) && !words.has(in, to, from, changed, revised) ||
		words.only(created, added, fresh, deleted, was, is, the, they, number, me, what)
	makes, removes := words.has(created, added, fresh), words.has(deleted)
	switch {
	case isOfFiles && makes && !removes:
		return claim.Created
	case isOfFiles && removes && !makes:
		return claim.Deleted
	case words.has(changes, done), words.has(verbs...) && !words.has(by):
		return claim.Changed
	}
	return ""
}
