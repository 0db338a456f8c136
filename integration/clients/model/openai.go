package model

import (
	"cmp"
	"net/http"
)

type (
	openAIRequest struct {
		Instructions string
		Tools        []openAITool
		Input        []struct {
			Type, Role      string
			CallID          string `json:"call_id"`
			Content, Output list[textPart]
			// Tools is where Codex offers them to its newer models.
			Tools []openAITool
		}
	}
	openAITool struct {
		Type, Name string
		// Tools are the members of a namespace.
		Tools []openAITool
	}

	openAIEvent struct {
		Type     string         `json:"type"`
		Response openAIResponse `json:"response,omitzero"`
		Item     openAIItem     `json:"item,omitzero"`
	}
	openAIResponse struct {
		ID    string      `json:"id"`
		Usage openAIUsage `json:"usage,omitzero"`
	}
	openAIUsage struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
		Total  int `json:"total_tokens"`
	}
	openAIItem struct {
		Type      string     `json:"type"`
		ID        string     `json:"id"`
		Role      string     `json:"role,omitempty"`
		Phase     string     `json:"phase,omitempty"`
		Content   []textPart `json:"content,omitempty"`
		CallID    string     `json:"call_id,omitempty"`
		Name      string     `json:"name,omitempty"`
		Namespace string     `json:"namespace,omitempty"`
		Arguments string     `json:"arguments,omitempty"`
		Input     string     `json:"input,omitempty"`
	}
)

func (o *openAIRequest) neutral() Request {
	r := Request{System: o.Instructions, Tools: namesOf(o.Tools)}
	for _, item := range o.Input {
		r.Tools = append(r.Tools, namesOf(item.Tools)...)
		switch item.Type {
		case "message":
			r.Messages = append(r.Messages, Message{item.Role, textOf(item.Content)})
			if item.Role == "developer" {
				r.System += "\n" + textOf(item.Content)
			}
		case "function_call_output", "custom_tool_call_output":
			r.Results = append(r.Results, Result{ID: item.CallID, Text: textOf(item.Output)})
		}
	}
	return r
}

func namesOf(tools []openAITool) (names []string) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			names = append(names, namesOf(tool.Tools)...)
		} else {
			names = append(names, cmp.Or(tool.Name, tool.Type))
		}
	}
	return names
}

// answer always streams, and sends each item whole: Codex needs no deltas.
func (*openAIRequest) answer(w http.ResponseWriter, id string, reply Step) {
	send := func(e openAIEvent) { sendEvent(w, e.Type, e) }
	response := openAIResponse{ID: "resp_" + id}
	send(openAIEvent{Type: "response.created", Response: response})
	for _, item := range itemsOf(id, reply) {
		send(openAIEvent{Type: "response.output_item.done", Item: item})
	}
	response.Usage = openAIUsage{inputTokens, outputTokens, inputTokens + outputTokens}
	send(openAIEvent{Type: "response.completed", Response: response})
}

func itemsOf(id string, reply Step) (items []openAIItem) {
	if reply.Text != "" {
		item := openAIItem{Type: "message", ID: "msg_" + id, Role: "assistant", Phase: "final_answer",
			Content: []textPart{{"output_text", reply.Text}}}
		if len(reply.Calls) > 0 {
			item.Phase = "commentary"
		}
		items = append(items, item)
	}
	for _, call := range reply.Calls {
		item := openAIItem{Type: "function_call", ID: "fc_" + call.ID, CallID: call.ID, Name: call.Tool,
			Namespace: call.Namespace, Arguments: string(call.Arguments)}
		if call.Arguments == nil {
			item.Type, item.ID, item.Input = "custom_tool_call", "ctc_"+call.ID, call.Freeform
		}
		items = append(items, item)
	}
	return items
}
