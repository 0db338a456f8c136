package gemini

import (
	"iter"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
)

// settings are all that is stored of a settings.json. The launch's flags are stored in this form too.
type settings struct {
	General struct {
		Mode string `json:"defaultApprovalMode,omitzero"`
		Plan struct {
			Enabled *bool `json:"enabled,omitzero"`
		} `json:"plan,omitzero"`
	} `json:"general,omitzero"`
	Tools struct {
		Exclude []string `json:"exclude,omitzero"`
		Core    []string `json:"core,omitzero"`
		Allowed []string `json:"allowed,omitzero"`
		Confirm []string `json:"confirmationRequired,omitzero"`
		// These are commands that list and run the project's own tools.
		Discover string `json:"discoveryCommand,omitzero"`
		Call     string `json:"callCommand,omitzero"`
	} `json:"tools,omitzero"`
	Context struct {
		Folders []string `json:"includeDirectories,omitzero"`
	} `json:"context,omitzero"`
	MCP struct {
		Allowed  []string `json:"allowed,omitzero"`
		Excluded []string `json:"excluded,omitzero"`
	} `json:"mcp,omitzero"`
	Servers     map[string]server `json:"mcpServers,omitzero"`
	Hooks       hookTable         `json:"hooks,omitzero"`
	HooksConfig struct {
		Enabled  *bool    `json:"enabled,omitzero"`
		Disabled []string `json:"disabled,omitzero"`
	} `json:"hooksConfig,omitzero"`
	PolicyPaths      []string `json:"policyPaths,omitzero"`
	AdminPolicyPaths []string `json:"adminPolicyPaths,omitzero"`

	// Only flags set these.
	Unattended bool `json:"unattended,omitzero"`
	Resumes    bool `json:"resumes,omitzero"`
}

type server struct {
	Command string   `json:"command,omitzero"`
	Args    []string `json:"args,omitempty"`
	Trust   bool     `json:"trust,omitzero"`
}

// A hookTable leaves out the switches that older versions kept among the events.
type hookTable client.HookTable

func (t *hookTable) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var events map[string]jsontext.Value
	if err := json.UnmarshalDecode(decoder, &events); err != nil {
		return err
	}
	for _, name := range []string{"enabled", "disabled", "notifications"} {
		delete(events, name)
	}
	return recode(events, (*client.HookTable)(t))
}

func recode[From, To any](from From, to *To) error {
	content, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return client.Decode(content, to)
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)

func withoutComments(content []byte) []byte {
	return stringOrComment.ReplaceAllFunc(content, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return nil
	})
}

// parseServers returns more of them than is stored.
func parseServers(content []byte) map[string]client.ServerEntry {
	var file struct {
		Servers map[string]client.ServerEntry `json:"mcpServers"`
	}
	_ = client.Decode(withoutComments(content), &file) // parseSettings reports that.
	return file.Servers
}

// parseSettings takes JSON with comments.
func parseSettings(content []byte) (s settings, err error) {
	err = client.Decode(withoutComments(content), &s)
	for name, server := range s.Servers {
		server.Args = redact.Args(server.Args)
		s.Servers[name] = server
	}
	return s, err
}

// A source is a layer of settings, decoded.
type source struct {
	origin string
	settings
}

// sources have the strongest last.
type sources []source

// strongest returns the list that has the last word, and where it is from.
func (all sources) strongest(of func(settings) []string) (list []string, origin string) {
	for _, s := range all {
		if of(s.settings) != nil {
			list = of(s.settings)
			origin = s.origin
		}
	}
	return list, origin
}

// merged yields each entry of a list that the files add to, and where it first stands.
func (all sources) merged(of func(settings) []string) iter.Seq2[string, string] {
	return func(yield func(entry, origin string) bool) {
		seen := map[string]bool{}
		for _, s := range all {
			for _, entry := range of(s.settings) {
				if !seen[entry] && !yield(entry, s.origin) {
					return
				}
				seen[entry] = true
			}
		}
	}
}

// turnsOff returns where a switch that is usually on is turned off, or "".
func (all sources) turnsOff(of func(settings) *bool) (origin string) {
	for _, s := range all {
		if on := of(s.settings); on != nil && *on {
			origin = ""
		} else if on != nil {
			origin = s.origin
		}
	}
	return origin
}
