package git

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Config is parsed here, not by `git config`, because the gate vets it while a write waits, and because
// every run reads it at its start, also where there is no git.

// A configEntry is one line of a file in git's config format, which git-config(1) describes.
type configEntry struct {
	// section and key are in lower case.
	section, subsection, key, value string
}

var plainName = regexp.MustCompile(`^[\w./-]{0,64}$`)

// name returns the whole key, for people. A subsection may be an address with a password in it, and is then left out.
func (e configEntry) name() string {
	if !plainName.MatchString(e.subsection) {
		e.subsection = "*"
	}
	return strings.Join(lists.Without([]string{e.section, e.subsection, e.key}, isEmpty), ".")
}

func isEmpty(text string) bool { return text == "" }

var errConfig = errors.New("not in git's config format")

var (
	sectionHeader = regexp.MustCompile(
		`^\[([A-Za-z0-9-]+)(?:\.([A-Za-z0-9.-]*)|[ \t]+"((?:[^"\\\n\x00]|\\[^\n\x00])*)")?\]`)
	escapedLetter = regexp.MustCompile(`\\(.)`)
	keyName       = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*([=\n])`)
)

// parseConfig returns the entries before the first error. It accepts nothing that git would read in another way.
func parseConfig(content []byte) (entries []configEntry, err error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff")) // git skips this mark, and no other.
	rest := strings.ReplaceAll(string(content), "\r\n", "\n") + "\n"
	var section, subsection string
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
			section = strings.ToLower(header[1])
			subsection = strings.ToLower(header[2]) + escapedLetter.ReplaceAllString(header[3], "$1")
			rest = rest[len(header[0]):]
			continue
		}
		key := keyName.FindStringSubmatch(rest)
		if key == nil {
			return entries, errConfig
		}
		rest = rest[len(key[0]):]
		e := configEntry{section: section, subsection: subsection, key: strings.ToLower(key[1])}
		if key[2] == "=" {
			e.value, rest, err = cutValue(rest)
		} else {
			e.value = "true"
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
	length := 0
	quoted := false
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

// ConfigValues returns every value of key, in any section, of a file in git's config format.
func ConfigValues(file, key string) (values []string) {
	entries, _ := parseConfig(readOrEmpty(file)) // git would not get past the error either
	for _, e := range entries {
		if strings.EqualFold(e.key, key) {
			values = append(values, e.value)
		}
	}
	return values
}

// Submodules returns, by name, the paths of the submodules that the working tree at top declares.
func Submodules(top string) map[string]string {
	entries, _ := parseConfig(readOrEmpty(filepath.Join(top, ".gitmodules"))) // git would not get past the error either
	trees := map[string]string{}
	for _, e := range entries {
		if e.section == "submodule" && e.key == "path" {
			trees[e.subsection] = e.value
		}
	}
	return trees
}

// lastValue returns the value of key that prevails among files, of which a later one overrides an earlier.
// The key must be one that only one section has. Includes are not followed.
func lastValue(key string, files ...string) (value string) {
	for _, file := range files {
		if values := ConfigValues(file, key); len(values) > 0 {
			value = values[len(values)-1]
		}
	}
	return value
}

func (r Repository) configFile() string { return filepath.Join(r.CommonDir, "config") }

// setting returns what the repository's own config says.
func (r Repository) setting(key string) string { return lastValue(key, r.configFile()) }

// userSetting returns what the repository's config or else the user's says.
func (r Repository) userSetting(key string) string {
	return lastValue(key, append(userConfigs(), r.configFile())...)
}

func userConfigs() []string { return []string{inConfigHome("git/config"), inHome(".gitconfig")} }

func inHome(name string) string { return filepath.Join("/", os.Getenv("HOME"), name) }

func inConfigHome(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")), name)
}

// expand returns the file that a path in a config stands for, where a relative one starts at dir.
func expand(dir, name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return inHome(rest)
	}
	return paths.Absolute(dir, name)
}
