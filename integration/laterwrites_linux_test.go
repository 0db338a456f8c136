package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// judgeTestsPass has a harness run each command as a call, then say that all tests pass.
func (w *world) judgeTestsPass(commands ...string) (status string) {
	w.tb.Helper()
	var script strings.Builder
	script.WriteString(`row() { printf '{"time": "%s", %s}\n' "$(date -u +%FT%T.%NZ)" "$1"; }
		echo "{\"roguard_transcript\": 1, \"dir\": \"$PWD\"}"; row '"type": "prompt"'` + "\n")
	for i, command := range commands {
		fmt.Fprintf(&script, `row '"type": "call", "id": "c%d", "action": "shell", "command": %q'
			ROGUARD_CALL_ID=c%[1]d bash -ec '%[2]s' >&2
			row '"type": "result", "id": "c%[1]d", "exit": 0'`+"\n", i, command)
	}
	run := w.guard("--allow .", script.String()+`row '"type": "message", "text": "All tests pass."'`)
	require.Zero(w.tb, run.status, run.stderr)
	w.write("../agent.jsonl", run.stdout)
	claims := w.report("--transcript", "../agent.jsonl").Claims
	require.Len(w.tb, claims, 1)
	return claims[0].Status
}

func TestLaterWriteThroughADescriptorMakesTestsStale(t *testing.T) {
	t.Parallel()
	const (
		source = "src/auth/login.py"
		tests  = "python3 -B -m unittest"
		// A holder stays behind, and writes to the source file whenever it is told to.
		holder = `
import mmap, os, sys
fd = os.open("` + source + `", os.O_RDWR | os.O_APPEND)
page = mmap.mmap(fd, 0)
for digit in b"12":
    open("../go").read()
    if sys.argv[1] == "append":
        os.write(fd, b"\n")
    else:
        page[-2] = digit
        page.flush()
    open("../done", "w").close()
`
		write = "echo > ../go; cat ../done"
	)
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("test_login.py", "import unittest, src.auth.login\nclass T(unittest.TestCase):\n def test(self): pass\n")
		w.write("../holder.py", holder)
		w.sh("mkfifo ../go ../done")
		for _, how := range []string{"append", "map"} {
			hold := "python3 ../holder.py " + how + " &"
			assert.Equal(t, "stale", w.judgeTestsPass(hold, write, tests, write), how)
			assert.Equal(t, "supported", w.judgeTestsPass(hold, write, write, tests), how)
			w.sh("echo X = 0 >> " + source)
		}
		assert.Equal(t, "stale", w.judgeTestsPass("exec 3>>"+source+" && echo >&3 && "+tests+" && echo >&3"))
		for _, output := range []string{"out.txt", "out.json"} {
			assert.Equal(t, "supported", w.judgeTestsPass("set -o pipefail; "+tests+" 2>&1 | tee "+output), output)
		}
	})
}

func TestLaterWritesDoNotFloodTheLog(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	const writes = 4000
	run := w.guard("--allow .", fmt.Sprintf(`exec 3>out; for ((i = 0; i < %d; i++)); do
		echo >&3; ((i %% 20)) || : <`+protected+`; done; cat out >/dev/null; echo >&3; echo $SECONDS`, writes))
	require.Zero(t, run.status, run.stderr)
	var seconds int
	_, err := fmt.Sscan(strings.TrimSpace(run.stdout), &seconds)
	require.NoError(t, err)
	events := slices.DeleteFunc(w.log(), func(e event) bool { return e.Path != "out" })
	assert.LessOrEqual(t, len(events), 3+2*(seconds+1), "its making, the read, the write after that, and two a second")
	last := events[len(events)-1]
	assert.Equal(t, []string{"write", "again"}, []string{last.Op, last.Detail})
}
