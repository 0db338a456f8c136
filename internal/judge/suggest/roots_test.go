package suggest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func TestNothingIsSuggestedForAFurtherRoot(t *testing.T) {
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
	for _, note := range []string{"allow " + beside + "/tmp", further + "/d/a: it lies", further + "/c: it lies"} {
		assert.Contains(t, text, "\n#   "+note)
	}

	adviser, err := NewAdviser(t.TempDir(), headerOf(p))
	require.NoError(t, err)
	assert.Empty(t, adviser.Flags(&refused))
	assert.Equal(t, "--allow b", adviser.Flags(&own))
}
