package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

const labelled = `(?: they is | other is )? (?: THE | number | file | me | was | other (?: of | from ) | link )*`

// labels are what heads a list of files, or stands beside one of them.
var labels = []struct {
	deed claim.Deed
	rule rule
}{
	{claim.Created, newRule(`^` + labelled + `(?: created | added | new ) (?: THE | they | number | new | other? file )* $`)},
	{claim.Deleted, newRule(`^` + labelled + `deleted (?: THE | they | number | other? file )* $`)},
	{claim.Changed, newRule(`^` + labelled + `(?: changed | revised | (?: made (?: THE | they | number )* )? changes made? | file colon change ) (?: THE | they | number | file )* $`)},
}

func deedOfLabel(words phrase) claim.Deed {
	for _, label := range labels {
		if label.rule.matches(words) {
			return label.deed
		}
	}
	return ""
}

func withoutColon(words phrase) phrase {
	for len(words) > 0 && words[len(words)-1].class == colon {
		words = words[:len(words)-1]
	}
	return words
}

var (
	labelFirst = newRule(`^ ( ANY{1,7}? ) colon ( PATHS ) (?: $ | colon | comma (?: gerund | they | with ) )`)
	pathsFirst = newRule(`^ ( PATHS ) (?: $ | colon ( ANY* ) | ( (?: new | VERB ) file? ) (?: $ | colon ) )`)
	noteLabel  = newRule(`^ ( ANY{1,2}? ) (?: $ | colon | comma | with | for )`)
	newFile    = newRule(`^ THE? new (?: other? file | $ )`)
	noteDenies = newRule(`^ (?: ANY{0,2} (?: not | nothing | unchanged | modal | undone | left ) | frame | renamed | moved (?: to | for | from ) )`)
	noteTells  = newRule(`^ I VERB (?: NOUN | to | from )`)
)

// readEntry reads "Created: a.py" and "a.py: added a check", and reports whether the sentence was one of those.
func (r *reader) readEntry(s sentence, isItem bool) bool {
	words := withoutColon(withoutAsides(s.words))
	if s.question || !words.has(path) {
		return false
	}
	var deed claim.Deed
	var paths phrase
	if m := labelFirst.find(words); m != nil && deedOfLabel(m[1]) != "" {
		deed, paths = deedOfLabel(m[1]), m[2]
	} else if m := pathsFirst.find(words); m != nil {
		deed, paths = r.deedOfNote(slices.Concat(m[2], m[3]), isItem), m[1]
	}
	if deed != "" {
		r.found = append(r.found, claim.Statement{Kind: claim.Edit, Text: s.text, Deed: deed, Paths: paths.texts(path)})
	}
	return deed != ""
}

// deedOfNote says what was done to a file, from the note beside it or else the heading above it.
func (r *reader) deedOfNote(note phrase, isItem bool) claim.Deed {
	if m := noteLabel.find(note); m != nil && deedOfLabel(m[1]) != "" && !m[1].has("changes") {
		return deedOfLabel(m[1])
	}
	switch {
	case noteDenies.matches(note):
		return ""
	case newFile.matches(note):
		return claim.Created
	case r.listed == "" && noteTells.matches(note) && (isItem || !note.has("by")):
		return claim.Changed
	}
	return r.listed
}
