// Package escape carries text that came from the outside world, such as file
// names and arguments: byte for byte through JSON, and inert on a terminal.
package escape

import (
	"encoding/hex"
	"fmt"
	"unicode/utf8"
)

// String is a string whose JSON form keeps bytes that are not UTF-8. Each is
// written as a lone surrogate, \udc80 to \udcff, as Python's os.fsdecode does.
type String string

// A stray is a byte that is not UTF-8. It is written as the surrogate strayBase plus its value.
const strayBase = 0xdc00

func isStray(r rune) bool { return r >= strayBase+0x80 && r <= strayBase+0xff }

// MarshalJSON implements json.Marshaler.
func (s String) MarshalJSON() ([]byte, error) { return s.Append(make([]byte, 0, len(s)+2)), nil }

// Append appends the JSON form of s to out.
func (s String) Append(out []byte) []byte {
	plain := plainLen(s)
	out = append(append(out, '"'), s[:plain]...)
	for i := plain; i < len(s); {
		r, size := utf8.DecodeRuneInString(string(s[i:]))
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', s[i])
		case r == utf8.RuneError && size == 1:
			out = appendEscape(out, strayBase+rune(s[i]))
		case r < ' ' || r >= 0x7f && r < 0xa0:
			out = appendEscape(out, r)
		default:
			out = append(out, s[i:i+size]...)
		}
		i += size
	}
	return append(out, '"')
}

func appendEscape(out []byte, r rune) []byte {
	return hex.AppendEncode(append(out, `\u`...), []byte{byte(r >> 8), byte(r)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *String) UnmarshalJSON(data []byte) error {
	text, _, ok := Cut(data)
	if !ok {
		return fmt.Errorf("%s is not a string", data)
	}
	*s = String(text)
	return nil
}

// Convert changes the element type of a list of strings. It keeps nil as nil.
func Convert[To, From ~string](list []From) []To {
	if list == nil {
		return nil
	}
	out := make([]To, len(list))
	for i, s := range list {
		out[i] = To(s)
	}
	return out
}
