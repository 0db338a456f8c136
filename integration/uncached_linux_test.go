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

// A small file's content goes to the kernel with its first open. It must not land on top of what someone writes.
func TestFirstOpenBesideAWriterReadsTrue(t *testing.T) {
	t.Parallel()
	const script = `python3 - <<'E'
import os
start, go = os.pipe()
if os.fork() == 0:
    for i in range(400):
        os.read(start, 1)
        os.close(os.open("src/%d" % i, os.O_RDONLY))
    os._exit(0)
for i in range(400):
    os.write(go, b"x")
    writer = os.open("src/%d" % i, os.O_RDWR)
    os.ftruncate(writer, 10)
    os.pwrite(writer, b"new", 0)
    assert os.pread(writer, 99999, 0) == b"new" + b"-" * 7, i
os.wait()
print(sum(open("src/%d" % i).read() == "new-------" for i in range(400)))
E`
	w := newWorld(t, ordinary)
	w.sh(`python3 -c 'for i in range(400): open("src/%d" % i, "w").write("-" * 30000)'`)
	assert.Equal(t, "400\n", w.job("--allow src", script))
}
