// Package escape carries text that came from the outside world, such as file
// names and arguments: byte for byte through JSON, and inert on a terminal.
package escape

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf16"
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
	if len(data) < 2 || data[0] != '"' {
		return fmt.Errorf("%s is not a string", data)
	}
	body := data[1 : len(data)-1]
	if bytes.IndexByte(body, '\\') < 0 {
		*s = String(body)
		return nil
	}
	var out []byte
	for len(body) > 0 {
		at, stray := nextStray(body)
		var plain string
		if err := json.Unmarshal(fmt.Appendf(nil, `"%s"`, body[:at]), &plain); err != nil {
			return err
		}
		out = append(out, plain...)
		if at == len(body) {
			break
		}
		out = append(out, stray)
		body = body[at+escapeLen:]
	}
	*s = String(out)
	return nil
}

const escapeLen = len(`\u0000`)

// nextStray finds the first escape that stands for a raw byte. Without one it
// returns len(body).
func nextStray(body []byte) (at int, stray byte) {
	for i := 0; i < len(body); i++ {
		if body[i] != '\\' {
			continue
		}
		switch r := escapeAt(body, i); {
		case isStray(r):
			return i, byte(r - strayBase)
		case utf16.DecodeRune(r, escapeAt(body, i+escapeLen)) != utf8.RuneError:
			i += 2*escapeLen - 1
		default:
			i++
		}
	}
	return len(body), 0
}

// escapeAt returns the value of the \u escape at i, or -1.
func escapeAt(body []byte, i int) rune {
	if i+escapeLen > len(body) || body[i] != '\\' || body[i+1] != 'u' {
		return -1
	}
	n, err := strconv.ParseUint(string(body[i+2:i+escapeLen]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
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
