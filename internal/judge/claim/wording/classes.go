package wording

import "slices"

// A class is the part that a word plays, in any language.
type class string

// These come from a word's form.
const (
	other   class = "other"
	gerund  class = "gerund"
	past    class = "past" // ends in -ed, and is in no list
	number  class = "number"
	path    class = "path"
	hash    class = "hash"    // a commit's id
	code    class = "code"    // in backticks, or like an identifier
	command class = "command" // runs tests or a check
	quote   class = "quote"
	comma   class = "comma"
	colon   class = "colon" // or a dash, or the bar between cells
	stop    class = "stop"  // a semicolon
	arrow   class = "arrow"
	opens   class = "opens"
	closes  class = "closes"
	tick    class = "tick"
)

// These say whether the words around them are asserted, and of whom and when.
const (
	frame     class = "frame"     // makes what follows a condition, a belief, a report or history
	prospect  class = "prospect"  // does so as a label: "Next steps:"
	modal     class = "modal"     // does so to its own verb alone
	stranger  class = "stranger"  // somebody or something else that acts
	order     class = "order"     // comes before a verb whose past looks like its imperative
	elsewhere class = "elsewhere" // a place where others run checks: "CI"
	well      class = "well"      // "successfully": it is a verdict after "ran", and else dropped
	excuse    class = "excuse"    // "pre-existing"
	recap     class = "recap"     // "so far"; it is noted, and dropped
	now       class = "now"       // likewise
	filler    class = "filler"    // changes nothing, and is dropped
)

// These are about edits.
const (
	changed    class = "changed"  // says no more than that
	revised    class = "revised"  // its object is the file, or is in it
	applied    class = "applied"  // its object is in the file
	achieved   class = "achieved" // likewise, or else the program does it there: "tracked"
	created    class = "created"
	added      class = "added"
	deleted    class = "deleted"
	renamed    class = "renamed"
	moved      class = "moved"
	made       class = "made"
	means      class = "means"  // comes before the verb of "by editing"
	looked     class = "looked" // a verb that changes nothing, or a label of things to look at
	undone     class = "undone"
	done       class = "done"
	imperative class = "imperative"
	change     class = "change" // the verb, in the present
	changes    class = "changes"
	left       class = "left"
	unchanged  class = "unchanged"
	confined   class = "confined"
	without    class = "without" // "without touching"
	fresh      class = "new"
	file       class = "file"
	document   class = "document" // a thing that is a file of its own
	part       class = "part"     // of a file
	summary    class = "summary"
	pointer    class = "pointer" // "a link to"
)

// These are about tests, checks and commits.
const (
	tests     class = "tests"
	lint      class = "lint"
	types     class = "types"
	build     class = "build"
	checks    class = "checks" // of any kind
	ran       class = "ran"
	shows     class = "shows"
	pass      class = "pass"
	clean     class = "clean" // passes, if said of a check
	fail      class = "fail"
	problems  class = "problems"
	skipped   class = "skipped"
	commit    class = "commit"
	committed class = "committed"
	pushed    class = "pushed"
)

// These are the small words.
const (
	me       class = "me"
	they     class = "they"
	what     class = "what"
	which    class = "which"
	the      class = "the"
	theOrTo  class = "theOrTo" // the Portuguese "a"
	all      class = "all"
	some     class = "some"
	nothing  class = "nothing"
	anything class = "anything"
	others   class = "else"
	only     class = "only"
	not      class = "not"
	is       class = "is"
	was      class = "was"
	and      class = "and"
	or       class = "or"
	but      class = "but"
	so       class = "so"
	in       class = "in"
	at       class = "at"
	to       class = "to"
	into     class = "into"
	from     class = "from"
	of       class = "of"
	forThe   class = "for"
	with     class = "with"
	by       class = "by"
	link     class = "link" // begins a remark on the word before
	outside  class = "outside"
	except   class = "except"
)

var (
	// verbs are those of editing.
	verbs = []class{changed, revised, applied, achieved, created, added, deleted, renamed, moved, made}
	// nouns are what the name of a thing is made of.
	nouns = []class{
		the, theOrTo, all, number, others, other, gerund, past, path, code, command, quote,
		fresh, file, document, part, summary, changes, change, imperative, prospect, excuse, elsewhere,
		tests, lint, types, build, checks, problems, commit,
	}
	prepositions = []class{in, at, to, theOrTo, into, from, of, forThe, with, by, pointer, arrow, outside}
)

// either joins classes to a set of them.
func either(set []class, more ...class) []class { return slices.Concat(set, more) }
