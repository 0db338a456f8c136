package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/lib/shell"
)

// OwnWords starts whatever roguard's hook says. By that, and by its command,
// the cross-check leaves the hook out: it is no control of the user's.
const OwnWords = "roguard: "

// IsOwnWords reports whether a hook's objection is roguard's.
func IsOwnWords(reason string) bool { return strings.HasPrefix(reason, OwnWords) }

// PortableHook is the hook's command for settings that are shared with people who have no roguard.
func (c *Client) PortableHook() string { return ifInstalled + "roguard hook " + c.Name }

const ifInstalled = "! command -v roguard >/dev/null || "

// IsOwnHook reports whether a hook's command is `roguard hook CLIENT`, and nothing else.
func IsOwnHook(command string) bool {
	if !strings.Contains(command, " hook ") {
		return false
	}
	commands := shell.Commands(strings.TrimPrefix(command, ifInstalled))
	if len(commands) != 1 {
		return false
	}
	argv := commands[0].Argv
	return len(argv) == 3 && strings.HasPrefix(path.Base(argv[0]), "roguard") && argv[1] == "hook"
}

// An OwnHook is roguard's hook, as a client is to call it.
type OwnHook struct {
	Command string
	Timeout time.Duration
	// Turns is how many it may hold the agent to. With 0 it has nothing to say at a stop.
	Turns int
	// File is where a Wiring's File would be put.
	File string
}

// A Wiring is how to start a client so that it calls roguard's hook, without changing anyone's settings.
type Wiring struct {
	// Argv is nil if it stays as it is.
	Argv []string
	// Env is added, as NAME=value.
	Env  []string
	File []byte
	// Obstacle is why the client will not call the hook, if so. Note is what the user should know even if it does.
	Obstacle, Note string
}

// AsSetUp is the wiring of a client that cannot be given a hook at its start, for the reason why.
func (c *Client) AsSetUp(launch Launch, why string) Wiring {
	own := slices.DeleteFunc(c.Setup(c.Snapshot(launch).Files).Controls, func(control Control) bool {
		return control.Hook == nil || !IsOwnHook(control.Hook.Command)
	})
	if len(own) == 0 {
		return Wiring{Obstacle: fmt.Sprintf("%s; `roguard init --hooks %s` prints the lines to add", why, c.Name)}
	}
	for _, hook := range own {
		if hook.Doubt != "" && hook.Hook.Stage == AfterCall {
			trust := c.Hooks.Dialect().Trust
			return Wiring{Obstacle: fmt.Sprintf("they are in %s, but %s; %s", hook.Source, hook.Doubt, trust)}
		}
	}
	return Wiring{}
}

// A Dialect is how a client talks to its hooks.
type Dialect struct {
	// These name its events.
	Start, Stop string
	AfterCall   []string
	// NotesOnly are the events at which an objection must go as a note.
	NotesOnly   []string
	TimeoutUnit time.Duration
	// File is where a project keeps its hooks, and Trust what else the client needs before it runs them.
	File, Trust string
}

// A HookCall is what a hook is told.
type HookCall struct {
	Event string
	// ID, Command and File are those of the tool call, as far as it has them.
	ID, Command, File string
}

// ReadHookCall parses a hook's input.
func ReadHookCall(input []byte) (HookCall, error) {
	var call struct {
		Event string `json:"hook_event_name"`
		ID    string `json:"tool_use_id"`
		// An MCP tool's input may have any shape.
		Input json.RawMessage `json:"tool_input"`
	}
	if err := Decode(input, &call); err != nil {
		return HookCall{}, fmt.Errorf("it is not a hook's JSON (%w)", err)
	}
	if call.Event == "" {
		return HookCall{}, errors.New("it has no hook_event_name")
	}
	var shell Command
	_ = Decode(call.Input, &shell)
	var file struct {
		Path string `json:"file_path"`
	}
	_ = Decode(call.Input, &file)
	return HookCall{Event: call.Event, ID: call.ID, Command: shell.Command, File: file.Path}, nil
}

// Reply returns what a hook prints to give the agent a note or an objection, or the user an aside. It is nil for none.
func (d Dialect) Reply(event, note, objection, aside string) []byte {
	if slices.Contains(d.NotesOnly, event) {
		note = strings.TrimSpace(note + "\n" + objection)
		objection = ""
	}
	type specific struct {
		Event string `json:"hookEventName"`
		Note  string `json:"additionalContext"`
	}
	reply := struct {
		Decision string   `json:"decision,omitempty"`
		Reason   string   `json:"reason,omitempty"`
		Aside    string   `json:"systemMessage,omitempty"`
		Specific specific `json:"hookSpecificOutput,omitzero"`
	}{Reason: objection, Aside: aside}
	if objection != "" {
		reply.Decision = "block"
	}
	if note != "" {
		reply.Specific = specific{event, note}
	}
	if note+objection+aside == "" {
		return nil
	}
	data, _ := json.Marshal(reply) // this type always encodes
	return append(data, '\n')
}

type ownGroup struct {
	Hooks []ownEntry `json:"hooks"`
}

type ownEntry struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// AddHook adds roguard's hook to settings, after the hooks that they have, at each event
// that lacks it. wired are the events that have it from other settings.
func (d Dialect) AddHook(settings *Object, hook OwnHook, wired ...string) error {
	table, err := ParseObject(settings.Get("hooks"))
	if err != nil {
		return errors.New(`its "hooks" is not a JSON object`)
	}
	own := Encode(ownGroup{[]ownEntry{{"command", hook.Command, int64(hook.Timeout / d.TimeoutUnit)}}})
	events := append([]string{d.Start}, d.AfterCall...)
	if hook.Turns > 0 {
		events = append(events, d.Stop)
	}
	for _, event := range events {
		var groups []jsontext.Value
		if given := table.Get(event); given != nil && Decode(given, &groups) != nil {
			return errors.New(`its "` + event + `" hooks are not a list`)
		}
		if !slices.ContainsFunc(groups, hasOwnHook) && !slices.Contains(wired, event) {
			table.Set(event, Encode(append(groups, own)))
		}
	}
	settings.Set("hooks", table.JSON())
	return nil
}

func hasOwnHook(group jsontext.Value) bool {
	var g struct {
		Hooks []Command `json:"hooks"`
	}
	isOwn := func(hook Command) bool { return IsOwnHook(hook.Command) }
	return Decode(group, &g) == nil && slices.ContainsFunc(g.Hooks, isOwn)
}
