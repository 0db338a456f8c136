package git

import (
	"errors"
	"regexp"
	"strings"
)

// A configEntry is one line of a file in git's config format, which git-config(1) describes.
type configEntry struct {
	// section and key are in lower case. The subsection is not kept.
	section, key, value string
}

var errConfig = errors.New("not in git's config format")

var (
	sectionHeader = regexp.MustCompile(`^\[([A-Za-z0-9-]+)(?:\.[A-Za-z0-9.-]*|[ \t]+"(?:[^"\\\n]|\\.)*")?\]`)
	keyName       = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*([=\n])`)
)

// parseConfig returns the entries before the first error. It accepts nothing that git would read in another way.
func parseConfig(content []byte) (entries []configEntry, err error) {
	rest := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n") + "\n"
	var section string
	for {
		rest = strings.TrimLeft(rest, " \t\n")
		if rest == "" {
			return entries, nil
		}
		if rest[0] == '#' || rest[0] == ';' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		if header := sectionHeader.FindStringSubmatch(rest); header != nil {
			section, rest = strings.ToLower(header[1]), rest[len(header[0]):]
			continue
		}
		key := keyName.FindStringSubmatch(rest)
		if key == nil {
			return entries, errConfig
		}
		rest = rest[len(key[0]):]
		e := configEntry{section: section, key: strings.ToLower(key[1])}
		if key[2] == "=" {
			e.value, rest, err = cutValue(rest)
		}
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
}

var escapes = map[byte]string{'\n': "", 'n': "\n", 't': "\t", 'b': "\b", '"': `"`, '\\': `\`}

// cutValue returns the value that text begins with, and the lines after it. The text ends in a newline.
func cutValue(text string) (value, rest string, err error) {
	var out []byte
	// length leaves out the unquoted spaces at the end.
	length, quoted := 0, false
	for ; text != ""; text = text[1:] {
		switch c := text[0]; {
		case c == 0, c == '\n' && quoted:
			return "", "", errConfig
		case c == '\n', (c == '#' || c == ';') && !quoted:
			_, rest, _ = strings.Cut(text, "\n")
			return string(out[:length]), rest, nil
		case (c == ' ' || c == '\t' || c == '\r') && !quoted:
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			text = text[1:]
			escaped, known := escapes[text[0]]
			if !known {
				return "", "", errConfig
			}
			out = append(out, escaped...)
		default:
			out = append(out, c)
		}
		length = len(out)
	}
	return string(out[:length]), "", nil
}

// Values returns every value of key, in any section, of a file in git's config format.
func Values(file, key string) (values []string) {
	entries, _ := parseConfig(read(file)) // git would not get past the error either
	for _, e := range entries {
		if strings.EqualFold(e.key, key) {
			values = append(values, e.value)
		}
	}
	return values
}
