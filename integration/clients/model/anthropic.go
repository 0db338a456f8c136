package model

import (
	"encoding/json"
	"net/http"
)

type (
	anthropicRequest struct {
		Model    string
		Stream   bool
		System   list[textPart]
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content list[anthropicPart]
		}
	}
	anthropicPart struct {
		textPart
		ToolUseID string `json:"tool_use_id"`
		IsError   bool   `json:"is_error"`
		Content   list[textPart]
	}

	anthropicMessage struct {
		ID         string           `json:"id"`
		Type       string           `json:"type"`
		Role       string           `json:"role"`
		Model      string           `json:"model"`
		Content    []anthropicBlock `json:"content"`
		StopReason string           `json:"stop_reason,omitempty"`
		Usage      anthropicUsage   `json:"usage"`
	}
	anthropicBlock struct {
		Type  string          `json:"type"`
		Text  *string         `json:"text,omitempty"`
		ID    string          `json:"id,omitempty"`
		Name  string          `json:"name,omitempty"`
		Input json.RawMessage `json:"input,omitempty"`
	}
	anthropicUsage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
	anthropicEvent struct {
		Type    string           `json:"type"`
		Message anthropicMessage `json:"message,omitzero"`
		Index   *int             `json:"index,omitempty"`
		Block   anthropicBlock   `json:"content_block,omitzero"`
		Delta   anthropicDelta   `json:"delta,omitzero"`
		Usage   anthropicUsage   `json:"usage,omitzero"`
	}
	anthropicDelta struct {
		Type        string `json:"type,omitempty"`
		Text        string `json:"text,omitempty"`
		PartialJSON string `json:"partial_json,omitempty"`
		StopReason  string `json:"stop_reason,omitempty"`
	}
)

func (a *anthropicRequest) neutral() Request {
	r := Request{System: textOf(a.System)}
	for _, tool := range a.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, m := range a.Messages {
		r.Messages = append(r.Messages, Message{m.Role, textOf(m.Content)})
		for _, part := range m.Content {
			if part.Type == "tool_result" {
				r.Results = append(r.Results, Result{part.ToolUseID, textOf(part.Content), part.IsError})
			}
		}
	}
	return r
}

func (a *anthropicRequest) answer(w http.ResponseWriter, id string, reply Step) {
	m := anthropicMessage{
		ID: "msg_" + id, Type: "message", Role: "assistant", Model: a.Model,
		StopReason: "end_turn", Usage: anthropicUsage{inputTokens, outputTokens},
	}
	if reply.Text != "" {
		m.Content = append(m.Content, anthropicBlock{Type: "text", Text: &reply.Text})
	}
	for _, call := range reply.Calls {
		m.Content = append(m.Content,
			anthropicBlock{Type: "tool_use", ID: call.ID, Name: call.Tool, Input: call.Arguments})
		m.StopReason = "tool_use"
	}
	switch {
	case reply.BreaksOff != nil:
		m.breakOff(w, reply.BreaksOff)
	case a.Stream:
		m.stream(w)
	default:
		sendJSON(w, m)
	}
}

func (m anthropicMessage) breakOff(w http.ResponseWriter, meanwhile func()) {
	send := func(kind, rest string) { sendEvent(w, kind, json.RawMessage(`{"type":"`+kind+`",`+rest+`}`)) }
	m.Content, m.StopReason = []anthropicBlock{}, ""
	sendEvent(w, "message_start", anthropicEvent{Type: "message_start", Message: m})
	send("content_block_start", `"index":0,"content_block":{"type":"thinking","thinking":"","signature":""}`)
	send("content_block_delta", `"index":0,"delta":{"type":"thinking_delta","thinking":"A lost thought."}`)
	send("content_block_stop", `"index":0`)
	_ = http.NewResponseController(w).Flush() // The client may have gone.
	meanwhile()
	send("error", `"error":{"type":"overloaded_error","message":"Overloaded"}`)
}

// stream sends the message and each block empty, and then what fills them.
func (m anthropicMessage) stream(w http.ResponseWriter) {
	send := func(e anthropicEvent) { sendEvent(w, e.Type, e) }
	empty := m
	empty.Content, empty.StopReason = []anthropicBlock{}, ""
	send(anthropicEvent{Type: "message_start", Message: empty})
	for i, block := range m.Content {
		var delta anthropicDelta
		if block.Text != nil {
			delta, block.Text = anthropicDelta{Type: "text_delta", Text: *block.Text}, new("")
		} else {
			delta, block.Input = anthropicDelta{Type: "input_json_delta", PartialJSON: string(block.Input)},
				json.RawMessage("{}")
		}
		send(anthropicEvent{Type: "content_block_start", Index: &i, Block: block})
		send(anthropicEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		send(anthropicEvent{Type: "content_block_stop", Index: &i})
	}
	send(anthropicEvent{Type: "message_delta", Delta: anthropicDelta{StopReason: m.StopReason}, Usage: m.Usage})
	send(anthropicEvent{Type: "message_stop"})
}
