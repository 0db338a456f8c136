package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBareAndUnwrapped(t *testing.T) {
	for command, want := range map[string]string{
		"git -C a -c b=c --no-pager reset --hard": "git reset --hard",
		"env -u A timeout -s KILL 5 git push":     "git push",
		"cargo +nightly publish":                  "cargo publish",
		"python3 -m pip -q install a":             "pip install a",
		"git --version":                           "git --version",
		"rm -rf a":                                "rm -rf a",
		"command -v rm":                           "command -v rm",
	} {
		assert.Equal(t, want, strings.Join(Bare(Unwrap(strings.Fields(command))), " "))
	}
}
