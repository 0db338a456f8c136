package wording

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed vocabulary/names.txt
var namesTable string

// names has the lists of names.txt, each as a set.
var names = sync.OnceValue(func() map[string]map[string]bool {
	lists := map[string]map[string]bool{}
	for list, name := range rowsOf(namesTable) {
		if lists[list] == nil {
			lists[list] = map[string]bool{}
		}
		lists[list][name] = true
	}
	return lists
})

func listed(list, name string) bool { return names()[list][name] }

var (
	pathLetters = lazily(`^[\pL\pN_@~*./\[\]()+$-]*[\pL*][\pL\pN_@~*./\[\]()+$-]*$`)
	lineNumber  = lazily(`(?::~?L?\d+(?:[-–:,/] ?\d+)*|:\p{L}\w+|#L\d+(?:-L?\d+)?)$`)
	dotFile     = lazily(`^\.(?:[a-z][\w.-]*(?:rc|ignore|config|attributes|modules|keep|version)|env[\w.]*)$`)
	webAddress  = lazily(`^(?:www\.|@|[\w.-]+\.(?:com|org|net|io|dev|in)/)`)
	// Branches, routes, imports and "and/or" have slashes too.
	slashedPath = lazily(`./$|\*|^(?:\.\.?|~)/|^\.\w+/|/[^/]*\pL\.\p{Ll}\w{0,9}$`)
	bareName    = lazily(`^[\pL\pN_.-]+(?:/[\pL\pN_.-]+)*$`)
	identifier  = lazily(`\w[_./:]\w|\p{Ll}\p{Lu}|^--?\w`)
	commitID    = lazily(`^[0-9a-f]{7,40}$`)
	testName    = lazily(`^(?:test_|Test\p{Lu})\S*$|^\S*(?:/test_|_test\.|\.test\.|[._]spec\.|Tests?(?:$|[.#]))\S*$`)
	folderWord  = lazily(`(?i)^(?:director|folder|dir$|pasta|diret[oó]ri)`)
)

// named classifies text by its form, as otherwise if that says nothing.
func named(text string, otherwise class) word {
	first, _, _ := strings.Cut(text, " ")
	name := text
	if strings.ContainsAny(text, ":#") {
		name = lineNumber().ReplaceAllString(text, "")
	}
	switch {
	case otherwise == code && len(runBy(text)) > 0 && (first != text || !isFile(text) || strings.HasPrefix(text, "./")):
		otherwise = command
	case isPath(name):
		return word{class: path, text: name, cited: name != text}
	case isHash(first), otherwise == code && commitID().MatchString(first):
		otherwise = hash
	case otherwise == other && text != "e.g" && identifier().MatchString(text):
		otherwise = code
	}
	return word{class: otherwise, text: text}
}

func isHash(text string) bool {
	return len(text) >= 7 && commitID().MatchString(text) &&
		strings.ContainsAny(text, "abcdef") && strings.ContainsAny(text, "0123456789")
}

func isPath(text string) bool {
	top, _, slashed := strings.Cut(text, "/")
	if !isFile(text) && (!slashed || !listed("folder", top) && !slashedPath().MatchString(text)) {
		return false
	}
	object, _, _ := strings.Cut(text, ".")
	isCode := !slashed && (listed("product", strings.ToLower(text)) || listed("object", object) &&
		listed("member", endingOf(text)))
	return !isCode && pathLetters().MatchString(text) && !webAddress().MatchString(text) &&
		!strings.HasSuffix(text, "...")
}

// isFile goes by a known name or ending, since nothing else tells a file from an identifier such as os.path.
func isFile(text string) bool {
	base := text[strings.LastIndexByte(text, '/')+1:]
	stem, _, _ := strings.Cut(base, ".")
	return listed("ending", endingOf(base)) || isData(base) || listed("file", base) || listed("file", stem) ||
		strings.HasPrefix(base, ".") && dotFile().MatchString(base)
}

// isData reports whether a file is of a kind that programs write.
func isData(name string) bool { return listed("data", endingOf(name)) }

func endingOf(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && !strings.ContainsRune("/.", rune(name[dot-1])) {
		return name[dot+1:]
	}
	return ""
}

func isCalledAFolder(words phrase, i int) bool {
	isFolderWord := func(w word) bool { return w.is(file) && folderWord().MatchString(w.text) }
	return (words[:i].endsIn(outside) && !strings.Contains(words[i].text, ".") ||
		slices.ContainsFunc(words[max(i-1, 0):min(i+2, len(words))], isFolderWord)) &&
		bareName().MatchString(words[i].text)
}
