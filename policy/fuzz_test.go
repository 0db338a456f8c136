package policy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

var fuzzedPaths = []string{".", "a", "a.go", "src", "src/a", "src/auth/login.py", "docs/x/y.md", ".env", "[id]", "a\n\xff"}

func FuzzPattern(f *testing.F) {
	mutate.Seed(f, 1000, "src/**/*.{go,py}", "./src/auth/", "[a-z]?.go", `\[id\]`, "**", ".env*", "!src/a", "docs/../src")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		pattern := string(data)
		alone, err := Load(dir, Options{Allow: []string{pattern}})
		if err != nil {
			require.Contains(t, err.Error(), "; ", "an error names its fix")
			return
		}
		both, err := Load(dir, Options{Allow: []string{pattern}, Deny: []string{pattern}})
		if err != nil {
			require.ErrorContains(t, err, "folders deep") // a bare deny has one part more
			return
		}
		for _, path := range fuzzedPaths {
			require.False(t, both.Decide(Write, path).Allowed, "a deny covers all that the same allow does: %q", path)
			require.True(t, both.Decide(Read, path).Allowed)
			if !strings.HasPrefix(pattern, "!") && path != "." && alone.Decide(Write, path).Allowed {
				require.True(t, alone.Decide(Folder, filepath.Dir(path)).Allowed, "the way to %q", path)
			}
		}
	})
}
