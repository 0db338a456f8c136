package gemini

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
)

// A row is the header, a message, or a change to the header.
type row struct {
	SessionID   string    `json:"sessionId"`
	ProjectHash string    `json:"projectHash"`
	StartTime   time.Time `json:"startTime"`
	Kind        string    `json:"kind"`
	Directories []string  `json:"directories"`

	Type      string     `json:"type"`
	ID        string     `json:"id"`
	Timestamp time.Time  `json:"timestamp"`
	Content   content    `json:"content"`
	ToolCalls []toolCall `json:"toolCalls"`

	Set struct {
		// SessionID is set again by each launch that resumes the conversation.
		SessionID string `json:"sessionId"`
	} `json:"$set"`

	number int
}

type toolCall struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	Status      string `json:"status"`
	// Timestamp is the start until the call has ended, and then the end.
	Timestamp time.Time `json:"timestamp"`
	Args      struct {
		File    text `json:"file_path"`
		Command text `json:"command"`
		Dir     text `json:"dir_path"`
	} `json:"args"`
	Result []struct {
		FunctionResponse struct {
			Response response `json:"response"`
		} `json:"functionResponse"`
	} `json:"result"`
	Display display `json:"resultDisplay"`
}

// A response is what the model was told of a call.
type response struct {
	Output text `json:"output"`
	Error  text `json:"error"`
}

// A text is "" for a value that is not a string: an MCP tool may give any name any type.
type text string

func (t *text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return client.DecodeIf(decoder, '"', (*string)(t))
}

// A display is what the user was shown of a call: a text, or the change to a file.
type display struct{ text, file text }

func (d *display) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return d.text.UnmarshalJSONFrom(decoder)
	}
	var change struct {
		File text `json:"filePath"`
	}
	err := json.UnmarshalDecode(decoder, &change)
	d.file = change.File
	return err
}

// content is a message's text. The model's own is a plain string, and all else comes in parts.
type content struct {
	text    text
	inParts bool
}

func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	c.inParts = decoder.PeekKind() == '['
	if !c.inParts {
		return c.text.UnmarshalJSONFrom(decoder)
	}
	var parts []struct {
		Text text `json:"text"`
	}
	err := json.UnmarshalDecode(decoder, &parts)
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(string(part.Text))
	}
	c.text = text(all.String())
	return err
}
