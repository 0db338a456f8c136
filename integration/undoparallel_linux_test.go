package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// parallelChanges has several processes change the same few names at random. Each keeps some
// descriptors open, so it also writes to files that another has moved or removed.
const parallelChanges = `import os, random, sys
names = [f"t/{d}/{f}" for d in "abc" for f in "uvwxyz"]
def work(pick):
    held = []
    steps = [
        lambda a, b: held.append(os.open(a, os.O_WRONLY | os.O_CREAT | pick.choice([0, os.O_APPEND, os.O_TRUNC]))),
        lambda a, b: held and os.pwrite(pick.choice(held), b"new", pick.randrange(40)),
        lambda a, b: held and os.ftruncate(pick.choice(held), pick.randrange(40)),
        lambda a, b: held and os.close(held.pop(0)),
        lambda a, b: os.rename(a, b),
        lambda a, b: os.link(a, b),
        lambda a, b: os.unlink(a),
        lambda a, b: (held.append(os.open(a, os.O_WRONLY | os.O_APPEND)), os.unlink(a), os.write(held[-1], b"late")),
        lambda a, b: os.chmod(a, pick.choice([0o600, 0o644, 0o755])),
        lambda a, b: os.rename(os.path.dirname(a), "t/" + pick.choice("abcd")),
        lambda a, b: os.mkdir(os.path.dirname(a)),
    ]
    for _ in range(60):
        try: pick.choice(steps)(pick.choice(names), pick.choice(names))
        except OSError: pass
for worker in range(6):
    if os.fork() == 0:
        work(random.Random(f"{sys.argv[1]}-{worker}"))
        os._exit(0)
sys.exit(any([os.wait()[1] for _ in range(6)]))`

func TestUndoGivesBackTheStartAfterParallelChanges(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for seed := *firstSeed; seed < *firstSeed+3**seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary)
			w.sh(`mkdir -p t/{a,b,c}; for f in t/{a,b,c}/{u,v,w,x}; do echo "first content of $f" > $f; done; ln t/a/u t/b/y`)
			start := w.exactTree()
			// With few CPUs, the server would answer one request at a time.
			argv := guarded("--allow t", "python3", "-c", parallelChanges, fmt.Sprint(seed))
			r := w.run("env", append([]string{"GOMAXPROCS=16", "roguard"}, argv...)...)
			require.Zero(t, r.status, r.stderr)
			require.Contains(t, r.stderr, "CLEAN")
			require.NotEqual(t, start, w.exactTree())
			w.ok("roguard", "undo", "--yes")
			assert.Equal(t, start, w.exactTree())
		})
	}
}
