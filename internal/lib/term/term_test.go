package term

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	master, terminal, err := pty.Open()
	require.NoError(t, err)
	defer master.Close()
	defer terminal.Close()
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer file.Close()

	for _, c := range []struct {
		to                  *os.File
		term, noColor, want string
	}{
		{terminal, "xterm", "", "\x1b[31mno\x1b[m"},
		{terminal, "xterm", "1", "no"},
		{terminal, "dumb", "", "no"},
		{file, "xterm", "", "no"},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		assert.Equal(t, c.want, For(c.to).Paint(Red, "no"), "%+v", c)
	}
}

func TestProgressShowsOnlyOnATerminalAfterASecond(t *testing.T) {
	shown := func(onTerminal bool, takes time.Duration) string {
		var out strings.Builder
		synctest.Test(t, func(*testing.T) {
			p := Begin(&out, "reading")
			if onTerminal {
				p.start(&out, "reading", 80)
			}
			p.Set(3, 7)
			time.Sleep(takes)
			p.End()
			p.End()
		})
		return out.String()
	}
	assert.Empty(t, shown(true, 900*time.Millisecond))
	assert.Empty(t, shown(false, time.Minute))
	assert.Equal(t, eraseLine+"reading… 3 of 7"+eraseLine, shown(true, 1100*time.Millisecond))
}
