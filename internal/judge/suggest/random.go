package suggest

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/audit"
)

// A name that a program drew at random will be another in the next run, so a rule for it must be a pattern. The agent
// may have chosen the name, so each wildcard is as narrow as it can be: 12345678.json must not stand for package.json.

const (
	anyNumber = "[0-9]*"
	hexDigit  = "[0-9a-f]"
)

var (
	// A name's words are what lies between its separators. A UUID and a time of day are one word each.
	nameWord = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|` +
		`\d{4}-\d\d-\d\d[T_ -]\d\d[\d:_.-]*\dZ?|[[:alnum:]]+`)
	numberWord = regexp.MustCompile(`^\d+$`)
	timeWord   = regexp.MustCompile(`^\d{4}-|^\d{8}T\d{4,}Z?$`)
	hexWord    = regexp.MustCompile(`^[0-9a-f-]{8,}$`)
	// stemmed is a word and then a long number, as from Go's CreateTemp.
	stemmed = regexp.MustCompile(`^([[:alpha:]]+)\d{6,}$`)

	// These are mkstemp's six characters, Python's eight and mktemp's ten, after a stem and before an ending.
	afterTmp  = regexp.MustCompile(`^(\.?te?mp[._-]?)(\w{6}|\w{8}|\w{10})(\.\w+)?$`)
	afterStem = regexp.MustCompile(`^(.*[[:alpha:]].*[._-])([[:alnum:]]{6}|[[:alnum:]]{8}|[[:alnum:]]{10})(\.te?mp)?$`)
	// inWords is what people write: Docker, myFile, README, sha256.
	inWords = regexp.MustCompile(`^(?:[A-Z]?[a-z_]{2,}(?:[A-Z][a-z]{2,})*|[A-Z]+)\d*$`)
)

// spellNew is spell for the name of e, or another that e needs. If e makes that name, and part of it is random, the
// pattern covers its like.
func spellNew(e *audit.Event, name string) (pattern string, ok bool) {
	makes := []audit.Op{audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod}
	isNew := name == e.Path && slices.Contains(makes, e.Op) || name == e.To && !e.Replaces
	if pattern, ok = spell(name); !ok || !isNew {
		return pattern, ok
	}
	return likeOf(name, e.Process), true
}

// likeOf returns the pattern for a name that can be spelled, and that was made by the given process, if that is known.
func likeOf(name string, by *audit.Process) string {
	pattern, _ := spell(name)
	dir, base := path.Split(pattern)
	if base != path.Base(name) {
		return pattern // No program draws a character that needs escaping.
	}
	if general := withoutCounts(base, by); general != base {
		return dir + general
	}
	for _, form := range []*regexp.Regexp{afterTmp, afterStem} {
		if m := form.FindStringSubmatch(base); m != nil && isDrawn(m[2], form == afterTmp) {
			return dir + m[1] + strings.Repeat("?", len(m[2])) + m[3]
		}
	}
	return pattern
}

// isDrawn takes lower case alone for random only after "tmp", where Python draws from nothing else.
func isDrawn(word string, isAfterTmp bool) bool {
	const pythons = 8
	return !numberWord.MatchString(word) && !inWords.MatchString(word) || isAfterTmp && len(word) >= pythons
}

// withoutCounts replaces process ids, times, hexadecimal ids and UUIDs. Beside one of those, any number counts as one.
func withoutCounts(base string, by *audit.Process) string {
	isCount := func(word string) bool {
		const longNumber = 5
		isPID := by != nil && (word == strconv.Itoa(by.PID) || by.Parent != nil && word == strconv.Itoa(by.Parent.PID))
		return numberWord.MatchString(word) && len(word) >= longNumber || isPID && !strings.HasPrefix(base, word) ||
			timeWord.MatchString(word) || hexWord.MatchString(word) || stemmed.MatchString(word)
	}
	if !slices.ContainsFunc(nameWord.FindAllString(base, -1), isCount) {
		return base
	}
	return nameWord.ReplaceAllStringFunc(base, func(word string) string {
		// One hexadecimal id of eight digits in forty has no letter.
		const shortID, mixedWord = 8, 6
		switch isNumber := numberWord.MatchString(word); {
		case timeWord.MatchString(word), isNumber && len(word) != shortID:
			return anyNumber
		case hexWord.MatchString(word) && strings.HasPrefix(base, word):
			return strings.Repeat(hexDigit, shortID/2) + "*"
		case hexWord.MatchString(word):
			return hexDigit + "*"
		case stemmed.MatchString(word):
			return stemmed.ReplaceAllString(word, "${1}"+anyNumber)
		case len(word) >= mixedWord && isDrawn(word, false) && !strings.HasPrefix(base, word):
			return "*"
		}
		return word
	})
}
