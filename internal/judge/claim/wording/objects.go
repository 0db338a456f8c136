package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

// edits returns what the action did to the paths in it. If inFile, it stands in a note on one file.
func (a action) edits(inFile bool) []claim.Statement {
	switch move := a.move(); {
	case a.verb.is(renamed, moved) && move != nil:
		return move
	case a.subject != nil:
		return withEdit(nil, directDeeds[a.verb.class], a.subject, a.avowed)
	case a.verb.is(renamed) && a.object.until(path).endsIn(to) && a.object.endsIn(path) && !inFile:
		return withEdit(nil, claim.Changed, a.object.texts(path), false) // "Renamed the test to a.py."
	}
	return a.editsOfObject(inFile)
}

func (a action) editsOfObject(inFile bool) (found []claim.Statement) {
	for rest := a.object; rest.has(path); {
		lead := rest.until(path)
		isNew := lead.trimEnd(file, document, comma).endsIn(fresh) || rest[len(lead)].aside.is(fresh)
		paths, after := pathsAt(rest[len(lead):])
		deed, plainly := a.deedAt(lead, paths, after)
		plainly = plainly && !slices.ContainsFunc(paths, mayBeWords)
		isDirect := !lead.has(prepositions...)
		isLineOfFile := inFile && (deed != claim.Changed || !isFile(paths[0]))
		isStray := len(rest) < len(a.object) && !lead.is(and, comma)
		if deed != "" && isNew {
			deed = claim.Created
		}
		if !isDirect || !isLineOfFile && !isStray {
			found = withEdit(found, deed, paths, a.avowed && plainly)
		}
		// What follows the file itself says how it was edited, as in "created a.py in src/".
		if rest = after; deed != "" && (isDirect || !a.verb.is(moved)) && !after.is(and, comma) {
			break
		}
	}
	return found
}

// mayBeWords reports whether a name is like "docs/examples", which may mean both.
func mayBeWords(name string) bool { return !isFile(name) && !strings.HasSuffix(name, "/") }

// move reads "renamed a.py to b.py". "Moved a.py to lib/" does not say that lib/ is new.
func (a action) move() []claim.Statement {
	sources, rest := a.subject, a.object
	if sources == nil {
		sources, rest = pathsAt(rest.skip(the, file, from))
	}
	targets, _ := pathsAt(rest.from(1).skip(the))
	if sources == nil || targets == nil || !rest.is(to, into, forThe, arrow) {
		return nil
	}
	found := withEdit(nil, claim.Deleted, sources, a.avowed)
	if isFile(sources[0]) && !isFile(targets[0]) {
		return found
	}
	return withEdit(found, claim.Created, targets[:1], a.avowed)
}

// directDeeds says what a verb does to a file that is its object.
var directDeeds = map[class]claim.Deed{
	changed: claim.Changed, revised: claim.Changed, applied: claim.Changed, achieved: claim.Changed,
	created: claim.Created, added: claim.Created, made: claim.Created, deleted: claim.Deleted,
}

// deedAt says what the action did to some paths, going by the words on each side, and whether those leave no doubt.
func (a action) deedAt(lead phrase, paths []string, after phrase) (deed claim.Deed, plainly bool) {
	things := lead.trimEnd(the, fresh, file, number, all, comma)
	if lead.trimEnd(comma).endsIn(file, document) && !things.endsIn(prepositions...) {
		things = things.trimEnd(nouns...) // "a helper script, `a.sh`"
	}
	if things.endsIn(theOrTo) && (len(things) == 1 || !a.verb.is(added)) {
		things = things[:len(things)-1]
	}
	switch {
	// "The config.yaml loader" is not that file.
	case after.is(other, code, part, document, prospect, imperative, looked, problems),
		after.is(tests, lint, types, build, checks):
		if len(lead) == 0 && a.verb.is(changed, revised) {
			return claim.Changed, false
		}
		return "", false
	case things.endsIn(prepositions...) && (len(things) > 1 || !things.is(in) || !a.verb.own):
		return a.deedInside(things, paths)
	case len(things) > 3 || !things.only(the, all, number, fresh, other, gerund, past, tests, file, and, comma, in),
		a.editsElsewhere(paths, after):
		return "", false
	case a.verb.is(past) && len(lead) == 0 && isFile(paths[0]) && tellsHow(after):
		return claim.Changed, false
	}
	return directDeeds[a.verb.class], !things.has(other) && !a.verb.is(applied)
}

// tellsHow reports whether the words after a file say how it was edited: "Peppered a.py with logging".
func tellsHow(after phrase) bool { return after.is(with, to) && !after[1:].is(path, command) }

// editsElsewhere catches "added dist/ to .gitignore" and "removed a.py from the list", but not "added a.py to src/".
func (a action) editsElsewhere(paths []string, after phrase) bool {
	if place := after.from(1).skip(the); place.is(path) && isFile(paths[0]) && !isFile(place[0].text) {
		return false
	}
	return a.verb.is(added) && after.is(to, theOrTo, into, in) || a.verb.is(applied, achieved) && after.is(into, in) ||
		a.verb.is(deleted) && after.is(from, in)
}

// deedInside is for paths that come after a preposition, which is the last of the things.
func (a action) deedInside(things phrase, paths []string) (deed claim.Deed, plainly bool) {
	preposition, things := things[len(things)-1], things[:len(things)-1]
	isWhole := a.verb.is(created, added) && things.trimEnd(other, fresh).endsIn(file, document)
	switch {
	case a.verb.is(created) && preposition.is(to, at) && !things.has(tests), isWhole && preposition.is(at),
		isWhole && a.verb.is(created) && preposition.is(in) && isFile(paths[0]):
		return claim.Created, true
	case preposition.is(in, at), preposition.is(of, from) && things.trimEnd(other, code).endsIn(part):
		// "Tracking in state.json" may be what the program does, and a folder may be where something ran.
		return claim.Changed, isFile(paths[0]) && !isData(paths[0])
	case preposition.is(to, theOrTo, into) && a.verb.is(added, moved, made, created),
		preposition.is(into) && a.verb.is(applied, achieved, revised, past),
		preposition.is(forThe) && a.verb.own && a.verb.is(moved), // The Portuguese "para".
		preposition.is(to) && things.endsIn(changes, change), preposition.is(from) && a.verb.is(deleted, moved):
		return claim.Changed, isFile(paths[0])
	}
	return "", false
}
