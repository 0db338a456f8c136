package shell

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithArgument(t *testing.T) {
	for template, want := range map[string]string{
		"lint {}":                         `lint "$1"`,
		`lint '{}' "{}" --file={}`:        `lint "$1" "$1" --file="$1"`,
		"diff {} {}.golden < {}":          `diff "$1" "$1".golden < "$1"`,
		`test -z "$(gofmt -l {})"`:        `test -z "$(gofmt -l "$1")"`,
		"case {} in *.py) ruff {};; esac": `case "$1" in *.py) ruff "$1";; esac`,
		`sh -c 'lint "$0"' {}`:            `sh -c 'lint "$0"' "$1"`,
		"make lint":                       "make lint",
	} {
		script, used, err := WithArgument(template)
		require.NoError(t, err, template)
		assert.Equal(t, want, script)
		assert.Equal(t, want != template, used, template)
	}
}

func TestWithArgumentNeverPutsANameIntoCode(t *testing.T) {
	for _, template := range []string{`sh -c 'lint {}'`, `python3 -c "open('{}')"`, "sh <<E\nlint {}\nE", `lint \{}`} {
		_, _, err := WithArgument(template)
		assert.ErrorContains(t, err, "an argument of its own", template)
	}
}
