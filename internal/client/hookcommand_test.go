package client

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHookIsKnownAfterItsShellHasGone(t *testing.T) {
	launch := Launch{Dir: "/p", Getenv: func(name string) string { return map[string]string{"HOME": "/h"}[name] }}
	for _, c := range []struct {
		text, argv string
		want       bool
	}{
		{"cat >> ~/a.log; exit 2", "/bin/sh|-c|cat >> ~/a.log; exit 2", true},
		{"$DIR/a.sh x", "bash|-c|/p/a.sh x", true},
		{"~/a.sh x", "/bin/bash|/h/a.sh|x", true},
		{"env A=1 python3 $DIR/a.py", "python3|/p/a.py", true},
		{"uv run .claude/a.py", "uv|run|.claude/a.py", true},
		{"npm test", "npm test||", true},
		{"bash -c 'echo a'", "bash|-c|echo a", true},
		{"python3 /h/notify.py ", `python3|/h/notify.py|{"type": "done"}`, true},
		{"~/a.sh x", "bash|-c|source snapshot && eval '~/a.sh x'", false},
		{"python3 a.py", "python3|server.py", false},
		{"$(which x)", "git|status", false},
	} {
		hook := launch.HooksOf([]string{c.text}, "DIR=/p")[0]
		assert.Equal(t, c.want, hook.IsRunBy(strings.Split(c.argv, "|")), "%s as %s", c.text, c.argv)
	}
}
