package gemini

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Version 0.61 writes no row for a call until it has ended, and may write that row again.
func TestReusedIDInAChatOfEndedCallsAlone(t *testing.T) {
	first := runs(1, "date").prints("", "")
	second := strings.Replace(runs(5, "ls").prints("", ""), `"id":"5"`, `"id":"1"`, 1)
	calls := read(t, first, first, second, second).Calls

	require.Len(t, calls, 2)
	assert.Equal(t, []string{"date", "ls"}, []string{calls[0].Command, calls[1].Command})
}
