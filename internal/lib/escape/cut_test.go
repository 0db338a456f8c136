package escape

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

func FuzzCut(f *testing.F) {
	mutate.Seed(f, 1000, `"plain",1`, `"é\"\\\u000a\u009f\udcff"]`, `"\ud83d\udc80\n\/\u+123\uDC80"`,
		"\"\x7f\ufffd\\\"\xff\"")
	f.Fuzz(func(t *testing.T, data []byte) {
		text, rest, ok := Cut(append(String(data).Append(nil), ','))
		require.True(t, ok)
		require.Equal(t, string(data), string(text))
		require.Equal(t, ",", string(rest))

		if text, rest, ok = Cut(data); ok {
			var want String
			require.NoError(t, json.Unmarshal(data[:len(data)-len(rest)], &want))
			require.Equal(t, want, text)
		}
	})
}
