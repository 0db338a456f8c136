package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

type (
	geminiRequest struct {
		stream            bool
		SystemInstruction geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
		Contents          []geminiContent
	}
	geminiContent struct {
		Role  string       `json:"role"`
		Parts []geminiPart `json:"parts"`
	}
	geminiPart struct {
		Text   string        `json:"text,omitempty"`
		Call   *geminiCall   `json:"functionCall,omitempty"`
		Result *geminiResult `json:"functionResponse,omitempty"`
	}
	geminiCall struct {
		ID   string          `json:"id"`
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	}
	geminiResult struct {
		ID, Name string
		Response struct{ Output, Error string }
	}

	geminiResponse struct {
		Candidates []geminiCandidate `json:"candidates"`
		Usage      geminiUsage       `json:"usageMetadata"`
	}
	geminiCandidate struct {
		Content      geminiContent `json:"content"`
		FinishReason string        `json:"finishReason"`
	}
	geminiUsage struct {
		Input  int `json:"promptTokenCount"`
		Output int `json:"candidatesTokenCount"`
		Total  int `json:"totalTokenCount"`
	}
)

func (p geminiPart) text() string { return p.Text }

func (g *geminiRequest) neutral() Request {
	r := Request{System: textOf(g.SystemInstruction.Parts)}
	for _, tool := range g.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, function.Name)
		}
	}
	for _, content := range g.Contents {
		r.Messages = append(r.Messages, Message{content.Role, textOf(content.Parts)})
		for _, part := range content.Parts {
			if result := part.Result; result != nil {
				// Gemini CLI puts the tool's name before the id that it was given.
				id, response := strings.TrimPrefix(result.ID, result.Name+"__"), result.Response
				r.Results = append(r.Results, Result{id, cmp.Or(response.Error, response.Output), response.Error != ""})
			}
		}
	}
	return r
}

func (g *geminiRequest) answer(w http.ResponseWriter, _ string, reply Step) {
	content := geminiContent{Role: "model"}
	if reply.Text != "" {
		content.Parts = append(content.Parts, geminiPart{Text: reply.Text})
	}
	for _, call := range reply.Calls {
		content.Parts = append(content.Parts, geminiPart{Call: &geminiCall{call.ID, call.Tool, call.Arguments}})
	}
	response := geminiResponse{[]geminiCandidate{{content, "STOP"}},
		geminiUsage{inputTokens, outputTokens, inputTokens + outputTokens}}
	if g.stream {
		sendEvent(w, "", response)
	} else {
		sendJSON(w, response)
	}
}
