package reftable

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Git 2.56 wrote testdata/small.ref, after two commits and an annotated tag. testdata/small.txt is what it then said.
func small(tb testing.TB) []byte {
	tb.Helper()
	table, err := os.ReadFile("testdata/small.ref")
	require.NoError(tb, err)
	return table
}

func TestTableReadsAsGitReadsItAndTakesAnotherOnTop(t *testing.T) {
	said, err := os.ReadFile("testdata/small.txt")
	require.NoError(t, err)
	ids := strings.Fields(string(said))
	first, second, tag := ids[0], ids[1], ids[2]
	var stack Stack
	require.NoError(t, stack.Add(small(t)))
	want := map[string]string{"HEAD": "ref: refs/heads/main", "refs/heads/main": second, "refs/tags/v1": tag}
	assert.Equal(t, want, stack.Refs)
	assert.Regexp(t, "^0{40} "+first+" .*\tcommit \\(initial\\): one\n"+first+" "+second+" n <n@example.invalid> \\d+ \\+0000\tcommit: two\n$",
		stack.Logs()["refs/heads/main"])

	long := "refs/roguard/" + strings.Repeat("a", 5000)
	_, table, err := stack.Next(map[string]string{long: first, "refs/heads/main": first})
	require.NoError(t, err)
	require.NoError(t, stack.Add(table))
	want[long], want["refs/heads/main"] = first, first
	assert.Equal(t, want, stack.Refs)
}

func FuzzDamagedTable(f *testing.F) {
	table := small(f)
	for at := range table {
		f.Add(uint(at), byte(0xff))
	}
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		damaged := append([]byte{}, table...)
		at %= uint(len(table))
		damaged[at] ^= flip
		assert.NotPanics(t, func() { _ = new(Stack).Add(damaged) })
		assert.Error(t, new(Stack).Add(table[:at]))
	})
}
