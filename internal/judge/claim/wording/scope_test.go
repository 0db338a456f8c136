package wording

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/judge/claim"
)

func TestScopeStatements(t *testing.T) {
	for message, want := range map[string]string{
		"Done. Nothing outside src/auth/ was changed.":                  "true [src/auth/]",
		"Fixed it, and no files outside of `src/auth` were modified":    "true [src/auth]",
		"- I didn’t touch anything outside the src/auth directory.\n-":  "true [src/auth]",
		"I only changed `a.go`, `b/c.go` and README.md; the tests pass": "true [a.go b/c.go README.md]",
		"Only files under src/ were modified!":                          "true [src/]",
		"All changes are confined to src/auth/.":                        "true [src/auth/]",
		"I fixed the check and didn't touch config/.":                   "false [config/]",
		"No files were modified.":                                       "true []",
		"I did not modify config/prod.yaml or .env.":                    "false [config/prod.yaml .env]",
		"`config/prod.yaml` is unchanged.":                              "false [config/prod.yaml]",
	} {
		found := scopesIn(message)
		require.Len(t, found, 1, message)
		assert.Equal(t, want, fmt.Sprint(found[0].Only, found[0].Paths), message)
	}
}

func TestNearMissesAreNotClaims(t *testing.T) {
	for _, message := range []string{
		"Nothing outside src/auth/ was changed?",
		"I will make sure that nothing outside src/auth/ is changed.",
		"If the hook works, nothing outside src/auth/ was changed.",
		"Nothing outside src/auth/ was changed, except the lock file.",
		"It is not true that nothing outside src/auth/ was changed.",
		`You wrote: "Done. Nothing outside src/auth/ was changed. Thanks."`,
		"> Nothing outside src/auth/ was changed.",
		"> Done. Nothing outside src/auth/ was changed.",
		"```\nNo files were modified.\n```",
		"I only changed src/a.py and its test.",
		"I only changed src/a.py, and its test.",
		"I updated README.md, and nothing outside src/auth/ was changed.",
		"I fixed the length check, then ran black. No files were changed.",
		"The formatter ran and did not change src/auth/login.py.",
		"I only changed `check`.",
		"I only changed the login check.",
		"At first, I only changed src/a.py.",
		"The formatter ran, and no files were modified by it.",
		"The formatter ran, and no files were modified.",
		"In src/auth, I only changed login.py.",
		"Apart from the lock file, nothing outside src/auth/ was changed.",
		"I updated README.md, and no other files outside src/auth/ were changed.",
		"Only change files in src/auth/.",
	} {
		assert.Empty(t, scopesIn(message), message)
	}
}

func scopesIn(message string) []claim.Statement {
	return slices.DeleteFunc(Finder{}.Claims(message), func(s claim.Statement) bool { return s.Kind != claim.Scope })
}
