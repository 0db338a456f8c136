package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommands(t *testing.T) {
	assert.Equal(t, []Command{
		{Argv: []string{"/p/hook", "it's", "a b", "*.go"}},
		{Argv: []string{"echo", Unknown, Unknown}, Writes: []string{"out"}},
		{Argv: []string{"date"}},
	}, Commands(`"$DIR"/hook 'it'"'"'s' a\ b *.go <in && echo $OTHER "$(date)" >>out`, "DIR=/p"))
	assert.Empty(t, Commands("echo 'unclosed"))
}

func TestScript(t *testing.T) {
	script, ok := Script([]string{"/bin/bash", "-c", "-l", "ls"})
	assert.True(t, ok)
	assert.Equal(t, "ls", script)
	for _, argv := range [][]string{{"python3", "-c", "ls"}, {"sh", "file", "-c"}, {"bash", "--norc", "file"}, nil} {
		_, ok := Script(argv)
		assert.False(t, ok, "%q", argv)
	}
}

func TestDeepNestingDoesNotOverflowTheStack(t *testing.T) {
	assert.Empty(t, Commands(strings.Repeat("$(", 1<<20)))
}
