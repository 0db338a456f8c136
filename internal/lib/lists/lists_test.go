package lists

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAbbreviate(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b": "a, b", "a b c d": "a, b and 2 more"} {
		assert.Equal(t, want, Abbreviate(strings.Fields(items), 2))
	}
}

func TestWithoutLeavesItsArgumentAlone(t *testing.T) {
	items := []int{1, 2, 3}
	assert.Equal(t, []int{2, 3}, Without(items, func(n int) bool { return n == 1 }))
	assert.Equal(t, []int{1, 2, 3}, items)
}
