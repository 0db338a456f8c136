package size

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseAndFormat(t *testing.T) {
	for text, want := range map[string]string{
		"1GiB": "1GiB", "1g": "1GiB", "1.5G": "1536MiB", "500MB": "500MB", "64 kib": "64KiB", "4097": "4097B", "8192B": "8KiB",
	} {
		bytes, ok := Parse(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, Format(bytes))
	}
	for _, text := range []string{"", "GiB", "-1GiB", "1e9", "1 GiBs", "1iB", "NaN", "9999999999TiB"} {
		_, ok := Parse(text)
		assert.False(t, ok, text)
	}
}
