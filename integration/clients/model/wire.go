package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Clients want token counts. These are too low to make one compact its conversation.
const inputTokens, outputTokens = 100, 10

// A client that hangs up shows as a script that was not played out, so these ignore write errors.

func sendJSON[Body any](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encode(body))
}

// sendEvent sends a server-sent event, whose name may be "".
func sendEvent[Data any](w http.ResponseWriter, name string, data Data) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(data))
}

func encode[Value any](value Value) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // a script's arguments are not JSON
	}
	return data
}
