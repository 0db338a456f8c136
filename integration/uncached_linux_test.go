package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A new file is filled past the kernel's cache. Whoever else has it open must not notice.
func TestFileThatIsBeingFilledReadsTrue(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	const script = `python3 - <<'E'
import mmap, os
for flags in os.O_CREAT | os.O_EXCL, os.O_TRUNC:
    writer = os.open("src/log", os.O_WRONLY | flags)
    os.write(writer, b"-" * 100)
    reader = os.open("src/log", os.O_RDWR)
    shared = mmap.mmap(reader, 100)
    for i in range(300):
        mark = b"%03d" % i
        os.pwrite(writer, mark, 0)
        assert os.pread(reader, 3, 0) == shared[:3] == mark, i
        shared[50:53] = mark
        os.write(writer, mark)
        assert os.pread(reader, 9, 100 + 3 * i) == os.pread(reader, 3, 50) == mark, i
        with open("src/log", "rb") as again:
            assert again.read()[-3:] == mark, i
    os.close(writer)
    shared[10:13] = b"end"
    shared.close()
    os.close(reader)
    print(open("src/log").read(60))
E`
	asEveryone(t, func(t *testing.T, w *world) {
		want, content := w.sh(script), w.sh("cat src/log; rm src/log")
		run := w.guard("--allow src", script)
		assert.Equal(t, want, run.stdout, run.stderr)
		assert.Equal(t, content, w.read("src/log"))
		assert.Equal(t, "clean", w.report().Verdict)
	})
}
