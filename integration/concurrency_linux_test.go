package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParallelWorkIsAllAccountedFor(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	const work = `for w in 1 2 3 4 5 6; do (
		mkdir src/$w; for i in {1..40}; do echo $i > src/$w/t; mv src/$w/t src/$w/$i; echo >> config/prod.yaml || true; done; mv src/$w src/done$w
	) 2>/dev/null & done; wait`
	inBothTiers(t, func(t *testing.T, w *world) {
		for _, procs := range []string{"1", "4"} {
			w.sh("rm -rf src/done*")
			run := w.run("env", append([]string{"GOMAXPROCS=" + procs, "roguard"}, guarded("--allow src", "bash", "-ec", work)...)...)
			require.Zero(t, run.status, run.stderr)
			assert.Equal(t, "240\n", w.sh("cat src/done*/* | wc -l"))
			assert.Len(t, w.report().Changes, 6+240)
			assert.Len(t, w.log("--denied"), 240)
			assert.Equal(t, original, w.read(protected))
		}
	})
}

// A lease on the real file makes the server's own open wait until it is given up.
func TestSlowRequestDoesNotHoldUpOthers(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	cmd := w.command("python3", "-c", `import fcntl, os, signal, sys
signal.signal(signal.SIGIO, lambda *_: open("../waiting", "w"))
fcntl.fcntl(os.open("src/auth/login.py", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_RDLCK)
print("leased", flush=True); sys.stdin.read()`)
	lease, err := cmd.StdinPipe()
	require.NoError(t, err)
	holder := w.start(cmd)
	holder.stdout.await(t, "leased")

	run := w.start(w.command("roguard", guarded("--allow src", "sh", "-c",
		"(echo >> src/auth/login.py; echo slow) & until [ -e ../waiting ]; do sleep 0.01; done; cat "+protected+"; wait")...))
	run.stdout.await(t, original)
	require.NoError(t, lease.Close())
	holder.wait()
	assert.Equal(t, original+"slow\n", run.wait().stdout)
}
