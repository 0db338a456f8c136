package gemini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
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
