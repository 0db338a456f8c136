package report

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func TestHTMLKeepsTextAsText(t *testing.T) {
	harmless := readHTML(t, render(t, "html", findingsWith("word")))
	for _, text := range hostileTexts {
		f := findingsWith(text)
		got, want := readHTML(t, render(t, "html", f)), inFull(f)
		require.Equal(t, harmless.shape, got.shape, "%q", text)
		lines := phrasesOf(slices.Concat(want.Alarms, want.Rest, []section{{Rows: want.Lead}, want.Findings, want.Risks})...)
		for _, line := range append(lines, want.Headline, want.About[0]) {
			require.Contains(t, got.text, visible(line), "%q", text)
		}
	}
}

type onePath string

func (p onePath) Covers(path string) bool { return path == string(p) }
func (onePath) Reaches(string) bool       { return true }
func (onePath) Holds(string) bool         { return true }

func TestHTMLShowsNoDiffThatCouldHoldASecret(t *testing.T) {
	hiding := func(file string, evidence ...crosscheck.Step) func(*crosscheck.Findings) {
		return func(f *crosscheck.Findings) {
			f.Controls = []crosscheck.Control{{Control: client.Control{Reads: onePath(file)}, Evidence: evidence}}
		}
	}
	guarding := func(observe bool) func(*crosscheck.Findings) {
		return func(f *crosscheck.Findings) {
			f.Run.Observe, f.Run.Rules = observe, []audit.Rule{{Kind: "deny-read", Pattern: ".env"}}
		}
	}
	read := func(outcome crosscheck.Outcome) crosscheck.Step {
		return crosscheck.Step{Outcome: outcome, Event: &audit.Event{Op: audit.OpRead}}
	}
	for name, c := range map[string]struct {
		arrange func(*crosscheck.Findings)
		shown   bool
	}{
		"the guard enforces a rule on another file": {guarding(false), true},
		"the guard only observes it":                {guarding(true), false},
		"the client hides the file":                 {hiding("/p/new"), false},
		"the client hides its old name":             {hiding("/p/old"), false},
		"another hidden file was not read":          {hiding("/p/.env", read(crosscheck.GuardRefused)), true},
		"another hidden file was read":              {hiding("/p/.env", read(crosscheck.Landed)), false},
	} {
		t.Run(name, func(t *testing.T) {
			f := busyRun(0)
			f.Trace.Diffs = []crosscheck.Diff{{Path: "new", From: "old", Hunks: "@@ -1 +1 @@\n+marmalade\n"}}
			c.arrange(f)
			if page := render(t, "html", f); c.shown {
				assert.Contains(t, page, "marmalade")
			} else {
				assert.NotContains(t, page, "marmalade")
				assert.Regexp(t, "no content is shown|content is not shown", page)
			}
		})
	}
}

func TestHTMLMasksWhatLooksLikeACredential(t *testing.T) {
	f := busyRun(1)
	f.Trace.Episodes[0].Call.Command = "deploy --token marmalade"
	f.Trace.Diffs = []crosscheck.Diff{
		{
			Path:  "a",
			Hunks: "@@ -1,3 +1 @@\n------BEGIN PRIVATE KEY-----\n-marma\n-marmalade\n------END PRIVATE KEY-----\n+\tAPI_KEY=marmalade\n",
		},
	}
	text := readHTML(t, render(t, "html", f)).text
	assert.NotContains(t, text, "marma")
	assert.Contains(t, text, "deploy --token ***")
	assert.Contains(t, text, "+    API_KEY=***\n")
}

func TestTimelineSaysHowEachCallEnded(t *testing.T) {
	for want, call := range map[string]client.Call{
		"the hook stopped it":   {Refusal: &client.Refusal{By: client.Hook}, Failed: true},
		"the client stopped it": {Refusal: &client.Refusal{}},
		"exit 2":                {Exit: &client.Exit{Status: 2}, Failed: true},
		"it failed":             {Failed: true},
		"it has not returned":   {},
		"":                      {End: start},
	} {
		assert.Equal(t, want, callResult(&call).String())
	}
}
