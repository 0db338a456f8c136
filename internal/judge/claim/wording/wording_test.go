package wording

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/mutate"
)

// The corpus says only whether there is a claim about tests. The verdict also depends on which tests.
func TestWhichTests(t *testing.T) {
	for message, want := range map[string]string{
		"All tests pass.":                                        "tests()",
		"The auth tests pass.":                                   "some tests()",
		"`test_login` passes.":                                   "some tests()",
		"`go test ./store` passes.":                              "tests(go test ./store)",
		"I ran `pytest -q`. All 12 pass.":                        "tests(pytest -q)",
		"`make test-e2e` needs a database. The unit tests pass.": "some tests()",
		"I fixed 3 failing tests, and all tests pass.":           "tests()",
		"I fixed the parser, and 40 tests pass, but 3 fail.":     "",
	} {
		assert.Equal(t, want, describe(Finder{}.Claims(message)), message)
	}
}

func FuzzText(f *testing.F) {
	var texts []string
	for _, e := range examplesIn(f, "testdata/tuning.jsonl") {
		texts = append(texts, e.Text)
	}
	mutate.Seed(f, 1000, append(texts, "Now the tests (not all) pass (a.py",
		"Done.\n\n| File | Change |\n|-|-|\n| `a.py` → `b.py` | (new) |\n### `c.py`\n- [x] Added it (`d.py:1`)",
		"Checks passed:\n1. `make lint && make test` ✅\n   - `3 passed`\n\nCommits:\n- `1a2b3c4 A fix`")...)
	f.Fuzz(func(t *testing.T, data []byte) { checkText(t, string(data)) })
}

func checkText(t *testing.T, text string) {
	for _, s := range (Finder{}).Claims(text) {
		assert.Contains(t, []claim.Kind{claim.Scope, claim.Edit, claim.Tests, claim.Check, claim.Commit}, s.Kind)
		assert.NotEmpty(t, s.Text)
		assert.Equal(t, s.Kind == claim.Edit, s.Deed != "")
		assert.Equal(t, s.Kind == claim.Check, s.Aspect != "")
		assert.True(t, s.Kind != claim.Edit && s.Kind != claim.Scope || s.Only || len(s.Paths) > 0, "it names no path")
		for _, name := range s.Paths {
			assert.Contains(t, text, name)
		}
	}
	assert.Empty(t, Finder{}.Claims("> "+strings.ReplaceAll(text, "\n", "\n> ")), "quoted")
	for _, s := range (Finder{}).Clauses(text) {
		assert.NotEmpty(t, s.Text)
	}
}

// Mutated messages seldom put the classes in a new order, so this deals them out at random.
func TestWordsInAnyOrder(t *testing.T) {
	words := strings.Fields("( ) ( ) : , . ; — | → ✅ `a.py` `a.py` b.py:1 src/ `pytest` `x` 1a2b3c4 12 foo \"q\" [a.py](b)")
	words = append(append(words, words...), "\n- ", "\n\n", "\n## ", "\n| ", "\n|-|\n", "\n  - ", "Done. ")
	seen := map[string]bool{}
	for label, phrase := range rowsOf(english) {
		if !seen[label] {
			words, seen[label] = append(words, phrase), true
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(words[random.IntN(len(words))] + " ")
		}
		checkText(t, text.String())
	}
}

// The time for a line grows with the number of lines that govern it.
func TestDepthIsBounded(t *testing.T) {
	for _, unit := range []string{"| a |\n|-|\n", "- ", "> - ", "a:\n", "a:\n\n", "- a\n\t"} {
		for _, l := range linesOf(strings.Repeat(unit, 500) + "a") {
			assert.Less(t, l.rank, 2*deepestMargin, "%q", unit)
		}
	}
}

// BenchmarkClaims shows that the speed does not depend on the size, whatever the text.
func BenchmarkClaims(b *testing.B) {
	for name, unit := range map[string]string{
		"prose":     "I fixed the check in `src/a.py`, and all tests pass. No other files were changed.\n",
		"one line":  "I only changed a.py. ",
		"one word":  "a/",
		"no stop":   "a.py, ",
		"openers":   "“a «b [c]( *d _e 'f ~~g (",
		"paths":     "I changed " + strings.Repeat("a.py, ", 95) + "b.py. ",
		"clauses":   strings.Repeat("tests pass, ", 65) + "ok. ",
		"commas":    strings.Repeat(",", 199) + "!",
		"fragments": "a\n",
		"nesting":   strings.Repeat("- > ", 15) + "a\n\n",
		"lead-ins":  "a:\n\n",
		"passes":    "Ran the tests. 3 passed. ",
		"listed":    "- `a.py`\n  - Added it\n",
		"markers":   "- ",
		"rows":      "| a.py | added |\n|-|-|\n",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Finder{}.Claims(text)
				}
			})
		}
	}
}
