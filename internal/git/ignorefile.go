package git

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// An IgnoreLine is one pattern of an ignore file, which gitignore(5) describes.
type IgnoreLine struct {
	// File is absolute. Text is the line as it was written.
	File, Text string
	Number     int

	// glob is in doublestar's syntax. prefix and suffix are its plain ends, which spare most names the match.
	glob, prefix, suffix                  string
	isException, isForFolders, isAnchored bool
}

// parseIgnores leaves out the lines that can match nothing.
func parseIgnores(file, content string, ignoresCase bool) (lines []IgnoreLine) {
	for i, text := range strings.Split(strings.TrimPrefix(content, "\ufeff"), "\n") {
		text = trimSpaces(strings.TrimSuffix(text, "\r"))
		if text == "" || text[0] == '#' {
			continue
		}
		line := IgnoreLine{File: file, Text: text, Number: i + 1}
		text, line.isException = strings.CutPrefix(text, "!")
		text, line.isForFolders = strings.CutSuffix(text, "/")
		line.isAnchored = strings.Contains(text, "/")
		line.glob = globOf(spell(strings.TrimPrefix(text, "/"), ignoresCase))
		line.prefix = line.glob[:strings.IndexAny(line.glob+"*", `*?[\`)]
		// The slash after ** may match nothing.
		line.suffix = strings.TrimPrefix(line.glob[strings.LastIndexAny(line.glob, `*?]\`)+1:], "/")
		if doublestar.ValidatePattern(line.glob) {
			lines = append(lines, line)
		}
	}
	return lines
}

// trimSpaces drops those at the end, but for one that is escaped.
func trimSpaces(text string) string {
	trimmed := strings.TrimRight(text, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != text {
		return trimmed + " "
	}
	return trimmed
}

var (
	// dialect finds what git and doublestar may read differently: escapes, classes, braces and runs of stars.
	dialect = regexp.MustCompile(`\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|[{}]|[^/*]?\*{2,}`)
	classes = strings.NewReplacer("[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9",
		"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:blank:]", " \t", "[:space:]", " \t\n\r",
		"[]", `[\]`, "[!]", `[!\]`, "[^]", `[^\]`)
)

// globOf respells one of git's patterns for doublestar.
func globOf(pattern string) string {
	if !strings.ContainsAny(pattern, "[{}") && !strings.Contains(pattern, "**") {
		return pattern
	}
	pattern = dialect.ReplaceAllStringFunc(pattern, func(part string) string {
		switch stem := strings.TrimRight(part, "*"); {
		case part == "{", part == "}":
			return `\` + part
		case part[0] == '[' && stem == part:
			return classOf(part)
		case part[0] == '\\':
			return part
		case stem == "":
			return "**"
		default:
			return stem + "*"
		}
	})
	if strings.HasSuffix(pattern, "/**") {
		return pattern + "/*" // To git, this is what is in a folder and not the folder too.
	}
	return pattern
}

// classOf keeps a class that is negated from matching a slash, as git does.
func classOf(class string) string {
	class = classes.Replace(class)
	if class[1] != '!' && class[1] != '^' {
		return class
	}
	if class[2] == '-' {
		return `[!/\` + class[2:]
	}
	return "[!/" + class[2:]
}

// spell returns text as git compares it: each byte is a character of its own, and only ASCII has a case.
func spell(text string, ignoresCase bool) string {
	isFolded := func(r rune) bool { return ignoresCase && 'A' <= r && r <= 'Z' }
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || isFolded(r) }) {
		return text
	}
	spelled := make([]rune, len(text))
	for i := range spelled {
		spelled[i] = rune(text[i])
		if isFolded(spelled[i]) {
			spelled[i] += 'a' - 'A'
		}
	}
	return string(spelled)
}

// matches takes a path relative to the folder that the line's patterns start from, and its last name.
func (l *IgnoreLine) matches(path, name string, isFolder bool) bool {
	if l.isAnchored {
		name = path
	}
	return (isFolder || !l.isForFolders) && strings.HasPrefix(name, l.prefix) && strings.HasSuffix(name, l.suffix) &&
		doublestar.MatchUnvalidated(l.glob, name)
}

// IsCatchAll reports whether the line has only wildcards, as the first of a file that lists what is not ignored has.
func (l *IgnoreLine) IsCatchAll() bool { return strings.Trim(l.glob, "*/.") == "" }

// TakesAllInFolder reports whether the line ends in a wildcard for any name, as dist/* does.
func (l *IgnoreLine) TakesAllInFolder() bool {
	return strings.Trim(l.glob[strings.LastIndexByte(l.glob, '/')+1:], "*") == ""
}
