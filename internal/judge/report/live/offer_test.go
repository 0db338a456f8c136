package live

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/term"
)

// logWithHome returns the log of a run that may write src, but not src/gen.
func logWithHome(t *testing.T) *audit.Writer {
	t.Helper()
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), audit.Header{
		Dir: "/p", Home: "/h", Roots: []audit.Root{{Path: "/p", Scanned: true}, {Path: "/h"}},
		Rules: []audit.Rule{{Kind: audit.RuleAllow, Pattern: "src"}, {Kind: audit.RuleDeny, Pattern: "src/gen"}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func TestALiveRunGetsEachOfferOnce(t *testing.T) {
	d := NewDescriber(logWithHome(t).Folder(), "roguard allow", term.Painter{})
	for _, c := range []struct{ name, to, want string }{
		{name: "docs/a", want: "docs/a"},
		{name: "docs/a"},
		{name: "docs/b", want: "docs"},
		{name: "docs/more/c"},
		{name: "a", want: "a"},
		{name: "-b c", want: "'./-b c'"}, // The whole folder is never offered.
		{name: "x/old", to: "y/new", want: "x/old y/new"},
		{name: "moved", to: "src/moved", want: "moved"},
		{name: "stays", to: "src/gen/stays"},
		{name: ".git/index.lock", want: ".git"},
		{name: "line\nbreak"},
		{name: "/h/notes/a", want: "~/notes"},
		{name: "/h/notes/b"},
		{name: "/h/.tool/settings"},
	} {
		e := change(audit.Deny, audit.OpCreate, c.name)
		if c.to != "" {
			e.Op, e.To = audit.OpRename, c.to
		}
		_, offer, _ := strings.Cut(d.Line(Entry{Event: e}), "to allow: roguard allow ")
		assert.Equal(t, c.want, offer, c.name)
	}
	denied := change(audit.Deny, audit.OpCreate, "src/gen/a")
	denied.Rule = audit.Rule{Kind: audit.RuleDeny, Pattern: "src/gen"}
	assert.Contains(t, d.Line(Entry{Event: denied}), "  in a new run: --deny '!src/gen/a'")
}

func TestFollowShowsRulesInTheirPlaceAndNoNoise(t *testing.T) {
	log := logWithHome(t)
	record := func(events ...audit.Event) {
		for _, e := range events {
			require.NoError(t, log.Record(&e))
		}
	}
	read := func(decision audit.Decision, name string) audit.Event {
		return audit.Event{Op: audit.OpRead, Path: name, Decision: decision}
	}
	kept := audit.Event{Op: audit.OpMkdir, Path: "/h/.client", Decision: audit.Allow, Rule: audit.Rule{Kind: audit.RuleState}}
	record(read(audit.Allow, "/h/.gitconfig"), kept, read(audit.Deny, "/h/key"))
	for _, pattern := range []string{"first", "last"} {
		record(read(audit.Allow, "before-"+pattern))
		_, err := log.AddRule(audit.Rule{Kind: audit.RuleAllow, Pattern: pattern})
		require.NoError(t, err)
	}
	_, err := log.Seal(nil)
	require.NoError(t, err)
	var shown []string
	_, err = Follow(t.Context(), log.Folder(), func(e Entry) error {
		if e.Added != nil {
			e.Path = e.Added.String()
		}
		shown = append(shown, e.Path)
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"/h/key", "before-first", "allow first", "before-last", "allow last"}, shown)
}
