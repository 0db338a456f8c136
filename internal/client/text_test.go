package client

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestText(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "a": "a", "\ufeff": "", "\ufeffcaf\xe9": "caf\xe9",
		"caf\xe9\ufeff": "caf\xe9\ufeff", "\xff\xfe{\x00}\x00": "\xff\xfe{\x00}\x00",
	} {
		assert.Equal(t, want, string(Text([]byte(content))))
	}
}

func TestEachLineCountsBlankRowsAndKeepsLongOnesWhole(t *testing.T) {
	long := strings.Repeat("x", 2*bufferBytes+1)
	rows := map[int]string{}
	source := iotest.HalfReader(strings.NewReader("\ufeffa\r\n\n" + long + "\n caf\xe9"))
	require.NoError(t, EachLine(source, func(row int, line []byte) { rows[row] = string(line) }))
	assert.Equal(t, map[int]string{1: "a", 3: long, 4: "caf\xe9"}, rows)
}
