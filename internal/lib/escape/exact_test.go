package escape

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONForm(t *testing.T) {
	for text, want := range map[String]string{
		"plain/é.go":  `"plain/é.go"`,
		"a\xffb":      `"a\udcffb"`,
		"a\n\"\\\x1b": `"a\u000a\"\\\u001b"`,
		`\udcff`:      `"\\udcff"`,
	} {
		got, err := json.Marshal(text)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestSurrogatePairIsNotAStrayByte(t *testing.T) {
	var got String
	require.NoError(t, json.Unmarshal([]byte(`"\ud83d\udc80\udc80"`), &got))
	assert.Equal(t, String("💀\x80"), got)
}

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"", "a\xff\xfe", `\udc80`, "\\\x80", "\xed\xb2\x80", "💀\ufffd", "\u2028<\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data, err := json.Marshal(String(text))
		require.NoError(t, err)
		var got String
		require.NoError(t, json.Unmarshal(data, &got))
		require.Equal(t, text, string(got))
	})
}

func TestTerminalForms(t *testing.T) {
	assert.Equal(t, `é a\n\x1b[2J\xff\u202e`, Inert("é a\n\x1b[2J\xff\u202e"))
	assert.Equal(t, "ab…", Clip("abcd", 3))
	assert.Equal(t, "abc", Clip("abc", 3))
	assert.Equal(t, `sh -c 'a b' "it's" ''`, Command([]string{"sh", "-c", "a b", "it's", ""}))
	assert.Equal(t, "npm ci", Command([]string{"npm ci", "", ""}))
	assert.Equal(t, "echo ''", Command([]string{"echo", ""}))
}
