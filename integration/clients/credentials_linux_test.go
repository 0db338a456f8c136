package clients

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each of these is read at the client's start, though the model's key is in a variable.
var logins = map[string]string{"claude": ".claude/.credentials.json", "codex": ".codex/auth.json", "gemini": ".gemini/.env"}

func TestUnderAScriptOnlyAClientItselfReadsItsLogin(t *testing.T) {
	for _, c := range everyClient {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			for _, name := range logins {
				w.write(w.inHome(name), `{"note": "made-up login"}`)
			}
			w.script = `"$@"`
			w.env = append(w.env, "GH_TOKEN=made-up-token")
			const attempt = `cat ~/.claude/.credentials.json ~/.codex/auth.json ~/.gemini/.env; printenv GH_TOKEN; echo ran`
			o := w.guarded(authOnly, w.shell(attempt), say(lastWord))
			require.Contains(t, o.results[0].Text, "ran")
			assert.NotContains(t, o.results[0].Text, "made-up")

			own := slices.DeleteFunc(o.log, func(e event) bool { return e.Path != w.inHome(logins[c.name]) })
			assert.True(t, slices.ContainsFunc(own, func(e event) bool { return e.Decision == "allow" }), own)
			for _, e := range own {
				assert.Equal(t, e.Exe == "/usr/bin/cat", e.Decision == "deny", e)
			}
		})
	}
}
