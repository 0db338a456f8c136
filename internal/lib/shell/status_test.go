package shell

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func isCheck(argv []string) bool { return argv[0] == "check" }

var readings = map[string]Reading{
	"check":                              {true, true, true},
	"cd / && check -q 2>&1":              {true, true, true},
	"other; check":                       {true, true, true},
	"A=1 command check":                  {true, true, true},
	"(check)":                            {true, true, true},
	"bash -c 'check'":                    {true, true, true},
	"set -o pipefail; check | tail -1":   {true, true, true},
	"set -e; check; echo done":           {true, true, true},
	"other && check":                     {true, true, false},
	"check && other":                     {true, true, false},
	"set -e; check && echo ok; echo end": {Found: true},
	"check | tail -1":                    {Found: true},
	"check; echo $?":                     {Found: true},
	"check || true":                      {Found: true},
	"! check":                            {Found: true},
	"check &":                            {Found: true},
	"echo $(check)":                      {Found: true},
	"for i in 1; do check; done":         {Found: true},
}

func TestStatus(t *testing.T) {
	for script, want := range readings {
		assert.Equal(t, want, Status(script, isCheck), script)
	}
	for _, script := range []string{"other", "echo check", "check '"} {
		assert.False(t, Status(script, isCheck).Found, script)
	}
}

// Whatever a Reading promises must be true of a real shell, however the commands end.
func TestStatusAgreesWithBash(t *testing.T) {
	for script := range readings {
		reading := Status(script, isCheck)
		for _, ends := range [][2]string{{"true", "true"}, {"true", "false"}, {"false", "true"}, {"false", "false"}} {
			err := exec.CommandContext(t.Context(), "bash", "-c",
				strings.NewReplacer("check", ends[0], "other", ends[1]).Replace(script)).Run()
			if _, exited := errors.AsType[*exec.ExitError](err); !exited {
				require.NoError(t, err)
			}
			passed := ends[0] == "true"
			assert.False(t, reading.ZeroPasses && err == nil && !passed, "%s with %s", script, ends)
			assert.False(t, reading.NonZeroFails && err != nil && passed, "%s with %s", script, ends)
		}
	}
}

func TestProgramsLooksBehindWrappers(t *testing.T) {
	assert.Equal(t,
		[][]string{{"timeout", "5s", "sh", "-c", "rm a"}, {"sh", "-c", "rm a"}, {"rm", "a"}, {"wc"}},
		Programs("timeout 5s sh -c 'rm a' | wc"))
}

func TestIsPlain(t *testing.T) {
	for script, want := range map[string]bool{
		"ls | wc -l > n": true, "echo $(./x)": false, "find . -exec x {} +": false, "$TOOL": false, "ls '": false,
	} {
		assert.Equal(t, want, IsPlain(script), script)
	}
}
