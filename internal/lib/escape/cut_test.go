package escape

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

func FuzzCut(f *testing.F) {
	mutate.Seed(f, 1000, `"plain",1`, `"é\"\\\u000a\u009f\udcff"]`, `"\ud83d\udc80\n\/\u+123\uDC80"`,
		"\"\x7f\ufffd\\\"\xff\"")
	f.Fuzz(func(t *testing.T, data []byte) {
		text, rest, ok := Cut(append(String(data).Append(nil), ','))
		require.True(t, ok)
		require.Equal(t, string(data), text)
		require.Equal(t, ",", string(rest))

		// The standard decoder agrees, except that it replaces each byte that is not UTF-8.
		var want string
		if text, rest, ok = Cut(data); ok {
			require.NoError(t, json.Unmarshal(data[:len(data)-len(rest)], &want))
			require.Equal(t, asciiOf(want), asciiOf(text))
			require.True(t, text == want || strings.ContainsRune(want, utf8.RuneError), "%q", data)
		} else if bytes.HasPrefix(data, []byte(`"`)) {
			require.Error(t, json.NewDecoder(bytes.NewReader(data)).Decode(&want))
		}
	})
}

func asciiOf(text string) []rune {
	return slices.DeleteFunc([]rune(text), func(r rune) bool { return r >= utf8.RuneSelf })
}
