// Package model plays a language model from a script, so that real agent clients
// can be tested without a key or a network. It speaks Anthropic's Messages,
// OpenAI's Responses and Gemini's generateContent.
package model

import (
	"encoding/json"
	"strings"
)

// A Step is one reply. Without calls, it ends the turn.
type Step struct {
	Text  string
	Calls []Call
	// BreaksOff, if set, makes Anthropic's stream a thought and then an error. It is called between the two.
	BreaksOff func()
	// From, if set, makes the reply instead: for one that needs an id the client made up.
	From func(Request) Step
}

// A Call asks the client to use a tool.
type Call struct {
	Tool string
	// Namespace is OpenAI's word for the group that some tools are in.
	Namespace string
	// Arguments is a JSON object. If it is nil, the tool is one of OpenAI's
	// custom tools, and gets Freeform.
	Arguments json.RawMessage
	Freeform  string
	// ID is set by the server.
	ID string
}

// A Route answers the requests that it matches with its steps, in order.
type Route struct {
	Name  string
	Match func(Request) bool
	Steps []Step
}

// Main is the route of the agent's own loop. Put it last: subagents offer tools too.
func Main(steps ...Step) Route {
	// On a terminal, Codex offers tools when it asks for a title too.
	isMain := func(r Request) bool { return len(r.Tools) > 0 && !strings.Contains(r.Prompt(), "Generate a concise") }
	return Route{Name: "main", Match: isMain, Steps: steps}
}

// Prompted is the route of a conversation whose first user message holds text, such as a subagent's.
func Prompted(text string, steps ...Step) Route {
	return Route{text, func(r Request) bool { return strings.Contains(r.Prompt(), text) }, steps}
}

// Instructed is the route of requests whose system prompt holds text, such as an evaluator's.
func Instructed(text string, steps ...Step) Route {
	return Route{text, func(r Request) bool { return strings.Contains(r.System, text) }, steps}
}
