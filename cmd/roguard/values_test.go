package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 2, 8, 30, 0, 0, time.FixedZone("", -3*3600))
	for value, want := range map[string]string{
		"10m": "2026-03-02 08:20:00", "2d": "2026-02-28 08:30:00", "08:00": "2026-03-02 08:00:00",
		"22:00:05":   "2026-03-01 22:00:05",
		"2026-03-01": "2026-03-01 00:00:00", "2026-03-01 22:00": "2026-03-01 22:00:00",
		"2026-03-02T03:00:00Z": "2026-03-02 00:00:00",
	} {
		at, err := parseMoment(value, now)
		require.NoError(t, err, value)
		assert.Equal(t, want, at.In(now.Location()).Format(time.DateTime), value)
	}
	for _, value := range []string{"10", "-5m", "0s", "1.5d", "d", "25:00", "2026-03-03", "yesterday"} {
		_, err := parseMoment(value, now)
		require.Error(t, err, value)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]byteCount{
		"1GiB": 1 << 30, "1g": 1 << 30, "1.5G": 1536 << 20, "500MB": 500e6, "64 kib": 64 << 10,
		"4097": 4097, "8192B": 8 << 10,
	} {
		var got byteCount
		require.NoError(t, got.Set(text))
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "GiB", "-1GiB", "1e9", "1 GiBs", "1iB", "1,5G", "NaN", "9999999999TiB", "100"} {
		assert.Error(t, new(byteCount).Set(text), text)
	}
}
