package claude

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
)

// Rows of different types, and different tools' inputs, use one key for values of
// different shapes. These types skip a shape that is not theirs.

// A text is a JSON string.
type text string

func (t *text) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	return client.DecodeIf(in, '"', (*string)(t))
}

// A boolean is true or false.
type boolean bool

func (t *boolean) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	return client.DecodeIf(in, 't', (*bool)(t))
}

// An object has fields if it is present.
type object[Fields any] struct {
	present bool
	fields  Fields
}

func (o *object[Fields]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	o.present = in.PeekKind() == '{'
	return client.DecodeIf(in, '{', &o.fields)
}

// blocks is a list of blocks, or a string that stands for one block of text.
type blocks []block

func (b *blocks) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '"' {
		*b = blocks{{Type: "text"}}
		return json.UnmarshalDecode(in, &(*b)[0].Text)
	}
	return client.DecodeIf(in, '[', (*[]block)(b))
}

// An excerpt is what matters of a text that may be huge, such as a command's output.
type excerpt struct {
	head string
	// readOnly says that it has the error of a read-only filesystem, anywhere.
	readOnly bool
}

const headBytes = 8 << 10

func (e *excerpt) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '[' {
		var parts []object[struct {
			Text excerpt `json:"text"`
		}]
		err := json.UnmarshalDecode(in, &parts)
		if len(parts) > 0 {
			*e = parts[0].fields.Text
		}
		return err
	}
	raw, err := in.ReadValue()
	if err == nil && raw.Kind() == '"' {
		head, _ := jsontext.AppendUnquote(nil, raw[:min(len(raw), headBytes)]) // a cut string gives what it has
		e.head = string(head)
		e.readOnly = hasReadOnlyError(raw)
	}
	return err
}

// hasReadOnlyError looks for the words as programs print them, after a colon or an error's number.
func hasReadOnlyError(output []byte) bool {
	has := func(words string) bool { return bytes.Contains(output, []byte(words)) }
	const end = "-only file system" // most outputs lack it, and so are searched once
	return has(end) && (has(": Read"+end) || has(": read"+end) || has("] Read"+end))
}
