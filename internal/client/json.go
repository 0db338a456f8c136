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

// Encode is for values that always encode.
func Encode[T any](value T) jsontext.Value {
	data, _ := json.Marshal(value, lenient)
	return data
}
