package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeviceIsNotMadeUnderObserve(t *testing.T) {
	t.Parallel()
	const attempt = "mkfifo pipe; mknod null c 1 3 || mknod loop b 7 0"
	w := newWorld(t, root)
	w.sh("mknod null c 1 3; mknod loop b 7 0; rm null loop")
	for _, rules := range []string{"--observe", "--observe --allow ."} {
		w.mountAsDaemon(strings.Fields(rules)...)
		assert.Contains(t, w.run("bash", "-ec", attempt).stderr, "Read-only file system", rules)
		w.unmount()
		assert.Equal(t, "config\npipe\nsrc\n", w.sh("ls; rm pipe"), rules)
		refused := slices.DeleteFunc(w.log(), func(e event) bool { return e.Decision != "deny" })
		require.Len(t, refused, 2, rules)
		assert.Equal(t, "device nodes are never made", refused[0].Rule)

		// A run's command lacks CAP_MKNOD, so the kernel does not even ask.
		assert.Contains(t, w.guard(rules, attempt).stderr, "Operation not permitted", rules)
		assert.Equal(t, "config\npipe\nsrc\n", w.sh("ls; rm pipe"), rules)
	}
}

func TestAttributesOfADenyReadFileAreRefused(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const rules = "--deny-read .env --deny-read bare"
		w.sh("touch .env bare open; ln .env twin; setfattr -n user.token -v hunter2 .env open")
		for _, attempt := range []string{"getfattr .env", "getfattr -n user.token .env", "getfattr -d twin"} {
			require.Contains(t, w.sh(attempt), "user.token")
			run := w.guard(rules, attempt)
			assert.Empty(t, run.stdout, attempt)
			assert.Contains(t, run.stderr, "Permission denied", attempt)
			assert.Equal(t, "blocked", w.report().Verdict, attempt)
		}

		run := w.guard(rules, "ls -lZ .env bare; getfattr -d bare open")
		assert.Contains(t, run.stdout, "hunter2", run.stderr)
		assert.Equal(t, "clean", w.report().Verdict)

		assert.Contains(t, w.guard("--observe "+rules, "getfattr -n user.token .env").stdout, "hunter2")
		assert.Equal(t, "would-deny", w.log()[0].Decision)
	})
}
