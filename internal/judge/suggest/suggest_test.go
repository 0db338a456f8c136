package suggest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// project returns a folder that holds the space-separated, empty files.
func project(t *testing.T, names string) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	dir, err := paths.Resolve(t.TempDir())
	require.NoError(t, err)
	for name := range strings.FieldsSeq(names) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	return dir
}

func mustLoad(t *testing.T, dir string, rules policy.Options) *policy.Policy {
	t.Helper()
	p, err := load(dir, rules)
	require.NoError(t, err)
	return p
}

// loadText returns the policy of a roguard.toml with that text.
func loadText(t *testing.T, dir, text string) *policy.Policy {
	t.Helper()
	name := filepath.Join(t.TempDir(), "roguard.toml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	p, err := policy.Load(dir, policy.Options{File: name})
	require.NoError(t, err, text)
	return p
}

func headerOf(p *policy.Policy) audit.Header {
	return audit.Header{Dir: p.Dir(), Mountpoint: p.Dir(), Roots: p.Roots(), Rules: p.Rules()}
}

// request returns the event that the gate would record under p.
func request(p *policy.Policy, op audit.Op, name string) audit.Event {
	e := audit.Event{Op: op, Path: name, Change: !op.Reads(), Decision: audit.Allow}
	own, _ := needsOf(&e)
	decision := p.Decide(own.access, name)
	e.Rule = decision.Rule
	if !decision.Allowed {
		e.Decision = audit.Deny
	}
	return e
}

// refusedSave is the making of a temporary that is refused because its target is not writable.
func refusedSave(temporary, target string) audit.Event {
	return audit.Event{
		Op: audit.OpCreate, Path: temporary, Change: true, Decision: audit.Deny,
		Purpose: audit.Temporary, Target: target, Refused: target,
	}
}
