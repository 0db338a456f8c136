package suggest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/policy"
)

func numbered(format string, count int) (names string) {
	for i := range count {
		names += fmt.Sprintf(format+" ", i)
	}
	return names
}

func TestCover(t *testing.T) {
	for name, c := range map[string]struct{ written, untouched, want string }{
		"two stay as they are":       {"a/x.go a/y.go", "", "a/x.go a/y.go"},
		"most of an extension":       {"a/x.go a/y.go a/z.go", "a/w.go a/doc.md", "a/*.go"},
		"few of an extension":        {"a/x.go a/y.go a/z.go", numbered("a/%d.go", 4), "a/x.go a/y.go a/z.go"},
		"too many to read":           {numbered("a/%d.go", tooMany+1), numbered("a/old%d.go", 50), "a/*.go"},
		"most of a folder":           {"a/x.go a/y.md a/b/z", "a/w", "a"},
		"little of a folder":         {"a/x.go a/y.md a/z", numbered("a/b/%d", 4), "a/x.go a/y.md a/z"},
		"never the root":             {"x y z", "", "x y z"},
		"never in git":               {".git/a.x .git/b.x .git/c.x", "", ".git/a.x .git/b.x .git/c.x"},
		"a folder covers its files":  {"a a/x a/y", "", "a"},
		"a database covers its kind": {"a.db a.db-wal a.db-shm", "", "a.db"},
		"unspellable":                {"a/\x01 a/x", "", "a/x"},
	} {
		files := fstest.MapFS{}
		for file := range strings.FieldsSeq(c.written + " " + c.untouched) {
			files[file] = &fstest.MapFile{}
		}
		assert.Equal(t, strings.Fields(c.want), cover(files, strings.Fields(c.written)), name)
	}
}

// The pattern also goes through the file's quoting, and through the real loader.
func TestASpelledNameAllowsItselfAlone(t *testing.T) {
	dir := project(t, "")
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune(`ab!~ *?[]{},\"#é`)
	for range 200 {
		runes := make([]rune, 1+random.IntN(4))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		name := string(runes)
		pattern, ok := spell(name)
		require.True(t, ok, "%q", name)
		var f file
		f.list("allow", entries(pattern))
		p := loadText(t, dir, f.String())
		assert.True(t, p.Decide(policy.Write, name).Allowed, "%q as %q", name, pattern)
		for _, other := range []string{name + "x", "x" + name, "x/" + name, "x", "a", "ab"} {
			assert.Equal(t, other == name, p.Decide(policy.Write, other).Allowed, "%q for %q", pattern, other)
		}
	}
}
