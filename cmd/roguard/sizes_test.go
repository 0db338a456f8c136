package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]byteCount{
		"1GiB": 1 << 30, "1g": 1 << 30, "1.5G": 1536 << 20, "500MB": 500e6, "64 kib": 64 << 10, "4097": 4097, "8192B": 8 << 10,
	} {
		var got byteCount
		require.NoError(t, got.Set(text))
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "GiB", "-1GiB", "1e9", "1 GiBs", "1iB", "NaN", "9999999999TiB", "100"} {
		assert.Error(t, new(byteCount).Set(text), text)
	}
}
