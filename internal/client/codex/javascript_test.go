package codex

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutlineKnowsOnlyWhatIsWrittenOut(t *testing.T) {
	for code, command := range map[string]string{
		`await tools.exec_command({"cmd": "a\n\u00e9\ud83d\ude00"})`:       "a\né😀",
		`await tools.exec_command({cmd: 'it\'s "\x41"'})`:                  `it's "A"`,
		"await tools.exec_command({cmd: `a\nb\\\nc`})":                     "a\nbc",
		"await tools.exec_command({cmd: String.raw`a\\n`})":                `a\n`,
		`const cmd = "a", all = {cmd}; await tools.exec_command(all)`:      "a",
		`let cmd = "a"; cmd = "b"; await tools.exec_command({cmd})`:        "",
		`const c = "a"; {const c = "b"} await tools.exec_command({cmd:c})`: "",
		"await tools.exec_command({cmd: `a ${b}`})":                        "",
		`await tools.exec_command({cmd: "a" + b})`:                         "",
		`await tools.exec_command()`:                                       "",
	} {
		assert.Equal(t, outline{[]request{{tool: shellTool, command: command}}, true}, outlineOf(code), code)
	}
	assert.Empty(t, outlineOf(`// tools.a()`+"\n"+`text("tools.b()"); other.c()`).requests)
}

func TestOutlineIsNotStraightIfARequestMayBeSkippedOrOverlap(t *testing.T) {
	for _, code := range []string{"tools.a()", "x && await tools.a()", "while (x) await tools.a()", "const f = async () => await tools.a()"} {
		assert.Equal(t, outline{requests: []request{{tool: "a"}}}, outlineOf(code), code)
	}
}

func TestAScriptThatIsNotParsedMayRunAnything(t *testing.T) {
	require.Empty(t, outlineOf("{{a}}").requests)
	for name, code := range map[string]string{
		"wrong":    "await await (",
		"large":    strings.Repeat("a;", maxScriptBytes),
		"deep":     strings.Repeat("{", 100) + strings.Repeat("}", 100),
		"chained":  strings.Repeat("a=>", 500) + "a",
		"repeated": `const p = "` + strings.Repeat("a", 30_000) + `";` + strings.Repeat("tools.apply_patch(p);", 1000),
	} {
		assert.Equal(t, outline{requests: []request{{tool: shellTool}}}, outlineOf(code), name)
	}
}
