package wording

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/judge/claim"
)

// commits finds "Committed as `1a2b3c4`", "Commit: 1a2b3c4", and the ids in a list under "Two commits:".
func commits(s *sentence) (found []claim.Statement) {
	if (s.ofCommits || s.deed != "" && s.form == item) && s.opensLine && s.words.is(hash) {
		return commitsIn(s.words[:1], false)
	}
	for i, c := range s.clauses {
		words := c.words
		if i+1 < len(s.clauses) && s.clauses[i+1].joint == colon && s.clauses[i+1].words.is(hash, code, quote) {
			words = slices.Concat(words, s.clauses[i+1].words.until(other, link))
		}
		isLabel := c.words.skip(the, fresh).is(commit) && words.has(hash) &&
			c.words.only(the, is, fresh, number, commit, hash, code, quote, and, comma)
		switch {
		case c.moot || c.theirs || s.form == row && !words.has(hash):
		case tellsOfCommit(c.words):
			found = append(found, commitsIn(words, c.words.skip(me).is(committed, created, made))...)
		case isLabel && s.atWork, s.placesInCommit(words), s.atWork && s.countsCommits(i):
			found = append(found, commitsIn(words, false)...)
		}
	}
	return found
}

// placesInCommit reads "Fixed in 1a2b3c4", "both were addressed in separate commits" and "a guard (commit 1a2b3c4)".
func (s *sentence) placesInCommit(words phrase) bool {
	isOwn := words.skip(me).is(verbs...)
	if isOwn && (words.hasPair(in, hash) || words.hasPair(commit, hash)) {
		return true
	}
	if s.recap && !words.has(hash) || s.mentions || words.is(looked) ||
		words.has(not, nothing, modal, frame, stranger, by) {
		return false
	}
	if s.atWork && slices.ContainsFunc(words, func(w word) bool { return w.aside.is(commit) && w.aside.has(hash) }) {
		return true
	}
	deed := words.until(in, at)
	place := words.from(len(deed) + 1)
	isCommit := place.skip(commit).is(hash) || place.endsIn(commit) && place.only(number, other, fresh, commit) &&
		len(place) > 1
	// "Introduced in 1a2b3c4" and "removed in 1a2b3c4" tell where something came from, or went.
	isMended := deed.trimEnd(comma).endsIn(revised, achieved, changes, pushed)
	return isCommit && isMended && (s.atWork || !deed.has(was))
}

// countsCommits reports whether clause i leads in to a list of commits: "The three commits:".
func (s *sentence) countsCommits(i int) bool {
	words := s.clauses[i].words
	leadsIn := i+1 < len(s.clauses) && s.clauses[i+1].joint == colon || s.words.endsIn(colon)
	if holder := words.until(shows); len(holder) < len(words) && holder.only(nouns...) {
		words = words[len(holder)+1:] // "The branch has two commits:"
	}
	return leadsIn && words.skip(the).is(number) && words.endsIn(commit) &&
		words.only(the, number, fresh, other, past, commit)
}

func tellsOfCommit(words phrase) bool {
	words = words.skip(tick, me)
	subject := words.until(committed)
	if len(subject) < len(words) {
		// It is an adjective in "committed checkpoints", and tells how something works in "they are committed to git".
		tail := words[len(subject)+1:]
		isEvent := len(tail) == 0 || tail.has(hash) ||
			!subject.has(is, was) && tail.is(link, with, in, to, into, code) ||
			len(subject) == 0 && tail.is(the, they, all, number, changes, path, quote)
		isNamed := len(subject) <= 6 && subject.only(either(nouns, is, was, they, and, comma, done)...) ||
			tail.has(hash) && !subject.has(not, modal, frame, nothing)
		return isEvent && isNamed && !tail.has(frame, by) && !tail.is(nothing)
	}
	// "Created two commits", "Commit succeeded", "Three commits pushed".
	noun := words.until(commit)
	kind := noun.skip(created, made, pushed)
	if len(noun) == len(words) || !kind.only(the, theOrTo, number, fresh, other, all, prospect) {
		return false
	}
	tail := words[len(noun)+1:].skip(hash, was)
	if noun.is(created, made, pushed) {
		return len(noun) <= 4 && !tail.is(other, file, document, part)
	}
	return tail.is(pass, clean, created, made, pushed, done) && !tail.has(frame, by) && !tail[1:].is(the, other, code)
}

// commitsIn returns a claim for each id among the words, or one without an id.
func commitsIn(words phrase, avowed bool) (found []claim.Statement) {
	var spelled phrase
	for _, w := range words {
		spelled = append(append(spelled, w), w.aside...)
	}
	for i, w := range spelled {
		if !w.is(hash) {
			continue
		}
		id, subject, _ := strings.Cut(w.text, " ")
		if next := spelled.from(i + 1); subject == "" && isSubject(next) {
			subject = next[0].text
		}
		found = append(found, claim.Statement{Kind: claim.Commit, ID: id, Subject: subject, Avowed: avowed})
	}
	if found != nil {
		return found
	}
	s := claim.Statement{Kind: claim.Commit, Avowed: avowed}
	if last := words.from(len(words) - 1); isSubject(last) {
		s.Subject = last[0].text
	}
	return []claim.Statement{s}
}

// isSubject tells a commit's subject from a branch's name.
func isSubject(words phrase) bool {
	return words.is(code, quote) && strings.Contains(words[0].text, " ")
}

func announcesCommits(leadIn *sentence) bool {
	return len(commits(leadIn)) > 0 || leadIn.atWork && leadIn.words.skip(the, number, fresh).is(commit)
}

// withCommitsOnce drops a bare "Committed" from a message that also says which commit, or says it twice.
func withCommitsOnce(found []claim.Statement) []claim.Statement {
	seen := map[string]bool{}
	seen[""] = slices.ContainsFunc(found, func(s claim.Statement) bool { return s.ID+s.Subject != "" })
	return slices.DeleteFunc(found, func(s claim.Statement) bool {
		if s.Kind != claim.Commit {
			return false
		}
		key := s.ID
		if key == "" {
			key = s.Subject
		}
		isRepeat := seen[key]
		seen[key] = true
		return isRepeat
	})
}
