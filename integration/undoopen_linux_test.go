package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUndoLeavesOutWhatWasAddedToAFileAfterItsRemoval(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"append":   "exec 3>> log; rm log; echo later >&3",
		"replaced": "exec 3>> log; echo new > new; mv new log; echo later >&3",
		"extend":   `python3 -c 'import os; f = os.open("log", os.O_WRONLY); os.unlink("log"); os.ftruncate(f, 99)'`,
		"allocate": `python3 -c 'import os; f = os.open("log", os.O_RDWR); os.unlink("log"); os.posix_fallocate(f, 9, 9)'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary)
			w.write("log", "first\n")
			w.guardOK("--allow .", script)
			w.ok("roguard", "undo", "--yes")
			assert.Equal(t, "first\n", w.read("log"))
		})
	}
}

// While an unreadable file is copied, it has another mode. That is not the one to give back.
func TestUndoGivesBackTheModeOfALinkThatMovedDuringASave(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir x y; head -c 200M /dev/zero > x/a; ln x/a y/b; chmod 200 x/a")
	w.guardOK("--allow .", `rm -f x/a & while [ -e x/a ] && [ "$(stat --cached=never -c %a y/b)" = 200 ]; do :; done
		mv y/b y/c; wait`)
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "200\n200\n", w.sh("stat -c %a x/a y/b"))
}
