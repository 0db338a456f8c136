package model

import (
	"encoding/json"
	"strings"
)

// A Request is what a client sent the model, in the same shape for every protocol.
type Request struct {
	System string
	// Tools names the tools on offer.
	Tools    []string
	Messages []Message
	Results  []Result
	// Body is the request as it came, for what the other fields leave out.
	Body json.RawMessage
}

// A Message is the text of one entry in the conversation.
type Message struct {
	// Role is the protocol's own word. All three have "user".
	Role, Text string
}

// A Result is what a call returned.
type Result struct {
	ID, Text string
	// IsError is the protocol's flag. OpenAI's has none, and Gemini CLI does not set it for an exit status.
	IsError bool
}

// Prompt returns what the user said before the model first spoke. Clients put context around it.
func (r Request) Prompt() string {
	var said []string
	for _, m := range r.Messages {
		if m.Role == "assistant" || m.Role == "model" {
			break
		}
		if m.Role == "user" {
			said = append(said, m.Text)
		}
	}
	return strings.Join(said, "\n")
}

// A list is content that may be sent as parts, or as a string that stands for one text part.
type list[Part any] []Part

func (l *list[Part]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	return json.Unmarshal(data, (*[]Part)(l))
}

func textOf[Part interface{ text() string }](parts []Part) string {
	var texts []string
	for _, part := range parts {
		if text := part.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (p textPart) text() string { return p.Text }
