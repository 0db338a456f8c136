package suggest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// suggestedAfter plays a run under p, and returns the file for it. Each of
// the comma-separated steps is a name that is written, or a rule that is added.
func suggestedAfter(t *testing.T, p *policy.Policy, steps string) string {
	t.Helper()
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), headerOf(p))
	require.NoError(t, err)
	authority := policy.NewAuthority(p, log)
	for step := range strings.SplitSeq(steps, ", ") {
		if kind, pattern, isRule := strings.Cut(step, " "); isRule {
			require.NoError(t, authority.Add(policy.Rule{Kind: policy.Kind(kind), Pattern: pattern}))
			continue
		}
		e := request(authority.Now(), audit.OpWrite, step)
		require.NoError(t, log.Record(&e))
		if e.Changed() {
			require.NoError(t, log.Result(e.Seq, nil))
		}
	}
	_, err = log.Seal(nil)
	require.NoError(t, err)
	text, run, err := ForRun(log.Folder())
	require.NoError(t, err)
	require.Nil(t, run.Damage)
	return text
}

func TestForRunWithAddedRules(t *testing.T) {
	for name, c := range map[string]struct{ steps, allowed, refused string }{
		"what an added allow let through": {"allow docs, docs/a.md", "docs/a.md src/a", "docs/b.md"},
		"a refusal before it":             {"docs/b.md, allow docs, docs/a.md", "docs/a.md docs/b.md", "docs/c.md"},
		"an added deny":                   {"deny src/gen, src/gen/a, src/b", "src/b", "src/gen/a src/gen/b"},
		"a write before it":               {"src/gen/a, docs/x/a, deny src/gen, deny x", "src/b", "src/gen/a docs/x/a"},
		"a wide pattern around it":        {"d/a, d/b, d/c, d/e, deny d/e", "d/a d/new", "d/e"},
		"an exception to an allow":        {"src/v/a, allow !src/v", "src/a", "src/v/a"},
		"an exception to a deny":          {"keys/a, deny !keys/a, allow keys, keys/a, keys/b", "keys/a", "keys/b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustLoad(t, project(t, ""), policy.Options{Allow: []string{"src"}, Deny: []string{"keys"}})
			text := suggestedAfter(t, p, c.steps)
			assert.Contains(t, text, "# Added during the run")
			next := loadText(t, p.Dir(), text)
			for file := range strings.FieldsSeq(c.allowed) {
				assert.True(t, next.Decide(policy.Write, file).Allowed, "%s in\n%s", file, text)
			}
			for file := range strings.FieldsSeq(c.refused) {
				assert.False(t, next.Decide(policy.Write, file).Allowed, "%s in\n%s", file, text)
			}
		})
	}
}
