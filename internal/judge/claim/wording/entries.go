package wording

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/claim"
)

// An entry is a line that is cut into fields by colons, dashes or a table's bars, of which one names files.
type entry struct {
	files         phrase
	labels, notes []phrase
	// titled says that the files are in brackets after a title: "The cache (`a.py`): …".
	titled bool
}

func entryOf(words phrase) (e entry, found bool) {
	fields := words.skip(tick).split(colon)
	for i, field := range fields {
		e = entry{labels: fields[:i], notes: fields[i+1:]}
		if e.files = e.filesIn(field); e.files != nil {
			return e, true
		}
		if i == 0 {
			if e.files, e.titled = e.filesInTitle(field), true; e.files != nil {
				return e, true
			}
		}
	}
	return entry{}, false
}

// filesIn returns the start of a field, if that is a list of files or a move.
func (e entry) filesIn(field phrase) phrase {
	files := field.until(link, which, gerund, with).trimEnd(comma)
	isLabelled := len(e.labels) > 0
	paths, rest := pathsAt(field)
	switch {
	case files.isPaths() && (isLabelled || len(files) == len(field) || field[len(files)].is(with)):
		return files
	case len(field) == 3 && rest.is(arrow) && field.endsIn(path):
		return field
	case isLabelled && isLabel(e.labels[len(e.labels)-1]) && len(paths) > 1 && rest.is(comma, and):
		return field[:len(field)-len(rest)] // "a.py, b.py and the docs"
	}
	return nil
}

// filesInTitle reads "`a.py` docstring: …", "`parse` in `a.py`: …" and "The cache (`a.py`)".
func (e entry) filesInTitle(field phrase) phrase {
	title := field.withPlaces()
	lead := title.until(path)
	paths, rest := pathsAt(title[len(lead):])
	hasNote := len(e.notes) > 0
	isFirst := len(lead) == 0 && hasNote && len(rest) <= 2 && rest.only(nouns...)
	isLast := lead.endsIn(in) && rest.only(part, number, code, comma, and) && !lead.has(is, was, not, modal, looked)
	if (len(paths) == 1 || len(paths) > 1 && hasNote) && (isFirst || isLast) && isFile(paths[0]) {
		return title[len(lead):]
	}
	return nil
}

// heads returns the files that the sentence starts by naming, and that the rest of its line is about.
func (s *sentence) heads() []string {
	e, found := entryOf(s.words)
	if files := e.files.texts(path); found && len(e.labels) == 0 && isFile(files[0]) {
		return files
	}
	return nil
}

// entries finds "Created: a.py", "- a.py: added a check", and the bare paths under "Files changed". None of these
// says who did it or when, so none is avowed.
func entries(s *sentence) []claim.Statement {
	e, found := entryOf(s.words)
	if !found || s.question || e.isDenied() {
		return nil
	}
	if old, rest := pathsAt(e.files); rest.is(arrow) {
		if s.deed == "" {
			return nil // The arrow may be a call or an import.
		}
		return action{subject: old, object: rest}.move()
	}
	deed := e.ownDeed()
	switch {
	case deed == "" && s.opensLine:
		deed = e.deedIn(s)
	case deed == claim.Changed && s.deed == claim.Created && e.isBare():
		deed = s.deed // "Added a parser", of a file under "New files".
	}
	if e.titled && deed != "" && !e.files.has(fresh) {
		deed = claim.Changed
	}
	return withEdit(nil, deed, e.files.texts(path), false)
}

// isBare reports whether nothing stands before the files but a number, a commit's id or the word "File".
func (e entry) isBare() bool {
	return !slices.ContainsFunc(e.labels, func(label phrase) bool { return !label.only(number, hash, file) })
}

// deedIn is what the setting says was done, for an entry that has no verb of its own.
func (e entry) deedIn(s *sentence) claim.Deed {
	isFolder, hasNote := !isFile(e.files.texts(path)[0]), len(e.notes) > 0
	switch {
	case !e.isBare() && (s.form == plain || isFolder || e.labels[len(e.labels)-1].has(looked, is, was)),
		s.deed == claim.Changed && isFolder && hasNote:
		return ""
	case s.deed != "" || !s.atWork:
		return s.deed
	case hasNote && (e.notes[0].is(past) || s.words.hasNow()),
		!s.mentions && (e.isBare() && hasNote || s.form == title || s.words.endsIn(colon)):
		return claim.Changed
	}
	return ""
}

// isDenied reports whether the words beside the files say that they were not edited, or not as a whole.
func (e entry) isDenied() bool {
	note := e.files[len(e.files)-1].aside
	if len(e.notes) > 0 && !note.has(not, nothing, unchanged) {
		note = e.notes[0]
	}
	start := note[:min(len(note), 3)].until(verbs...)
	if start.is(modal) && start[0].now {
		return false // "Can now be run by hand."
	}
	return start.has(unchanged, modal, undone) || note.is(left) && len(note) <= 3 || start.is(frame, not, looked) ||
		note.skip(tick, all, number, tests).is(pass) && len(note) <= 4 && !note.has(code) ||
		start.has(nothing, not) && note[:min(len(note), 4)].has(changes, change, changed) ||
		note.is(renamed, moved) && note[1:].is(to, from, forThe) ||
		slices.ContainsFunc(e.labels, func(label phrase) bool {
			return label.has(frame, modal, not, only) || label.has(prospect) && !label.has(verbs...)
		})
}

// ownDeed is what the entry itself says was done.
func (e entry) ownDeed() claim.Deed {
	if e.files.has(fresh) {
		return claim.Created
	}
	for _, w := range e.files {
		if label := w.aside.until(comma, colon); w.is(path) && len(label) <= 2 && deedOfLabel(label) != "" {
			return deedOfLabel(label)
		}
	}
	if n := len(e.labels); n > 0 && isLabel(e.labels[n-1]) && !e.labels[n-1].has(path) {
		return deedOfLabel(e.labels[n-1])
	}
	for _, note := range e.notes {
		note = note.skip(tick, me)
		label := note.until(comma, with, forThe, and, gerund)
		switch {
		case len(label) <= 3 && label.is(created, added, fresh, deleted) && label[1:].only(file, fresh),
			label.is(fresh) && label.endsIn(file):
			return deedOfLabel(label)
		case note.is(created) && note[1:].is(the, fresh):
			return claim.Created
		case note.is(verbs...) && !note[1:].is(by, is, was), note.is(other, code) && note[1:].is(added, changed):
			return claim.Changed
		}
	}
	return ""
}

// isLabel reports whether words say what was done to the files after them: "New file", "I changed two files".
func isLabel(words phrase) bool {
	words = words.skip(me, tick)
	return deedOfLabel(words) != "" && !words.only(done) &&
		(words.is(verbs...) || len(words) <= 4 && !words.has(is, looked))
}
