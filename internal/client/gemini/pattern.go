package gemini

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/lib/redact"
)

// The client matches a pattern, in RE2 syntax, against a call's arguments as
// JSON with a NUL on each side of every pair. These two are the ones that a Call has.
const fileKey, commandKey = "file_path", "command"

func quoted(text string) string {
	out, _ := jsontext.AppendQuote(nil, text) // it mends what is not UTF-8
	return string(out)
}

func arguments(key, value string) string {
	return "{\x00" + quoted(key) + ":" + quoted(value) + "\x00}"
}

// expression returns "" for a policy about all of a tool's calls.
func (p policy) expression() string {
	const command = `\x00"command":`
	switch {
	case len(p.Prefixes) > 0:
		var prefixes []string
		for _, prefix := range p.Prefixes {
			prefixes = append(prefixes, regexp.QuoteMeta(strings.TrimSuffix(quoted(prefix), `"`)))
		}
		return command + `(?:` + strings.Join(prefixes, "|") + `)(?:[\s"]|\\")`
	case p.Regex != "":
		return command + `"(?:` + p.Regex + `)`
	}
	return p.Pattern
}

var (
	nestedRepeat = regexp.MustCompile(`\([^)]*[*+?{].*\)[*+?{]`)
	// No alternative, and an anchor beside a character that the JSON neither begins nor ends with.
	anchored = regexp.MustCompile(`^(?:\^(?:[\w"/]|\\\.)[^|]*|[^|]*[^\\|][\w"]\$)$`)
	keyName  = regexp.MustCompile(`"(\w+)\\?"(?:\\s[*?]| ?[*?])?:`)
)

// compile says how to mend a pattern that the client drops, or that can never match.
func (p policy) compile() (pattern *regexp.Regexp, fix string) {
	if p.expression() == "" {
		return nil, ""
	}
	pattern, err := regexp.Compile(p.expression())
	switch written := cmp.Or(p.Regex, p.Pattern); {
	case strings.Contains(written, redact.Mark):
		return nil, ""
	case err != nil:
		return nil, "its pattern is not in RE2 syntax, which has no lookaround; " +
			"let a rule of higher priority allow the exceptions"
	case len(p.Prefixes) > 0:
	case nestedRepeat.MatchString(written):
		return nil, "the client drops a pattern that repeats a group with a repeat in it; simplify it"
	case anchored.MatchString(written):
		return nil, `its pattern is matched against the call's arguments as JSON; leave out ^, and write " for $`
	}
	return pattern, ""
}

// isOpaque reports whether the policy goes by something that is not known of a call, or was redacted.
func (p policy) isOpaque() bool {
	written := strings.Join(p.Prefixes, " ") + p.Regex + p.Pattern
	isOtherKey := func(match []string) bool { return match[1] != fileKey && match[1] != commandKey }
	return p.Subagent != "" || p.Annotations != nil || p.Server == "*" && !slices.Equal(p.Tools, names{"*"}) ||
		strings.Contains(written, redact.Mark) ||
		slices.ContainsFunc(keyName.FindAllStringSubmatch(p.Pattern, -1), isOtherKey)
}
