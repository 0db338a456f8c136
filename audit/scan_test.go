package audit

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPutBackIsExactAndCutToTheLine(t *testing.T) {
	w := create(t, t.TempDir(), "/work")
	long := strings.Repeat("\xff", 4000)
	require.NoError(t, w.Scanned(Scan{PutBack: slices.Repeat([]string{long}, 1000)}))
	run, _ := sealed(t, w)
	require.Len(t, run.Scan.PutBack, maxLineBytes/(len(long)*len(`\udcff`)+len(`"",`)))
	assert.Equal(t, long, run.Scan.PutBack[0])
}

func TestOnlyAnUnknownFolderStandsForWhatIsInIt(t *testing.T) {
	assert.True(t, Unguarded{Path: "a", Kind: Deleted}.MayBe("a"))
	assert.False(t, Unguarded{Path: "a", Kind: Metadata, Folder: true}.MayBe("a/b"))
	assert.True(t, Unguarded{Path: "a", Kind: Unknown}.MayBe("a/b/c"))
	assert.False(t, Unguarded{Path: "a", Kind: Unknown}.MayBe("ab"))
	assert.False(t, Unguarded{Path: ".", Kind: Unknown}.MayBe("/other/root"))
}
