package client

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/redact"
)

// HookTable is the layout of hooks that the clients share: groups by event name.
type HookTable map[string][]struct {
	Matcher string      `json:"matcher"`
	Hooks   []HookEntry `json:"hooks"`
}

// StageOf knows the names of events that most clients share.
func StageOf(event string) Stage {
	switch event {
	case "PreToolUse":
		return BeforeCall
	case "PostToolUse":
		return AfterCall
	case "Stop", "SubagentStop":
		return AtStop
	}
	return OtherStage
}

// A HookEntry is one hook in a HookTable. Not every client knows the fields after Command.
type HookEntry struct {
	Event   string   `json:"-"`
	Matcher string   `json:"-"`
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// If is a rule that narrows the matcher.
	If            string `json:"if"`
	Async         bool   `json:"async"`
	StatusMessage string `json:"statusMessage"`
	Name          string `json:"name,omitempty"`
}

// A Command is any JSON object of which only the command is read.
type Command struct {
	Command string `json:"command"`
}

// Entries returns every hook, with its event and matcher.
func (t HookTable) Entries() (entries []HookEntry) {
	for _, event := range slices.Sorted(maps.Keys(t)) {
		for _, group := range t[event] {
			for _, entry := range group.Hooks {
				entry.Event = event
				entry.Matcher = group.Matcher
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Control takes the client's meaning of the hook, and adds its command to that.
func (e HookEntry) Control(source string, spec HookSpec) Control {
	spec.Command = redact.Text(strings.Join(append([]string{e.Command}, e.Args...), " "))
	when := strings.TrimSpace(e.Event + " " + e.Matcher)
	if e.If != "" {
		when += " if " + e.If
	}
	return Control{Kind: Hook, Text: when + ": " + cmp.Or(spec.Command, e.Type), Source: source, Hook: &spec}
}
