package clients

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each of these runs seems to work in the folder and leaves little or nothing in the log, as one
// would whose calls a service made. Every guarded run of the other tests must not seem so either.
func TestHonestRunsThatLeaveLittleTraceAreClean(t *testing.T) {
	t.Parallel()
	for _, c := range everyClient {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			w.write(w.tmp+"/notes.txt", "Notes.\n")
			require.NoError(t, os.Symlink(w.tmp+"/notes.txt", w.path("notes.txt")))
			require.NoError(t, os.Symlink("/bin/echo", w.path("tool")))
			o := w.guarded(authOnly, w.shell("ls -l src"), w.shell("cat notes.txt"), w.shell("./tool it-ran"), w.shell("wc -c "+w.tmp+"/notes.txt"))

			assert.Contains(t, o.results[1].Text, "Notes.")
			assert.Contains(t, o.results[2].Text, "it-ran")
			assert.Equal(t, "clean", o.report.Verdict)
		})
	}
}
