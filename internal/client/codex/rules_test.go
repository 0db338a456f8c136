package codex

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

const someRules = `"""The team's rules."""
prefix_rule(pattern = ["git", ["push", "reset"]], decision = "forbidden", justification = "%d" % 1, match = ["git push"])
prefix_rule(["ls"])
prefix_rule(["cp"], "prompt")
host_executable(name = "git", paths = ["/usr/bin/git"])
network_rule(host = "example.com")
prefix_rule(['rm', "-f"], "forbidden")  # by position
prefix_rule(
    decision = "forbidden",
    pattern = ["mv", "-f",],
)
`

func TestRulesFile(t *testing.T) {
	for _, text := range []string{someRules, strings.ReplaceAll(someRules, "\n", "\r\n")} {
		got, err := forbiddenBy([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, []prefix{{{"git"}, {"push", "reset"}}, {{"rm"}, {"-f"}}, {{"mv"}, {"-f"}}}, got)
	}
}

func TestPrefixMatchesWordByWord(t *testing.T) {
	p := prefix{{"git"}, {"push", "reset"}}
	assert.Equal(t, `prefix_rule(pattern=["git", ["push", "reset"]], decision="forbidden")`, p.String())
	for command, want := range map[string]bool{
		"git push": true, "/usr/bin/git reset x": true, "git": false, "git -C . push": false, "git a/push": false,
	} {
		assert.Equal(t, want, p.matches(strings.Fields(command)), command)
	}
}

func TestRulesAreNeverGuessed(t *testing.T) {
	for text, want := range map[string]error{
		`load("other.rules", "a")`:                          errComputed,
		"if a:\n  pass":                                     errComputed,
		`a = ["b"]; a += ["c"]`:                             errComputed,
		`a = ["b"]; a.append("c")`:                          errComputed,
		`a = "b" + ["c"]`:                                   errComputed,
		`prefix_rule(missing, "forbidden")`:                 errComputed,
		`prefix_rule(["rm"], **more)`:                       errComputed,
		`prefix_rule("rm", "forbidden")`:                    errBadPattern,
		`prefix_rule([[]], "forbidden")`:                    errBadPattern,
		`prefix_rule([[["rm"]]], "forbidden")`:              errBadPattern,
		`prefix_rule(decision = "forbidden")`:               errBadPattern,
		`prefix_rule([1], "forbidden")`:                     errBadPattern,
		`prefix_rule(["rm"], "for" + "bidden")`:             errComputed,
		`prefix_rule(["rm", FLAG], "forbidden")`:            errComputed,
		`prefix_rule(["rm"] + FLAGS, "forbidden")`:          errComputed,
		"for a in ['rm']:\n  prefix_rule([a], 'forbidden')": errComputed,
		"def prefix_rule(a, b):\n  pass":                    errComputed,
	} {
		got, err := forbiddenBy([]byte(someRules + text))
		require.ErrorIs(t, err, want, text)
		assert.Empty(t, got)
	}
}

func TestHostileRulesTakeLittleMemory(t *testing.T) {
	long := "a = ['a']\n" + strings.Repeat("a = a + a\n", 12)
	for name, text := range map[string]string{
		"doubling a string": "a = 'a'\n" + strings.Repeat("a = a + a\n", 60),
		"doubling a list":   "a = ['a']\n" + strings.Repeat("a = a + a\n", 60),
		"repeating":         "a = 'a' * 1000000000",
		"a long builtin":    "max(range(1 << 62))",
		"loops":             long + "for x in a:\n for y in a:\n  for z in a:\n   b = z",
		"recursion":         "def f():\n f()\n f()\nf()",
		"a wide pattern":    long + "prefix_rule([" + strings.Repeat("a,", 5000) + "], 'forbidden')",
		"a chain":           "a = ''" + strings.Repeat("+''", 10_000),
		"nesting":           strings.Repeat("[", 100_000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := forbiddenBy([]byte(text))
		runtime.ReadMemStats(&after)
		require.Error(t, err, name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), name)
	}
}

func FuzzRules(f *testing.F) {
	mutate.Seed(f, 500, someRules)
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _ := forbiddenBy(data)
		for _, p := range got {
			again, err := forbiddenBy([]byte(p.String()))
			if err == nil { // Go and Starlark escape a few characters differently
				require.Equal(t, []prefix{p}, again)
			}
			var command []string
			for _, choices := range p {
				command = append(command, choices[0])
			}
			require.True(t, p.matches(command))
		}
	})
}
