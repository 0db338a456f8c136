package escape

import "unicode/utf8"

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

// IsPlain reports whether text is printable ASCII that needs no escapes.
func IsPlain(text string) bool { return plainLen(text) == len(text) }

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

// Cut takes what Append wrote off the front of data. It may turn down other JSON strings.
func Cut(data []byte) (text String, rest []byte, ok bool) {
	if plain, rest, ok := CutPlain(data); ok || len(data) == 0 || data[0] != '"' {
		return String(plain), rest, ok
	}
	out := make([]byte, 0, 256)
	for rest = data[1:]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == '"':
			return String(out), rest[size:], true
		case r < ' ' || r == utf8.RuneError && size == 1:
			return "", nil, false
		case r != '\\':
			size += plainLen(rest[size:])
			out = append(out, rest[:size]...)
		default:
			out, size = appendUnescaped(out, rest)
			if size == 0 {
				return "", nil, false
			}
		}
		rest = rest[size:]
	}
	return "", nil, false
}

// appendUnescaped reads the escape that starts data. size is 0 if Append writes none like it.
func appendUnescaped(out, data []byte) (_ []byte, size int) {
	switch r := escapeAt(data, 0); {
	case len(data) > 1 && (data[1] == '"' || data[1] == '\\'):
		return append(out, data[1]), 2
	case isStray(r):
		return append(out, byte(r-strayBase)), escapeLen
	case utf8.ValidRune(r):
		return utf8.AppendRune(out, r), escapeLen
	}
	return out, 0
}
