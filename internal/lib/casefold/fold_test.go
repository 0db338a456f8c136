package casefold

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"
)

func TestPath(t *testing.T) {
	for path, want := range map[string]string{
		".": ".", "a/.../b": "a/.../b", "src/a.go": "src/a.go", ".GIT/Hooks": ".git/hooks",
		"cafe\u0301/CAF\u00c9": "caf\u00e9/caf\u00e9", ".hu\u017f\u212ay": ".husky", "Stra\u00dfe": "strasse",
		".g\u200cit": ".git", ".g\u0131t": ".git", ".envrc./a..": ".envrc/a", "*.": "*.", "\u200c": "\u200c",
	} {
		assert.Equal(t, want, Path(path), "%+q", path)
	}
}

func TestEverySpellingOfALetterFoldsAlike(t *testing.T) {
	for r := range rune(0x20000) {
		name := "x" + string(r)
		if unicode.SimpleFold(r) == r && norm.NFD.IsNormalString(name) {
			continue
		}
		for _, other := range []string{
			"x" + string(unicode.SimpleFold(r)), "x" + string(unicode.ToUpper(r)),
			norm.NFD.String(name), norm.NFC.String(name),
		} {
			require.Equal(t, Path(name), Path(other), "%+q and %+q", name, other)
		}
	}
}

// The integration tests have a filesystem that does fold.
func TestAnOrdinaryFolderFoldsOnlyOnMacOS(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"", "1", "readme", "Readme", "caf\u00e9"} {
		if name != "" {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		}
		assert.Equal(t, runtime.GOOS == "darwin", At(dir), "with %q", name)
	}
	assert.True(t, At(filepath.Join(dir, "missing")), "what cannot be told counts as folding")
}
