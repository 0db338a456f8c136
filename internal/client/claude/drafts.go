package claude

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
)

// IsDraft implements client.Drafts. When a reply breaks off and is asked for again, the client cuts the rows that it
// has so far out of the file. They have no reason to stop yet. A call is no draft, since it may have run.
func (transcripts) IsDraft(line []byte) bool {
	type block struct {
		Type string `json:"type"`
	}
	var row struct {
		Type    string `json:"type"`
		Message struct {
			ID         string  `json:"id"`
			StopReason string  `json:"stop_reason"`
			Content    []block `json:"content"`
		} `json:"message"`
	}
	m := &row.Message
	return client.Decode(line, &row) == nil && row.Type == "assistant" && m.ID != "" && m.StopReason == "" &&
		!slices.Contains(m.Content, block{"tool_use"})
}
