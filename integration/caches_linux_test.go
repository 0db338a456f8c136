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

func TestManyChangeNamesWithLinksOutsideAtOnce(t *testing.T) {
	detectRaces(t)
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo old > ../cached; for i in 1 2 3 4; do ln ../cached src/$i; done")
	w.job("--allow src", "for i in 1 2 3 4 1 2 3 4; do echo $i >> src/$i & cat src/$i & done; wait")
	assert.Equal(t, "old\nold\n1\n1\nold\n2\n2\nold\n3\n3\nold\n4\n4\n", w.sh("cat ../cached src/[1-4]"))
}

// caches returns what the last run's report says of them, with ~ for the home folder.
func (w *world) caches() (said struct{ Layered, Changed, Unknown []string }) {
	w.tb.Helper()
	text := strings.ReplaceAll(w.run("roguard", "report", "--format", "json").stdout, w.base+"/home", "~")
	require.NoError(w.tb, json.Unmarshal([]byte(text), &struct{ Caches any }{&said}))
	return said
}

// requireLayers skips where the store of runs could hold none, as in a container.
func (w *world) requireLayers() {
	w.tb.Helper()
	if disk := w.sh("stat -f -c %T ~"); disk == "overlayfs\n" || disk == "nfs\n" {
		w.tb.Skipf("no overlay can be mounted from %s", disk)
	}
}

const (
	fillCaches = `mkdir -p ~/.npm/_npx/old/lib ~/.cache/go-build/00 ~/.local/share/uv/python/old
		for f in ` + cachedCode + `; do echo old > $f; done`
	cachedCode = "~/.npm/_npx/old/lib/f ~/.cache/go-build/00/f ~/.local/share/uv/python/old/f"
	poison     = `rm -r ~/.npm/_npx/old/lib; mkdir ~/.npm/_npx/old/lib; for f in ` + cachedCode + `; do echo new > $f; done`
	readCaches = "cat " + cachedCode
	bothKinds  = "--preset node --preset python"
)

func TestOnlyTheProjectsRunsSeeWhatOneWroteInACache(t *testing.T) {
	t.Parallel()
	awayFromTmp(t, func(t *testing.T, w *world) {
		w.requireLayers()
		w.sh(fillCaches + "; " + poison)
		require.Equal(t, "new\nnew\nnew\n", w.sh(readCaches), "the route must work unguarded")
		w.sh(fillCaches + "; mkdir -p ../other ~/.cache/node/corepack")

		w.job(bothKinds, poison+`; mkdir ~/.local/share/uv/python/new ~/.cache/some-tool; touch ~/.npm/_logs/a
			! mv ~/.cache/node ~/.cache/aside`)
		assert.Equal(t, "old\nold\nold\n", w.sh(readCaches+"; ls -d ~/.local/share/uv/python/new ~/.npm/_logs/a >&2"))
		said := w.caches()
		assert.Subset(t, said.Layered, []string{"~/.npm/_npx", "~/.cache/go-build", "~/.local/share/uv/python/old"})
		assert.Equal(t, []string{"~/.cache/some-tool", "~/.local/share/uv/python"}, said.Changed)
		assert.Contains(t, w.ok("roguard", "report"), "~/.cache/some-tool changed")

		assert.Equal(t, "new\nnew\nnew\n", w.job(bothKinds, readCaches), "the next run starts warm")
		assert.Empty(t, w.caches().Changed)
		assert.Equal(t, "old\nold\nold\n", w.sh("cd ../other; roguard run "+bothKinds+" -- "+readCaches))
	})
}

func TestLayersThatAreInUseOldOrUnfinishedAreNotTakenOver(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).quick()
	w.requireLayers()
	const sets, code = "~/.local/state/roguard/layers/*", "~/.cache/go-build/00/f"
	const overwrite = "cat " + code + "; echo new > " + code + "; mkdir -p " + code + ".d/a; chmod 0 " + code + ".d"
	w.sh(fillCaches)
	w.job("", overwrite)
	for _, spoil := range []string{"mkdir $set/work", "mv $set ${set%/*}/1-old"} {
		w.sh("set=$(echo " + sets + "); " + spoil)
		assert.Equal(t, "old\n", w.job("", overwrite), spoil)
		assert.Equal(t, "1\n", w.sh("ls -d "+sets+" | wc -l"), "it is removed")
	}
	assert.Equal(t, "new\n", w.job("", "cat "+code))
	assert.Equal(t, "old\n", w.sh("flock "+sets+" roguard run -- cat "+code))
}

func TestACacheWithoutALayerIsReported(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{"shared tier": "--tier shared", "no room for layers": ""} {
		t.Run(name, func(t *testing.T) {
			if rules != "" && landlockABI() < 2 {
				t.Skip("the shared tier needs Landlock")
			}
			w := newFarWorld(t, ordinary).quick()
			w.sh(fillCaches + `; mkdir -p ~/.local/state/roguard ~/.npm/_cacache; touch ~/.local/state/roguard/layers
				cd ~/.npm/_cacache; seq 2001 | xargs touch`)
			w.job(bothKinds+" "+rules, poison)
			assert.Equal(t, "new\nnew\nnew\n", w.sh(readCaches))
			said := w.caches()
			assert.Empty(t, said.Layered)
			assert.Subset(t, said.Changed, []string{"~/.cache/go-build", "~/.local/share/uv/python/old", "~/.npm/_npx"})
			assert.Equal(t, []string{"~/.npm/_cacache"}, said.Unknown)
		})
	}
}

func TestAllowOutsideTakesTheLayerOffACache(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).quick()
	w.sh(fillCaches)
	w.job(bothKinds+" --allow-outside ../home/.cache", poison)
	assert.Equal(t, "old\nnew\nold\n", w.sh(readCaches))
}
