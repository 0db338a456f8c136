package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func TestListIsCutWithExactCountsAndProtectedPathsFirst(t *testing.T) {
	dir := t.TempDir()
	rules, err := policy.Load(dir, policy.Options{Allow: []string{"a*"}})
	require.NoError(t, err)
	tracker, err := Start(policy.NewAuthority(rules, nil).Scope(0, nil))
	require.NoError(t, err)
	defer tracker.Close()
	for form, count := range map[string]int{"a%d": 2500, "z%d": 600, ".%d.swp": 30} {
		for i := range count {
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf(form, i)), nil, 0o644))
		}
	}
	found := tracker.Compare()
	require.Len(t, found.Unguarded, maxListed)
	assert.Equal(t, audit.Unguarded{Path: "z99", Kind: audit.Created, Protected: true}, found.Unguarded[599])
	assert.Equal(t, audit.Unlisted{Allowed: 2100, Routine: 30}, found.Unlisted)
}

func TestStartWaitsOutTheTickOfARecentChange(t *testing.T) {
	now := time.Unix(1000, 500_000_000)
	for ctime, wait := range map[time.Time]bool{
		now.Add(-9 * time.Millisecond): true, now.Add(-100 * time.Millisecond): false,
		time.Unix(1000, 0): true, time.Unix(999, 0): false, now.Add(time.Hour): false,
	} {
		assert.Equal(t, wait, settledAt(ctime.UnixNano(), now).After(now), ctime)
	}
}
