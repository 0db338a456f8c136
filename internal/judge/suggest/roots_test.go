package suggest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func TestFileGrantsNothingInAFurtherRoot(t *testing.T) {
	dir, further := project(t, ""), project(t, "")
	beside := "../" + filepath.Base(further)
	p := mustLoad(t, dir, policy.Options{
		Roots: []policy.Root{{Path: further}},
		Allow: []string{dir + "/src", further + "/cache", beside + "/tmp"},
		Deny:  []string{"keys", "!" + further + "/keys", further + "/cache/x"},
	})
	refused := audit.Event{Op: audit.OpWrite, Path: further + "/d/a", Change: true, Decision: audit.Deny}
	allowed := audit.Event{Op: audit.OpWrite, Path: further + "/cache/a", Change: true, Decision: audit.Allow}
	own := request(p, audit.OpWrite, "b")
	text := suggested(t, p, refused, allowed, refusedSave(further+"/c.tmp1", further+"/c"), own)

	var rules []string
	for _, rule := range loadText(t, dir, text).Rules() {
		rules = append(rules, rule.String())
	}
	assert.Equal(t, []string{"allow ./src", "allow b", "deny keys"}, rules)
	for _, note := range []string{"--allow " + beside + "/tmp\n", "--allow " + beside + "/d (new, for " + further + "/d/a)"} {
		assert.Contains(t, text, "\n#   "+note)
	}

	adviser, err := NewAdviser(audit.Run{Folder: t.TempDir(), Header: headerOf(p)})
	require.NoError(t, err)
	assert.Equal(t, "--allow "+beside+"/d", adviser.Flags(&refused))
	assert.Equal(t, "--allow b", adviser.Flags(&own))
}

func TestFlagForAWriteOutside(t *testing.T) {
	run := audit.Header{Dir: "/h/work/app", Home: "/h", Roots: []audit.Root{
		{Path: "/h/work/app", Scanned: true}, {Path: "/h"}, {Path: "/srv/lib", Scanned: true},
	}}
	hintFor := func(op audit.Op, name string, rule audit.RuleKind) string {
		e := audit.Event{Op: op, Path: name, Decision: audit.Deny, Rule: audit.Rule{Kind: rule}}
		return grantFor(&run, &e).flag(&run)
	}
	for name, want := range map[string]string{
		"/h/work/lib/src/a.go":    "--allow ../lib/src",
		"/h/work/beside.txt":      "--allow ../beside.txt",
		"/h/notes/todo.md":        "--allow ~/notes",
		"/h/notes/.todo.md.swp":   "--allow ~/notes",
		"/h/todo.md":              "--allow ~/todo.md",
		"/h/my notes/$(x)*/a":     `--allow ~/'my notes/$(x)\*'`,
		"/h/.gradle/caches/8/a":   "--allow-outside ~/.gradle/caches",
		"/srv/lib/docs/a.md":      "--allow /srv/lib/docs/a.md",
		"/h":                      "",
		"/etc/app/x.conf":         "",
		"/h/work":                 "",
		"/h/.vimrc":               "",
		"/h/.config/nvim/init.el": "",
		"/h/go/bin/tool":          "",
		"/h/dotfiles/vimrc":       "",
		"/h/other/.git/hooks/x":   "",
		"/h/new\nline/a":          "",
	} {
		assert.Equal(t, want, hintFor(audit.OpWrite, name, ""), name)
	}
	read := audit.Event{Op: audit.OpRead, Path: "/h/.aws/credentials", Decision: audit.Deny}
	read.Rule.Kind = audit.RuleCredential
	assert.Equal(t, "--allow-read ~/.aws/credentials", (&Adviser{run: run}).Flags(&read))
	assert.Empty(t, hintFor(audit.OpRemove, "/h/Documents/a", ""))
	for _, rule := range []audit.RuleKind{audit.RuleCredential, audit.RuleProtected, audit.RuleState, audit.RuleDeny} {
		assert.Empty(t, hintFor(audit.OpWrite, "/h/notes/todo.md", rule), rule)
	}
}

func TestOnlyTheProjectsOwnRestrictionsOutsideStayInTheFile(t *testing.T) {
	_, elsewhere := rulesOf(audit.Header{Dir: "/h/app", Home: "/h", Rules: []audit.Rule{
		{Kind: audit.RuleDenyRead, Pattern: "~/tax", Origin: "roguard.toml:2"},
		{Kind: audit.RuleDenyRead, Pattern: "~/diary", Origin: "~/.config/roguard/config.toml:1"},
		{Kind: audit.RuleAllow, Pattern: "~/notes", Origin: "command line"},
		{Kind: audit.RuleAllow, Pattern: "~/app/src", Origin: "command line"},
	}})
	p := plan{elsewhere: elsewhere, asked: &demand{outside: NewHints(audit.Header{})}}
	assert.Equal(t, entries("~/tax"), p.restrictions(policy.DenyRead, nil))
	assert.Equal(t, []string{"--deny-read '~/diary'", "--allow '~/notes'"}, p.forOutside("/h"))
}
