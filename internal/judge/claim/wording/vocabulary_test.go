package wording

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A slip in a word list would otherwise only make the finder miss claims.
func TestWordLists(t *testing.T) {
	source, err := os.ReadFile("classes.go")
	require.NoError(t, err)
	known := map[string]bool{"my": true}
	for _, m := range regexp.MustCompile(`class = "(\w+)"`).FindAllSubmatch(source, -1) {
		known[string(m[1])] = true
	}
	for _, table := range []string{english, portuguese} {
		labels := map[string]string{}
		for label, phrase := range rowsOf(table) {
			for name := range strings.FieldsSeq(label) {
				assert.True(t, known[name], "%q is no class", name)
			}
			if earlier, isRepeat := labels[phrase]; isRepeat {
				assert.Equal(t, earlier, label, "%q has two meanings", phrase)
			}
			labels[phrase] = label
			for w := range strings.FieldsSeq(phrase) {
				assert.Equal(t, normalise(w), w, "a phrase has no capitals or accents")
			}
			assert.LessOrEqual(t, len(strings.Fields(phrase)), longestPhrase, "%q is too long", phrase)
		}
	}
}
