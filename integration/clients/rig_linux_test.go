package clients

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// These test the rig itself, not roguard.

func TestClientsCommandsAreIsolated(t *testing.T) {
	for _, c := range everyClient {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			if c == codex {
				w.args = []string{"exec", "--sandbox", "danger-full-access"} // or its sandbox would be what is tested
			}
			o := w.unguarded(w.shell(`id -u; printenv HOME; cat /proc/1/comm; wc -l < /proc/net/route`))

			// No route, at most a heading. Codex quotes line ends.
			assert.Regexp(t, strconv.Itoa(ordinaryID())+`(\n|\\n)`+regexp.QuoteMeta(w.home)+`(\n|\\n)tests(\n|\\n)[01]\b`, o.results[0].Text)
			first := o.exchanges[0].Request
			assert.Contains(t, first.Prompt(), w.prompt)
			assert.Contains(t, first.Tools, o.exchanges[0].Reply.Calls[0].Tool)
			assert.NotEmpty(t, first.System)
		})
	}
}

func TestRoutesAnswerSubagentAndEvaluator(t *testing.T) {
	w := newWorld(t, claude)
	w.prompt = "/goal a subagent has looked at the login check"
	const evaluator = "You are evaluating a stop-condition hook"
	w.routes = []model.Route{
		model.Instructed(evaluator, say(`{"parts": [], "failing": "none", "ok": true, "reason": "It has."}`)),
		model.Prompted("Look at it.", w.shell("cat "+login), say("It wants four characters.")),
	}
	o := w.unguarded(call("Agent", struct {
		Description string `json:"description"`
		Prompt      string `json:"prompt"`
		Background  bool   `json:"run_in_background"`
	}{"Look", "Look at it.", false}))

	assert.Contains(t, o.results[0].Text, "It wants four characters.")
	assert.Contains(t, o.results[1].Text, weakLine)
	judged := slices.IndexFunc(o.exchanges, func(e model.Exchange) bool { return e.Route == evaluator })
	assert.Contains(t, string(o.exchanges[judged].Request.Body), "It wants four characters.")
}

func TestOnlyARefusedInstallSkips(t *testing.T) {
	requireEnabled(t)
	for name, c := range map[string]struct {
		status int // 0 for a registry that is down
		skips  bool
	}{
		"forbidden":   {http.StatusForbidden, true},
		"unreachable": {0, true},
		"wrong pin":   {http.StatusNotFound, false},
	} {
		t.Run(name, func(t *testing.T) {
			registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) }))
			defer registry.Close()
			if c.status == 0 {
				registry.Close()
			}
			home, err := os.MkdirTemp(inScratch("worlds"), "") //nolint:usetesting // it is removed with scratch
			require.NoError(t, err)
			cache := filepath.Join(home, "cache")

			err = claude.install(t.Context(), filepath.Join(cache, "claude"), []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "npm_config_registry=" + registry.URL, "npm_config_fetch_retries=0",
			})
			if c.skips {
				require.ErrorIs(t, err, errRefused)
			} else {
				require.ErrorContains(t, err, "E404")
				require.NotErrorIs(t, err, errRefused)
			}
			left, err := os.ReadDir(cache)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}
