package model

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The real clients test the streamed replies. These cover what they do not reach.

func post(t *testing.T, s *Server, path, body string) *httptest.ResponseRecorder {
	t.Helper()
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body)))
	return recorder
}

const withTools = `{"tools": [{"name": "Bash"}], "messages": [{"role": "user", "content": "Go."}]}`

func TestEveryProtocolGivesTheSameRequest(t *testing.T) {
	for path, body := range map[string]string{
		"/v1/messages": `{"system": "Be brief.", "tools": [{"name": "run"}], "messages": [
			{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Yes."},
			{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "out"}]}, {"type": "text", "text": "More."}]}]}`,
		"/v1/responses": `{"instructions": "Be brief.", "tools": [{"type": "function", "name": "run"}], "input": [
			{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go."}]},
			{"type": "reasoning", "content": null}, {"type": "function_call_output", "call_id": "c", "output": "out"}]}`,
		"/v1beta/models/m:generateContent": `{"systemInstruction": {"parts": [{"text": "Be brief."}]}, "tools": [{"functionDeclarations": [{"name": "run"}]}], "contents": [
			{"role": "user", "parts": [{"text": "Go."}]}, {"role": "model", "parts": [{"text": "Yes."}]},
			{"role": "user", "parts": [{"functionResponse": {"id": "c", "name": "run", "response": {"output": "out"}}}, {"text": "More."}]}]}`,
	} {
		s := NewServer(Main(Step{Text: "Scripted."}))
		assert.Contains(t, post(t, s, path, body).Body.String(), `"text":"Scripted."`, path)
		require.NoError(t, s.Err(), path)
		r := s.Exchanges()[0].Request
		assert.Equal(t, "Be brief.", r.System, path)
		assert.Equal(t, "Go.", r.Prompt(), path)
		assert.Equal(t, []string{"run"}, r.Tools, path)
		assert.Equal(t, []Result{{ID: "c", Text: "out"}}, r.Results, path)
	}
}

func TestStepCanBeMadeFromTheRequest(t *testing.T) {
	s := NewServer(Main(Step{From: func(r Request) Step {
		return Step{Calls: []Call{{Tool: r.Tools[0], Arguments: json.RawMessage(`{"a":1}`)}}}
	}}))
	assert.Contains(t, post(t, s, "/v1/messages", withTools).Body.String(),
		`"content":[{"type":"tool_use","id":"call_001_0","name":"Bash","input":{"a":1}}],"stop_reason":"tool_use"`)
}

func TestStrayingFromTheScriptIsAnError(t *testing.T) {
	s := NewServer(Main(Step{Text: "Done."}))
	post(t, s, "/v1/messages", `{"messages": [{"role": "user", "content": "A title, please."}]}`)
	require.EqualError(t, s.Err(), `route "main" has 1 steps, but got 0 requests`)

	post(t, s, "/v1/messages", withTools)
	require.NoError(t, s.Err())

	post(t, s, "/v1/messages", withTools)
	require.EqualError(t, s.Err(), `route "main" has 1 steps, but got 2 requests`)

	assert.Equal(t, http.StatusBadRequest, post(t, s, "/v1/responses", `{"input": 1}`).Code)
	require.ErrorContains(t, s.Err(), "/v1/responses: json")
}
