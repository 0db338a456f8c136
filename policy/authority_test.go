package policy

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/paths"
)

func newAuthority(t *testing.T, dir string, options Options) (*Authority, *audit.Writer) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	p, err := Load(dir, options)
	require.NoError(t, err)
	log, err := audit.Create("", audit.Header{Dir: p.Dir(), Roots: p.Roots(), Rules: p.Rules()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return NewAuthority(p, log), log
}

func TestAddedRuleHoldsFromItsLineInTheLog(t *testing.T) {
	authority, log := newAuthority(t, t.TempDir(), Options{Allow: []string{"src"}})
	scope, first := authority.Scope(0, nil), authority.Now()
	rules := []Rule{{Kind: Allow, Pattern: "docs", Origin: "test"}, {Kind: Deny, Pattern: "src/gen", Origin: "test"}}
	for _, rule := range rules {
		require.NoError(t, authority.Add(rule))
	}
	run, err := audit.Read(log.Folder(), nil)
	require.NoError(t, err)
	require.Len(t, run.AddedRules, 2)

	for i, name := range []string{"docs/a", "src/gen/a"} {
		added, isAllowed := run.AddedRules[i], i == 0
		before := added.Time.Add(-time.Nanosecond)
		assert.Equal(t, rules[i], added.Rule)
		assert.Equal(t, Decision{Allowed: isAllowed, Rule: rules[i]}, scope.Now().Decide(Write, name))
		assert.Equal(t, isAllowed, authority.Scope(0, nil).Now().Decide(Write, name).Allowed, "a scope that is made later")
		assert.Equal(t, isAllowed, authority.At(added.Time).Decide(Write, name).Allowed)
		assert.Equal(t, !isAllowed, authority.At(before).Decide(Write, name).Allowed)
		assert.Equal(t, !isAllowed, scope.Allowed(Write, name, before))
		assert.Equal(t, !isAllowed, first.Decide(Write, name).Allowed, "a policy never changes")
		assert.False(t, scope.Allowed(Write, name, time.Time{}), "at an unknown time")
	}
	assert.True(t, scope.Allowed(Write, "src/a", time.Time{}))
}

func TestAddedRuleLiftsNoProtectedName(t *testing.T) {
	authority, _ := newAuthority(t, t.TempDir(), Options{})
	require.ErrorContains(t, authority.Add(Rule{Kind: Allow, Pattern: ".git/hooks"}), "protected name")
	require.NoError(t, authority.Add(Rule{Kind: Allow, Pattern: ".git/*/pre-commit"}))
	assert.Equal(t, Protected, authority.Now().Decide(Write, ".git/hooks/pre-commit").Rule.Kind)
}

func TestRuleThatCannotBeAddedChangesNothing(t *testing.T) {
	authority, log := newAuthority(t, t.TempDir(), Options{})
	first := authority.Now()
	require.ErrorContains(t, authority.Add(Rule{Kind: DenyRead, Pattern: ".env"}), "start a new run")
	require.ErrorContains(t, authority.Add(Rule{Kind: Allow, Pattern: "../elsewhere"}), "it leaves")
	require.NoError(t, log.Close())
	require.Error(t, authority.Add(Rule{Kind: Allow, Pattern: "docs"}), "what cannot be recorded is refused")
	assert.Same(t, first, authority.Now())
}

// twoRoots returns the folders app and lib, side by side.
func twoRoots(t *testing.T) (app, lib string) {
	t.Helper()
	base, err := paths.Resolve(t.TempDir())
	require.NoError(t, err)
	app, lib = filepath.Join(base, "app"), filepath.Join(base, "lib")
	require.NoError(t, os.Mkdir(app, 0o755))
	require.NoError(t, os.Mkdir(lib, 0o755))
	return app, lib
}

func TestEachRuleGoesToTheRootThatItNames(t *testing.T) {
	app, lib := twoRoots(t)
	authority, _ := newAuthority(t, app, Options{
		Roots: []Root{{Path: lib, Scanned: true}}, Allow: []string{"docs", "../lib/src"}, Deny: []string{lib + "/src/gen"}, DenyRead: []string{".env"},
	})
	assert.Equal(t, []Root{{Path: app, Scanned: true}, {Path: lib, Scanned: true}}, authority.Now().Roots())
	assert.Len(t, authority.Now().Rules(), 4)
	inApp, inLib := authority.Scope(0, nil), authority.Scope(1, nil)
	require.NoError(t, authority.Add(Rule{Kind: Allow, Pattern: "../lib/added"}))
	for name, want := range map[string][2]bool{
		"docs/a": {true, false}, "src/a": {false, true}, "src/gen/a": {}, "added": {false, true}, "src/.envrc": {},
	} {
		assert.Equal(t, want, [2]bool{inApp.Now().Decide(Write, name).Allowed, inLib.Now().Decide(Write, name).Allowed}, name)
	}
	assert.False(t, inApp.Now().Decide(Read, "a/.env").Allowed)
	assert.False(t, inLib.Now().Decide(Read, "a/.env").Allowed)
}

func TestProjectsFileRestrictsInAFurtherRootButNeverGrants(t *testing.T) {
	app, lib := twoRoots(t)
	options := Options{Roots: []Root{{Path: lib}}, Allow: []string{lib}}
	for rules, problem := range map[string]string{
		`allow = ["../lib/src"]`: "it leaves", `deny = ["!../lib/src"]`: "it leaves", `deny = ["../lib/src"]`: "",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(app, config.FileName), []byte(rules), 0o644))
		p, err := Load(app, options)
		if problem != "" {
			require.ErrorContains(t, err, problem, rules)
			continue
		}
		require.NoError(t, err)
		assert.False(t, NewAuthority(p, nil).Scope(1, nil).Now().Decide(Write, "src/a").Allowed)
	}
}

func TestRootIsGuardedOnce(t *testing.T) {
	app, lib := twoRoots(t)
	for _, roots := range [][]Root{{{Path: app}}, {{Path: lib}, {Path: lib + "/"}}} {
		_, err := Load(app, Options{Roots: roots})
		assert.ErrorContains(t, err, "guarded already")
	}
}
