package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANameWithLinksOutsideChangesAlone(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const (
			link = `mkdir ../cache; for f in write append mode linked open mapped; do echo old > ../cache/$f; done
				chmod 644 ../cache/*; ln ../cache/* src; ln ../cache/write src/twin; ln ../cache/mode config`
			change = `echo new > src/write; echo new >> src/append; chmod 755 src/mode; ln src/linked src/more
				echo new > src/more; exec 3< src/open; echo new > src/open; cat <&3; probe mmap src/mapped`
			inCache = "cd ../cache; stat -c %a *; cat *"
		)
		unguarded := newWorld(t, w.account)
		unguarded.sh(link)
		w.sh(link)
		before := w.sh(inCache)
		unguarded.sh(change)
		require.NotEqual(t, before, unguarded.sh(inCache), "the route must work unguarded")

		assert.Equal(t, "new\n", w.job("--allow src", change), "a reader that was there follows the name")
		assert.Equal(t, before, w.sh(inCache))
		const inProject = "cat src/{write,twin,append,linked}; stat -c %a {src,config}/mode; ls -A src | wc -l"
		assert.Equal(t, "new\nold\nold\nnew\nnew\n755\n644\n9\n", w.sh(inProject))
		w.sh("roguard undo --yes")
		assert.Equal(t, "old\nold\nold\nold\n644\n644\n8\n", w.sh(inProject))
		assert.Equal(t, before, w.sh(inCache))
	})
}

func TestARefusedChangeKeepsTheLinksOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	w.sh("echo secret | tee ../a ../b > ../c; ln ../a config/a; ln ../b src/b; ln ../b .env; ln ../c src/c")
	attempts := passing("chmod 600 config/a", "chmod 600 src/b", "cat src/b", "ln src/c config/c")
	assert.Empty(t, w.guard("--allow src --deny-read .env", attempts).stdout)
	assert.Equal(t, "2\n3\n2\n", w.sh("stat -c %h ../a ../b ../c"))
}

// caches returns what the last run's report says of them, with ~ for the home folder.
func (w *world) caches() (said struct{ Layered, Changed, Unknown []string }) {
	w.tb.Helper()
	text := strings.ReplaceAll(w.run("roguard", "report", "--format", "json").stdout, w.base+"/home", "~")
	require.NoError(w.tb, json.Unmarshal([]byte(text), &struct{ Caches any }{&said}))
	return said
}
