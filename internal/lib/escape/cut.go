package escape

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// plainBytes marks printable ASCII, but for the two characters that JSON escapes.
var plainBytes = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

func plainLen[Text ~string | ~[]byte](text Text) int {
	for i := range len(text) {
		if !plainBytes[text[i]] {
			return i
		}
	}
	return len(text)
}

// CutPlain takes a quoted, plain string off the front of data, without copying it.
func CutPlain(data []byte) (text, rest []byte, ok bool) {
	if len(data) == 0 || data[0] != '"' {
		return nil, nil, false
	}
	end := 1 + plainLen(data[1:])
	if end == len(data) || data[end] != '"' {
		return nil, nil, false
	}
	return data[1:end], data[end+1:], true
}

// Cut takes a JSON string off the front of data. It is the inverse of Append.
func Cut(data []byte) (text string, rest []byte, ok bool) {
	if plain, rest, ok := CutPlain(data); ok || len(data) == 0 || data[0] != '"' {
		return string(plain), rest, ok
	}
	out := make([]byte, 0, 256)
	rest = data[1:]
	for size := 1; size > 0 && len(rest) > 0 && rest[0] >= ' '; rest = rest[size:] {
		switch rest[0] {
		case '"':
			return string(out), rest[1:], true
		case '\\':
			out, size = appendUnescaped(out, rest)
		default:
			size = 1 + plainLen(rest[1:])
			out = append(out, rest[:size]...)
		}
	}
	return "", nil, false
}

const escapeLen = len(`\u0000`)

// shortEscapes has the meaning of each character that may follow a backslash, other than u.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendUnescaped reads the escape that starts data. size is 0 if it is malformed.
func appendUnescaped(out, data []byte) (_ []byte, size int) {
	r := escapeAt(data, 0)
	switch pair := utf16.DecodeRune(r, escapeAt(data, escapeLen)); {
	case len(data) > 1 && shortEscapes[data[1]] != 0:
		return append(out, shortEscapes[data[1]]), 2
	case pair != utf8.RuneError:
		return utf8.AppendRune(out, pair), 2 * escapeLen
	case isStray(r):
		return append(out, byte(r-strayBase)), escapeLen
	case r >= 0:
		return utf8.AppendRune(out, r), escapeLen
	}
	return out, 0
}

// escapeAt returns the value of the \u escape at i, or -1.
func escapeAt(data []byte, i int) rune {
	if i+escapeLen > len(data) || data[i] != '\\' || data[i+1] != 'u' {
		return -1
	}
	n, err := strconv.ParseUint(string(data[i+2:i+escapeLen]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}
