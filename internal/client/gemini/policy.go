package gemini

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"

	"github.com/roguard/roguard/internal/lib/redact"
)

// A rule's rank is its tier plus its priority.
const (
	userTier    = 4000
	adminTier   = 5000
	maxPriority = 999
)

const allow, deny, ask = "allow", "deny", "ask_user"

// A policyFile is what is stored of one.
type policyFile struct {
	Tier int `json:"tier,omitzero"`
	// Skipped is why the client does not load it, and what to do.
	Skipped string   `json:"skipped,omitzero"`
	Rules   []policy `json:"rule"`
}

// A policy is one [[rule]], as it was written.
type policy struct {
	Tools    names  `json:"toolName,omitzero"`
	Server   string `json:"mcpName,omitzero"`
	Pattern  string `json:"argsPattern,omitzero"`
	Prefixes names  `json:"commandPrefix,omitzero"`
	Regex    string `json:"commandRegex,omitzero"`
	Decision string `json:"decision"`
	Priority *int   `json:"priority,omitzero"`

	Modes       []string       `json:"modes,omitzero"`
	Interactive *bool          `json:"interactive,omitzero"`
	Subagent    string         `json:"subagent,omitzero"`
	Annotations jsontext.Value `json:"toolAnnotations,omitzero"`
}

// names are a list, or one string.
type names []string

func (n *names) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return json.UnmarshalDecode(decoder, (*[]string)(n))
	}
	*n = names{""}
	return json.UnmarshalDecode(decoder, &(*n)[0])
}

// parsePolicies goes by way of JSON, whose decoder lets a key have two types.
func parsePolicies(content []byte) ([]policy, error) {
	var document map[string]any
	if err := toml.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	var file policyFile
	err := recode(document, &file)
	return file.Rules, err
}

// whySkipped includes that the client drops a whole file for one rule that is not valid.
func (f policyFile) whySkipped() string {
	for i, p := range f.Rules {
		var lacks string
		switch {
		case p.Tools == nil:
			lacks = `a toolName, which may be "*"`
		case p.Priority == nil || *p.Priority < 0 || *p.Priority > maxPriority:
			lacks = "a priority from 0 to 999"
		case !slices.Contains([]string{allow, deny, ask}, p.Decision):
			lacks = "the decision allow, deny or ask_user"
		case slices.ContainsFunc(p.Modes, func(mode string) bool {
			return !slices.Contains([]string{"default", "autoEdit", yoloMode, planMode}, mode)
		}):
			lacks = "only the modes default, autoEdit, yolo or plan"
		default:
			continue
		}
		return cmp.Or(f.Skipped, fmt.Sprintf("the client skips the whole file; give rule %d %s", i+1, lacks))
	}
	return f.Skipped
}

// tools returns the names as calls have them.
func (p policy) tools() []string {
	tools := slices.Clone(p.Tools)
	for i, tool := range tools {
		switch {
		case p.Server == "*" && tool == "*":
			tools[i] = mcpPrefix + "*"
		case p.Server != "":
			tools[i] = mcpPrefix + p.Server + "_" + tool
		case tool == "search_file_content":
			tools[i] = "grep_search"
		}
	}
	return tools
}

func (p policy) String() string {
	text := p.Decision + " " + strings.Join(p.tools(), "|")
	if about := cmp.Or(strings.Join(p.Prefixes, "|"), p.Regex, p.Pattern); about != "" {
		text += "(" + about + ")"
	}
	return text
}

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
