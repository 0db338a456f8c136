package codex

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A hookTable has the events beside the user's decision on each hook, so it cannot be a map.
type hookTable struct {
	PreToolUse, PostToolUse, Stop, SubagentStop                                                           []hookGroup
	PermissionRequest, PreCompact, PostCompact, SessionStart, SessionEnd, SubagentStart, UserPromptSubmit []hookGroup

	State map[string]hookState `toml:"state" json:"-"`
}

type hookGroup struct {
	Matcher *string   `toml:"matcher" json:"matcher,omitzero"`
	Hooks   []handler `toml:"hooks" json:"hooks"`
}

// The order of a handler's fields is that in the text which the client hashes.
type handler struct {
	Async         bool    `toml:"async" json:"async"`
	Command       string  `toml:"command" json:"command"`
	StatusMessage *string `toml:"statusMessage" json:"statusMessage,omitzero"`
	Timeout       *int    `toml:"timeout" json:"timeout"`
	Type          string  `toml:"type" json:"type"`
}

type hookState struct {
	Enabled *bool  `toml:"enabled"`
	Hash    string `toml:"trusted_hash"`
}

// A storedHook is a hook as a run keeps it.
type storedHook struct {
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command,omitempty"`
	// Skipped is why it holds nothing back.
	Skipped string `json:"skipped,omitempty"`
}

type event struct {
	name   string
	groups []hookGroup
}

func (t *hookTable) events() []event {
	return []event{
		{"PreToolUse", t.PreToolUse}, {"PostToolUse", t.PostToolUse}, {"Stop", t.Stop},
		{"SubagentStop", t.SubagentStop}, {"PermissionRequest", t.PermissionRequest}, {"PreCompact", t.PreCompact},
		{"PostCompact", t.PostCompact}, {"SessionStart", t.SessionStart}, {"SessionEnd", t.SessionEnd},
		{"SubagentStart", t.SubagentStart}, {"UserPromptSubmit", t.UserPromptSubmit},
	}
}

// Why the client skips a hook or a file. Each goes on to say what to do.
const (
	untrustedHook    = "it is not trusted; review it with /hooks in Codex"
	changedHook      = "it has changed since it was trusted; review it with /hooks in Codex"
	disabledHook     = "it is turned off; turn it on with /hooks in Codex"
	hooksOff         = "the hooks feature is off; set features.hooks to true"
	asyncHook        = "an async hook is not waited for; remove async"
	unsupportedHook  = "hooks of its type are not run; make it a command"
	untrustedProject = "the project is not trusted; start Codex with --trust"
	rulesIgnored     = "--ignore-rules was given; leave it out"
)

// hooksOf judges a source's hooks before it redacts them, since trust is in their exact text.
// skipped is why the client skips them all, if it does.
func (s *collector) hooksOf(file *source, skipped string) (hooks []storedHook) {
	for _, e := range file.Hooks.events() {
		for i, group := range e.groups {
			if e.name == "Stop" {
				group.Matcher = nil // the client ignores it
			}
			for j, h := range group.Hooks {
				hook := storedHook{Event: e.name, Type: h.Type, Command: redact.Text(h.Command)}
				if group.Matcher != nil {
					hook.Matcher = *group.Matcher
				}
				state := s.states[fmt.Sprintf("%s:%s:%d:%d", file.path, snakeCase(e.name), i, j)]
				hook.Skipped = cmp.Or(skipped, s.whySkipped(file.managed, state, e.name, group.Matcher, h))
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks
}

func (s *collector) whySkipped(managed bool, state hookState, event string, matcher *string, h handler) string {
	isControl := client.StageOf(event) != client.OtherStage
	switch {
	case h.Type == "prompt", h.Type == "agent":
		return unsupportedHook
	case h.Async && isControl:
		return asyncHook
	case managed:
	case state.Enabled != nil && !*state.Enabled:
		return disabledHook
	case s.hasFlag("--dangerously-bypass-hook-trust"):
	case state.Hash == "":
		return untrustedHook
	// Other hooks have other defaults and fields, which go into their hashes.
	case isControl && h.Type == "command" && state.Hash != hashOf(event, matcher, h):
		return changedHook
	}
	return ""
}

const defaultTimeout = 600

func hashOf(event string, matcher *string, h handler) string {
	timeout := cmp.Or(h.Timeout, new(defaultTimeout))
	h.Timeout = new(max(*timeout, 1))
	text, _ := json.Marshal(struct { // text that is not UTF-8 gets a hash that fits nothing
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher *string   `json:"matcher,omitzero"`
	}{snakeCase(event), []handler{h}, matcher})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

func snakeCase(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "_$0")) }
