package client

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Clients written in JavaScript cut strings in the middle of a character, and take the last of two like keys.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode reads JSON as the clients write it, in one pass.
func Decode[T any](data []byte, into *T) error { return json.Unmarshal(data, into, lenient) }

// IsJSON tells a damaged line from one that only has a shape we do not know.
func IsJSON(data []byte) bool { return jsontext.Value(data).IsValid(lenient) }

// IsDamaged is for a line that did not decode. A row of a type that is not needed may have any shape.
func IsDamaged(line []byte, isNeeded func(rowType string) bool) bool {
	var row struct {
		Type string `json:"type"`
	}
	_ = Decode(line, &row)
	return !IsJSON(line) || isNeeded(row.Type)
}

// DecodeIf skips the next value unless it is of this kind. The clients use one key for values of different shapes.
func DecodeIf[T any](in *jsontext.Decoder, kind jsontext.Kind, into *T) error {
	if in.PeekKind() != kind {
		return in.SkipValue()
	}
	return json.UnmarshalDecode(in, into)
}

// Encode is for values that always encode.
func Encode[T any](value T) jsontext.Value {
	data, _ := json.Marshal(value, lenient)
	return data
}
