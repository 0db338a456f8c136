package glob

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compile(t *testing.T, text string) Pattern {
	t.Helper()
	p, err := Compile(text)
	require.NoError(t, err)
	return p
}

func TestAgreesWithDoublestar(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(from ...string) string {
		names := make([]string, 1+random.IntN(4))
		for i := range names {
			names[i] = from[random.IntN(len(from))]
		}
		return strings.Join(names, "/")
	}
	matched := 0
	for range 20000 {
		text := path.Join(join("a", "b", "**", "*", "{a,c}"), []string{"a", "*.go", "?"}[random.IntN(3)])
		name := join("a", "b", "c", "x.go")
		p := compile(t, text)
		want := doublestar.MatchUnvalidated(text, name)
		require.Equal(t, want, p.Matches(name), "%s on %s", text, name)
		if want {
			matched++
			require.True(t, p.Covers(name+"/below"), "%s on %s", text, name)
			require.True(t, p.Holds(path.Dir(name)), "%s on %s", text, name)
			require.True(t, p.Leads(path.Dir(name)), "%s on %s", text, name)
		}
	}
	require.Greater(t, matched, 1000)
}

func TestQuestions(t *testing.T) {
	p := compile(t, "src/*/gen/**/*.go")
	assert.True(t, p.Leads("src/a/gen/x"))
	assert.False(t, p.Leads("src/a/lib"))
	assert.False(t, p.Covers("src/a/gen"))
	assert.True(t, p.Passes("src"))
	assert.False(t, p.Passes("src/a"))
	assert.Equal(t, "src", p.Prefix())
	assert.False(t, compile(t, "a/b").Passes("a/b"))
	assert.True(t, compile(t, Escape("app/[id]")+"/*.ts").Passes("app/[id]"))
	assert.False(t, compile(t, "a/b").Leads("a/b"))
	assert.True(t, compile(t, ".").Covers("any/thing"))
	assert.False(t, compile(t, "*").Covers("."))
}

func TestNamesThatLookLikePatterns(t *testing.T) {
	assert.True(t, compile(t, "app/[id]").Covers("app/[id]/page.tsx"))
	assert.True(t, compile(t, Escape("a[1]{*}\xff")).Matches("a[1]{*}\xff"))
	assert.False(t, compile(t, Escape("a*")).Matches("ab"))
	assert.True(t, compile(t, "*.pem").Matches("\xff\n.pem"))
}

func TestPairsNeverHideAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	spell := func(from ...string) (text string) {
		for range 1 + random.IntN(5) {
			text += from[random.IntN(len(from))]
		}
		return path.Clean("x/" + text)[1:]
	}
	var covered, spared int
	for range 200_000 {
		text := strings.TrimPrefix(spell("a", "b", "/", "*", "?", "/**/", "[ab]", "[]]", "{a,}", "{b,{a,ab}}", `\a`,
			`\{`, "]", "\xfe"), "/")
		name := strings.TrimPrefix(spell("a", "b", "ab", "/", "]", "{", "[ab]", "\xff"), "/")
		p, err := Compile(text)
		if err != nil || text == "" || name == "" {
			continue
		}
		pairs := PairsOf(name)
		switch {
		case p.Covers(name):
			covered++
			require.True(t, pairs.Suit(&p), "%q on %q", text, name)
		case !pairs.Suit(&p):
			spared++
		}
	}
	assert.Greater(t, covered, 5000)
	assert.Greater(t, spared, 50_000)
}

func TestSpelledOutBracesMeanTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	spell := func(from ...string) (text string) {
		for range 1 + random.IntN(7) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	matched := 0
	for range 60_000 {
		text := spell("a", "b", "{", "}", ",", "{a,b}", "{,a}", "?", "[a,]", "[ab]", "[{]", `\,`, `\}`)
		name := spell("a", "b", "a", ",", "}")
		if !doublestar.ValidatePattern(text) || text == name {
			continue
		}
		want := doublestar.MatchUnvalidated(text, name)
		require.Equal(t, want, compile(t, text).Matches(name), "%q on %q", text, name)
		if want {
			matched++
		}
	}
	assert.Greater(t, matched, 100)
	assert.True(t, compile(t, strings.Repeat("{a,b}", 40)).Matches(strings.Repeat("a", 40)), "too many to spell out")
}
