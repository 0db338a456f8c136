package glob

import (
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPatternsFromBelowSayTheSame(t *testing.T) {
	names := []string{".", "a", "b", "a/a", "a/b", "b/a", "a/b/a", "a/a/b", "b/b/c"}
	for _, text := range []string{".", "a", "a/b", "*/a", "**/a", "**/a/b", "a/**/b/**/c", "**/**/b", "{a,b}/**/a/*"} {
		whole, err := Compile(text)
		require.NoError(t, err)
		for _, dir := range names {
			for _, name := range names {
				full := path.Join(dir, name)
				matches := slices.ContainsFunc(whole.Below(dir), func(p Pattern) bool { return p.Matches(name) })
				covers := slices.ContainsFunc(whole.Covering(dir), func(p Pattern) bool { return p.Covers(name) })
				require.Equal(t, whole.Matches(full), matches, "%s from %s: %s", text, dir, name)
				require.Equal(t, whole.Covers(full), covers, "%s from %s: %s", text, dir, name)
			}
		}
	}
}
