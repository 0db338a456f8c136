package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachItemIsRankedOnce(t *testing.T) {
	calls := 0
	byLength := ranked([]string{"ccc", "b", "bb", "a", "aa"}, func(item string) int {
		calls++
		return len(item)
	})
	assert.Equal(t, []string{"b", "a", "bb", "aa", "ccc"}, byLength)
	assert.Equal(t, 5, calls)
}
